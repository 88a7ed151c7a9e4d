/* An agent's four workers. A task begins in one turn and takes effect in a later one. */
#include "tests/unit/simulation/world.h"

/* False if erosd does not say what to stage. */
static bool ask_what_to_stage(const struct node *node, struct site *site, int64_t staging)
{
    const struct attempt *attempt = world.controller.attempt;
    if (!reaches_erosd(node) || !attempt || attempt->number != site->number ||
        attempt->staging != staging)
        return false;
    site->fetching.count = 0;
    CATALOGUE_FOREACH (listing, &attempt->catalogue) {
        if (listing->is_start && site->fetching.count == WIDTH_MAX)
            broken("a script starts from a torn round");
        if (listing->is_start)
            site->fetching.items[site->fetching.count++] = listing->part;
    }
    return true;
}

static bool can_fetch(const struct node *node, const struct part *part)
{
    for (int i = 0; i < world.setting.node_count; i++)
        if (reaches_node(node, &world.nodes[i]) && agent_holds(&world.nodes[i], part))
            return true;
    return reaches_erosd(node) && parts_have(&world.controller.home, part);
}

static void stage(struct node *node, struct site *site, int64_t staging)
{
    for (int i = 0; i < site->fetching.count; i++)
        if (!can_fetch(node, &site->fetching.items[i]))
            return;
    if (mishap()) {
        agent_post(node, site,
                   (struct local_event){.kind = LOCAL_EVENT_INTERRUPT,
                                        .text = "cannot stage",
                                        .is_launch_failure = true});
        return;
    }
    site->has_staged = true;
    site->staged = site->fetching;
    agent_post(node, site, (struct local_event){.kind = LOCAL_EVENT_STAGED, .staging = staging});
}

static void seal(struct node *node, struct site *site, enum part_kind kind)
{
    struct part part = local_new_part(&site->state, kind, site->number, node->name, world.now);
    part.bytes = site->log_bytes;
    bool has_files = kind != PART_OUTPUTS || part.rank < 2; /* the third node writes none */
    if (has_files && site->has_torn_outputs)
        TEXT_PUT(part.manifest, TORN_OUTPUTS);
    else if (has_files)
        TEXT_PUT(part.manifest, "v%d", site->outputs_version);
    part.is_incomplete = kind == PART_OUTPUTS && world.setting.has_unreadable_output;
    agent_post_part(node, site, LOCAL_EVENT_MADE, &part);
}

static void send_log(struct node *node, struct site *site)
{
    bool is_stopped = site->state.phase >= LOCAL_STOPPED;
    if (!reaches_erosd(node) || (site->log_sent >= site->log_bytes && !is_stopped))
        return;
    bool is_refused = mishap() && happens(0.2);
    bool is_far_behind = site->log_bytes - site->log_sent > 8;
    int64_t end = is_far_behind ? site->log_sent + 8 : site->log_bytes;
    if (!is_refused && (!controller_take_log(site->number, end) || mishap()))
        return;
    site->log_sent = end;
    if (is_stopped || is_refused || is_far_behind)
        agent_post(node, site,
                   (struct local_event){.kind = LOCAL_EVENT_LOG,
                                        .log_bytes = site->log_bytes,
                                        .log_sent = {site->log_sent},
                                        .is_refused = is_refused});
}

static void send_home(struct node *node, struct site *site, const struct part *part)
{
    struct controller *erosd = &world.controller;
    if (!reaches_erosd(node))
        return;
    if (part->kind == PART_LOG_COPY) {
        if (controller_take_log(part->attempt, part->bytes))
            agent_post_part(node, site, LOCAL_EVENT_DISCARD, part);
        return;
    }
    struct event event = {.kind = EVENT_PART_ARRIVED, .parts = part, .part_count = 1};
    bool is_new = false;
    if (mishap()) {
        event.kind = EVENT_OBSTACLE;
        event.obstacle = OBSTACLE_PASSING;
        event.text = "no room";
    } else if (erosd->attempt && !parts_have(&erosd->home, part)) {
        parts_add(&erosd->home, part);
        is_new = true;
    }
    if (!controller_post(&event) && is_new)
        parts_remove(&erosd->home, part);
}

static void send_to_peer(struct node *node, struct site *site, const struct running_task *running)
{
    struct node *peer = &world.nodes[running->peer];
    const struct part *part = &running->task.part;
    if (!reaches_node(node, peer) || !local_find(&site->state, part))
        return;
    struct site *there = agent_site(peer, site->number);
    if (!there)
        there = agent_add_site(peer, site->number, NULL);
    if (agent_post_part(peer, there, LOCAL_EVENT_RECEIVED, part) && !mishap())
        agent_post_part(node, site, LOCAL_EVENT_PASSED_ON, part);
}

static void finish(struct node *node, struct site *site, const struct running_task *running)
{
    const struct task *task = &running->task;
    switch (task->kind) {
    case TASK_NONE:
        break;
    case TASK_FETCH_AHEAD:
        agent_post(node, site, (struct local_event){.kind = LOCAL_EVENT_FETCHED_AHEAD});
        break;
    case TASK_STAGE:
        stage(node, site, task->staging);
        break;
    case TASK_SEAL:
        seal(node, site, (enum part_kind)task->part.kind);
        break;
    case TASK_FLUSH:
        site->is_synced = true;
        agent_post(node, site, (struct local_event){.kind = LOCAL_EVENT_FLUSHED});
        break;
    case TASK_CLEAR:
        site->has_torn_outputs = true;
        agent_post(node, site, (struct local_event){.kind = LOCAL_EVENT_CLEARED});
        break;
    case TASK_SEND_LOG:
        send_log(node, site);
        break;
    case TASK_SEND_HOME:
        send_home(node, site, &task->part);
        break;
    case TASK_SEND_PEER:
        send_to_peer(node, site, running);
        break;
    }
}

void worker_turn(struct node *node, struct site *site, enum worker worker)
{
    struct running_task *running = &site->workers[worker];
    if (site->idle_workers >> worker & 1)
        return;
    if (running->task.kind != TASK_NONE && local_task_is_wanted(&site->state, &running->task)) {
        if (world.now < running->ends_at)
            return;
        finish(node, site, running);
        running->task.kind = TASK_NONE;
    }
    running->task = local_due_task(&site->state, worker, world.now);
    running->ends_at = world.now;
    /* Only the copy of a log falls due by time alone. */
    if (running->task.kind == TASK_NONE && (worker != WORKER_FILES || site->state.is_log_sent))
        site->idle_workers |= 1U << worker;
    if (running->task.kind == TASK_SEND_HOME)
        running->ends_at += one_of(node->slowness + 1);
    if (running->task.kind == TASK_SEND_PEER)
        running->peer = node_index(site->state.order.peer);
    if (running->task.kind == TASK_STAGE && !ask_what_to_stage(node, site, running->task.staging))
        running->task.kind = TASK_NONE;
}
