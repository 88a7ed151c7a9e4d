/* The job's script, which works, commits and ends, and the agents' part in its commits. */
#include <signal.h>
#include <sys/param.h>
#include <sys/wait.h>

#include "tests/unit/simulation/world.h"

static void end(struct node *host, int64_t wait_status)
{
    struct launch *launch = &host->launch;
    struct script *script = &world.scripts[launch->number];
    struct site *site = agent_site(host, launch->number);
    script->is_running = false;
    script->has_finished = !script->is_disturbed;
    script->wait_status = launch->wait_status = wait_status;
    script->ended_at = world.now;
    launch->has_news = true;
    launch->news = launch->terminated_at ? EVENT_TERMINATED : EVENT_SCRIPT_ENDED;
    if (site && !launch->terminated_at && !launch->could_not_start)
        site->exit_mark = wait_status;
    TRACE("    %s: script #%lld ends with %lld%s", host->name, (long long)launch->number,
          (long long)wait_status, script->has_finished ? "" : ", disturbed");
}

void script_start(struct node *host, int64_t number)
{
    struct script *script = &world.scripts[number];
    const struct site *site = agent_site(host, number);
    if (script->saved_at)
        broken("attempt %lld's script is started twice", (long long)number);
    TRACE("    %s: script #%lld starts", host->name, (long long)number);
    host->launch.has_started_script = true;
    script->saved_at = world.now;
    if (!site || site->state.phase == LOCAL_CLEARED || (mishap() && happens(0.3))) {
        host->launch.could_not_start = script->is_disturbed = true;
        end(host, W_EXITCODE(1, 0));
        return;
    }
    script->is_running = true;
    for (int i = 0; i < site->staged.count; i++) {
        const struct commit *commit = truth_commit_of(&site->staged.items[i]);
        script->progress = MAX(script->progress, commit->progress);
        script->has_bad_start |= commit->is_bad;
    }
}

/* The launcher dies with it. */
void script_kill(struct node *host)
{
    if (host->launch.is_alive && host->launch.has_started_script)
        world.scripts[host->launch.number].is_running = false;
    host->launch.is_alive = false;
}

/* NULL if the script's processes there have died, or cannot commit. */
static struct site *site_of_rank(const struct script *script, int rank)
{
    const struct node *node = &world.nodes[script->nodes[rank]];
    if (!node->is_on || node->boots != script->boots[rank])
        return NULL;
    return agent_site(node, script - world.scripts);
}

static struct part new_commit(const struct node *node, const struct site *site)
{
    struct part part =
        local_new_part(&site->state, PART_CHECKPOINT, site->number, node->name, world.now);
    TEXT_PUT(part.manifest, "%lld", (long long)++world.counter);
    return part;
}

static void make_step(struct script *script, int rank)
{
    struct node *node = &world.nodes[script->nodes[rank]];
    struct site *site = site_of_rank(script, rank);
    if (!site || !node->has_agent)
        return;
    site->has_changed_folder = true;
    struct part part = new_commit(node, site);
    part.step = world.counter;
    if (!agent_post_part(node, site, LOCAL_EVENT_MADE, &part))
        return;
    script->saved_at = world.now;
    truth_add_commit(script, &part, 1);
}

static bool ask_member(struct script *script, const struct node *host, const struct site *own)
{
    int rank = script->next_rank++;
    struct node *node = &world.nodes[script->nodes[rank]];
    struct site *site = agent_site(node, own->number);
    if (!site || !reaches_node(host, node) || mishap() ||
        !agent_post(node, site,
                    (struct local_event){.kind = LOCAL_EVENT_ROUND,
                                         .round = script->round,
                                         .whole_round = own->state.whole_round}))
        return false;
    script->answered_at[rank] = ++world.counter;
    site->has_changed_folder |= happens(0.5);
    if (site->has_changed_folder) {
        struct part *part = &script->parts[script->part_count++];
        *part = new_commit(node, site);
        if (!agent_post_part(node, site, LOCAL_EVENT_MADE, part))
            return false;
    }
    return !mishap();
}

static void go_on_with_round(struct script *script, struct node *host)
{
    struct site *own = site_of_rank(script, 0);
    bool goes_on = own && host->has_agent;
    while (goes_on && script->next_rank < world.setting.width) {
        goes_on = ask_member(script, host, own);
        if (goes_on && happens(0.3))
            return;
    }
    if (goes_on) {
        struct part *part = &script->parts[script->part_count++];
        *part = new_commit(host, own);
        part->round = script->round;
        part->siblings = script->part_count;
        script->answered_at[0] = ++world.counter;
        if (agent_post_part(host, own, LOCAL_EVENT_MADE, part)) {
            script->saved_at = world.now;
            truth_add_commit(script, script->parts, script->part_count);
        }
    }
    script->round = 0;
}

static void begin_round(struct script *script, struct node *host)
{
    script->round = ++world.counter;
    script->next_rank = 1;
    script->has_damaged_round = false;
    script->part_count = 0;
    go_on_with_round(script, host);
}

/* Whether it has been signalled. One that has only lost another node may work on. */
static bool notice_disturbance(struct script *script, const struct node *host)
{
    bool is_signalled = host->launch.terminated_at;
    for (int rank = 0; rank < world.setting.width; rank++) {
        const struct site *site = site_of_rank(script, rank);
        bool is_stopped = !site || site->state.phase >= LOCAL_STOPPING;
        script->is_disturbed |= is_stopped;
        is_signalled |= is_stopped && rank == 0;
    }
    script->is_disturbed |= is_signalled;
    return is_signalled;
}

void script_turn(struct node *host)
{
    const struct setting *setting = &world.setting;
    struct script *script = &world.scripts[host->launch.number];
    if (!host->launch.is_alive || !host->launch.has_started_script || !script->is_running)
        return;
    bool is_signalled = notice_disturbance(script, host);
    struct site *site = site_of_rank(script, 0);
    if (site && happens(0.3))
        site->log_bytes += 1 + one_of(3);
    if (script->round)
        go_on_with_round(script, host);
    else if (script->has_bad_start)
        end(host, W_EXITCODE(1, 0));
    else if (script->is_disturbed && happens(is_signalled ? 0.4 : 0.05))
        end(host, happens(0.5) ? 0 : W_EXITCODE(0, SIGTERM));
    else if (happens(setting->round_chance))
        begin_round(script, host);
    else if (happens(setting->step_chance))
        make_step(script, one_of(setting->width));
    else if (happens(0.6) && ++script->progress >= setting->work_seconds)
        end(host, W_EXITCODE(setting->script_fails, 0));
}
