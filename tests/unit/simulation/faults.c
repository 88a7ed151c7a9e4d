/* What goes wrong, and how it passes. */
#include "tests/unit/simulation/world.h"

#define SLURM_SAVE_SECONDS 5

static int64_t some_time_later(void)
{
    return world.now + 1 + one_of(happens(0.6) ? 10 : 70);
}

static void go_off(struct node *node, bool is_clean)
{
    script_kill(node);
    agent_crash(node);
    node->is_on = false;
    node->halts_at = 0;
    node->back_at = some_time_later();
    for (int i = 0; i < node->site_count; i++) {
        struct site *site = node->sites[i];
        if (site->state.assignment.member_count == 0)
            continue;
        /* No agent can tell afterwards whether the last writes reached the disk. */
        world.scripts[site->number].is_spoilt |= !site->is_synced || !site->state.is_flushed;
        if (is_clean || site->is_synced)
            continue;
        site->has_torn_outputs = true;
        site->log_bytes = one_of((int)site->log_bytes + 1);
        if (happens(0.5))
            site->exit_mark = NO_STATUS;
    }
}

static void pull_plug(struct node *node)
{
    if (node->is_on)
        go_off(node, false);
}

static void shut_down(struct node *node)
{
    if (node->is_on && !node->halts_at)
        node->halts_at = world.now + 1 + one_of(STOP_TIMEOUT + 4);
}

static void wipe_disk(struct node *node)
{
    pull_plug(node);
    for (int i = 0; i < node->site_count; i++)
        world.scripts[node->sites[i]->number].is_spoilt = true;
    agent_wipe(node);
    truth_excuse_losses();
}

static void cut_line(struct node *node)
{
    node->cut_until = some_time_later();
    node->keeps_lan = happens(0.5);
}

static void crash_agent(struct node *node)
{
    if (!node->has_agent)
        return;
    agent_crash(node);
    node->back_at = world.now + 1 + one_of(happens(0.8) ? 3 : 20);
}

static void pause_node(struct node *node)
{
    node->paused_until = some_time_later();
}

/* A checkpoint's files rot, or outputs change after they were listed. */
static void damage_copy(struct node *node)
{
    if (!node->has_agent || node->site_count == 0)
        return;
    struct site *site = node->sites[one_of(node->site_count)];
    if (site->state.copy_count == 0)
        return;
    struct part part = site->state.copies[one_of(site->state.copy_count)].part;
    if (!agent_post_part(node, site, LOCAL_EVENT_DISCARD, &part) || part.kind != PART_OUTPUTS)
        return;
    world.scripts[site->number].is_spoilt = true;
    site->outputs_version += text_equal(part.node, node->name);
}

static void crash_erosd(void)
{
    if (world.controller.is_up)
        controller_crash();
}

static void rot_at_home(void)
{
    struct parts *home = &world.controller.home;
    if (!world.controller.is_up || home->count == 0)
        return;
    struct part part = home->items[one_of(home->count)];
    parts_remove(home, &part);
    struct commit *commit = truth_commit_of(&part);
    if (commit && commit->is_let_go)
        commit->is_destroyed = true;
    if (part.kind == PART_OUTPUTS)
        world.scripts[part.attempt].is_spoilt = true;
    truth_excuse_losses();
    while (
        !controller_post(&(struct event){.kind = EVENT_PART_LOST, .parts = &part, .part_count = 1}))
        continue;
}

static void rot_inputs(void)
{
    if (world.controller.is_up)
        controller_post(&(struct event){.kind = EVENT_INPUTS_LOST, .digest = "inputs"});
}

static void interrupt_for_a_better_node(void)
{
    if (world.controller.is_up)
        controller_post(&(struct event){.kind = EVENT_INTERRUPT, .text = "moved"});
}

/* Nothing would be left to say that the results had been published. */
static void lose_database(void)
{
    const struct attempt *attempt = world.controller.attempt;
    if (!attempt || !world.setting.may_requeue || world.job.state >= JOB_ENDED ||
        world.truth.has_ever_published || attempt->phase == PHASE_CLOSED || !happens(0.3))
        return;
    controller_lose_database();
    truth_note_lost_database();
}

static void requeue(void)
{
    if (!world.setting.may_requeue ||
        (world.job.state != JOB_RUNNING && world.job.state != JOB_ENDED))
        return;
    world.truth.was_requeued_by_user = true;
    world.truth.is_rerun_asked |= world.job.state == JOB_ENDED;
    slurm_requeue();
}

static void cancel(void)
{
    if (world.job.state < JOB_ENDED && happens(0.3))
        slurm_end(OUTCOME_CANCELLED);
}

/* slurmctld crashes before it has saved the launcher's exit. */
static void forget_exit(void)
{
    struct job *job = &world.job;
    if (job->state != JOB_ENDED || job->exit_status == NO_STATUS ||
        world.now - job->since > SLURM_SAVE_SECONDS || !world.controller.attempt)
        return;
    job->state = JOB_RUNNING;
    job->is_completing = false;
    job->outcome = OUTCOME_NONE;
    job->exit_status = NO_STATUS;
    world.controller.restarted_at = world.now;
}

static const struct fault {
    const char *name;
    void (*on_node)(struct node *node);
    void (*elsewhere)(void);
} faults[] = {
    {"pulled plug", pull_plug, NULL},
    {"shutdown", shut_down, NULL},
    {"wiped disk", wipe_disk, NULL},
    {"cut line", cut_line, NULL},
    {"agent crash", crash_agent, NULL},
    {"pause", pause_node, NULL},
    {"damaged copy", damage_copy, NULL},
    {"erosd crash", NULL, crash_erosd},
    {"rot at home", NULL, rot_at_home},
    {"rotten inputs", NULL, rot_inputs},
    {"interruption", NULL, interrupt_for_a_better_node},
    {"lost database", NULL, lose_database},
    {"requeue", NULL, requeue},
    {"cancel", NULL, cancel},
    {"forgotten exit", NULL, forget_exit},
};

void faults_strike(void)
{
    int kind = one_of(COUNT_OF(faults));
    if (!(world.setting.fault_kinds >> kind & 1))
        return;
    const struct fault *fault = &faults[kind];
    struct node *node = &world.nodes[one_of(world.setting.node_count)];
    TRACE("FAULT: %s %s", fault->name, fault->on_node ? node->name : "");
    counts.faults++;
    if (fault->on_node)
        fault->on_node(node);
    else
        fault->elsewhere();
}

void faults_mend(void)
{
    if (!world.controller.is_up && world.now >= world.controller.back_at)
        controller_start();
    for (int i = 0; i < world.setting.node_count; i++) {
        struct node *node = &world.nodes[i];
        if (node->halts_at && world.now >= node->halts_at) {
            TRACE("%s halts", node->name);
            if (node->has_agent)
                controller_hear(node);
            go_off(node, true);
        }
        if (node->has_agent || world.now < node->back_at)
            continue;
        if (!node->is_on) {
            TRACE("%s boots", node->name);
            node->is_on = true;
            TEXT_PUT(node->boot_id, "boot%d", ++node->boots);
        }
        agent_start(node);
    }
}
