/* erosd around its machine: the database, the reconciler, the handlers and the file tasks. */
#include <stddef.h>
#include <string.h>

#include "tests/unit/simulation/world.h"

#define UNSURE_SECONDS 4
#define SILENT_SECONDS 8

static struct controller *const erosd = &world.controller;

static struct attempt *must_have(struct attempt *attempt)
{
    if (!attempt)
        abort();
    return attempt;
}

static struct node_view view_node(const void *unused, const char *name)
{
    (void)unused;
    const struct node *node = &world.nodes[node_index(name)];
    return (struct node_view){.presence = node->presence, .boot_id = node->known_boot_id};
}

static bool others_can_run(const void *unused)
{
    (void)unused;
    int usable = 0;
    for (int i = 0; i < world.setting.node_count; i++)
        usable += world.nodes[i].presence == NODE_PRESENT;
    return usable >= world.setting.width;
}

static enum standing standing_in_queue(void)
{
    const struct job *job = &erosd->queue;
    if (!erosd->has_queue || !erosd->attempt)
        return STANDING_UNKNOWN;
    if (job->state == JOB_FORGOTTEN)
        return STANDING_FORGOTTEN;
    if (job->state == JOB_ENDED)
        return STANDING_ENDED;
    bool is_current = job->restart_count == erosd->attempt->launcher.restart_count;
    return is_current ? STANDING_CURRENT : STANDING_REQUEUED;
}

struct view controller_view(void)
{
    const struct setting *setting = &world.setting;
    struct view view = {.now = world.now,
                        .restarted_at = erosd->restarted_at,
                        .slurm_seen_at = world.now,
                        .stop_timeout = STOP_TIMEOUT,
                        .keep_for = setting->keep_for,
                        .standing = standing_in_queue(),
                        .node = view_node,
                        .others_can_run = others_can_run};
    if (view.standing == STANDING_UNKNOWN)
        return view;
    view.outcome = erosd->queue.outcome;
    view.is_completing = erosd->queue.is_completing;
    view.may_requeue = setting->may_requeue;
    view.continues = setting->continues;
    view.start_time = erosd->queue.start_time;
    if (setting->time_limit && erosd->queue.state == JOB_RUNNING)
        view.end_time = view.start_time + setting->time_limit;
    return view;
}

static void store(const struct attempt *attempt)
{
    attempt_release(&erosd->stored);
    erosd->stored = must_have(attempt_copy(attempt, 0));
}

/* The store keeps only the files that the catalogue names. */
static void sweep_home(void)
{
    int count = erosd->home.count;
    for (int i = count - 1; i >= 0; i--) {
        struct part part = erosd->home.items[i];
        const struct listing *listing = catalogue_find(&erosd->attempt->catalogue, &part);
        if (!listing || !part_equal(&listing->part, &part))
            parts_remove(&erosd->home, &part);
    }
    if (erosd->home.count < count)
        truth_check_nothing_lost();
}

static void begin_task(const struct view *view)
{
    const struct attempt *attempt = erosd->attempt;
    if (erosd->task != FILE_TASK_NONE)
        broken("two file tasks run at once");
    erosd->task = attempt->task;
    erosd->has_task_result = false;
    TEXT_PUT(erosd->notes, "%s", attempt->notes);
    if (attempt->task != FILE_TASK_PUBLISH)
        return;
    erosd->is_whole = attempt_has_all_results(attempt, view);
    erosd->publishing.count = 0;
    CATALOGUE_FOREACH (listing, &attempt->catalogue)
        if (listing->publication == BEING_PUBLISHED)
            parts_add(&erosd->publishing, &listing->part);
}

static bool step(const struct event *event, unsigned *effects)
{
    struct view view = controller_view();
    struct attempt *before = erosd->attempt;
    struct attempt *next = must_have(attempt_copy(before, event->part_count));
    counts.events++;
    *effects = attempt_step(next, before, event, &view);
    if (*effects & EFFECT_STORE && mishap()) {
        attempt_release(&next);
        return false;
    }
    if (*effects & EFFECT_STORE)
        store(next);
    trace_attempt(next, event, *effects);
    if (event->kind == EVENT_REPORT) {
        struct parts *known = &world.nodes[node_index(event->node)].known;
        known->count = event->part_count;
        memcpy(known->items, event->parts, (size_t)known->count * sizeof(struct part));
    }
    if (event == &erosd->task_result) {
        if (event->kind == EVENT_PUBLISHED)
            truth_note_published(&erosd->publishing);
        erosd->task = FILE_TASK_NONE;
    }
    truth_check_step(before, next);
    attempt_adopt(erosd->attempt, next);
    attempt_release(&next);

    erosd->orders_version += (*effects & EFFECT_TELL) != 0;
    erosd->effects = *effects;
    if (*effects & EFFECT_TASK)
        begin_task(&view);
    if (*effects & EFFECT_STORE)
        sweep_home();
    if (erosd->attempt->phase == PHASE_RETIRED) {
        controller_free();
        erosd->has_retired_job = true;
    }
    return true;
}

bool controller_post(const struct event *event)
{
    unsigned effects;
    return !erosd->attempt || step(event, &effects);
}

static void retire_outgoing(void)
{
    struct view view = controller_view();
    struct attempt *next = must_have(attempt_copy(erosd->outgoing, 0));
    counts.events++;
    attempt_step(next, erosd->outgoing, &(struct event){.kind = EVENT_NEXT_BEGUN}, &view);
    bool is_retired = next->phase == PHASE_RETIRED;
    attempt_release(&next);
    attempt_release(&erosd->outgoing);
    if (!is_retired)
        broken("an attempt outlives the start of the next");
}

static void end_job(void)
{
    int64_t wait_status;
    attempt_verdict(erosd->attempt, false, &wait_status);
    if (erosd->attempt->outcome == OUTCOME_CANCELLED || wait_status == NO_STATUS) {
        slurm_end(OUTCOME_CANCELLED);
        return;
    }
    truth_check_exit(wait_status);
    slurm_end(wait_status == 0 ? OUTCOME_COMPLETED : OUTCOME_FAILED);
}

void controller_reconcile(void)
{
    if (!erosd->is_up)
        return;
    if (!mishap()) {
        erosd->queue = world.job;
        erosd->has_queue = true;
    }
    if (erosd->has_lost_job && world.job.state == JOB_RUNNING && world.setting.may_requeue &&
        world.nodes[world.job.nodes[0]].launch.number)
        slurm_requeue();
    if (erosd->has_lost_job && world.job.state == JOB_FORGOTTEN) {
        erosd->has_lost_job = false;
        erosd->has_retired_job = true;
        erosd->orders_version++;
    }
    if (!erosd->attempt || !controller_post(&(struct event){.kind = EVENT_LOOK}))
        return;
    if (world.job.state != JOB_RUNNING || world.job.restart_count != erosd->queue.restart_count ||
        mishap())
        return;
    if (erosd->effects & EFFECT_END_JOB)
        end_job();
    else if (erosd->effects & EFFECT_REQUEUE)
        slurm_requeue();
}

static struct event publish(void)
{
    struct event failure = {.kind = EVENT_TASK_FAILED, .text = "no room"};
    failure.obstacle = happens(0.5) ? OBSTACLE_PASSING : OBSTACLE_LASTING;
    if (mishap())
        return failure;
    for (int i = 0; i < erosd->publishing.count; i++) {
        const struct part *part = &erosd->publishing.items[i];
        failure.obstacle = OBSTACLE_PASSING;
        if (*part->manifest && !parts_have(&erosd->home, part))
            return failure;
    }
    truth_check_publication(&erosd->publishing);
    return (struct event){.kind = EVENT_PUBLISHED,
                          .is_whole = erosd->is_whole,
                          .keeps_rest = world.setting.lacks_an_output};
}

static struct event pin(void)
{
    if (!mishap())
        return (struct event){.kind = EVENT_PINNED, .digest = "inputs"};
    return (struct event){.kind = EVENT_TASK_FAILED,
                          .text = "unreadable",
                          .obstacle = happens(0.9) ? OBSTACLE_PASSING : OBSTACLE_LASTING};
}

/* A task posts its result until that is stored. */
void controller_do_task(void)
{
    if (!erosd->is_up || erosd->task == FILE_TASK_NONE)
        return;
    if (erosd->has_task_result) {
        controller_post(&erosd->task_result);
        return;
    }
    if (erosd->task == FILE_TASK_PIN && happens(0.3)) {
        controller_post(&(struct event){.kind = EVENT_FORESEEN, .digest = "inputs"});
        return;
    }
    if (erosd->task == FILE_TASK_NOTES)
        erosd->task_result = (struct event){.kind = EVENT_NOTED, .text = erosd->notes};
    else
        erosd->task_result = erosd->task == FILE_TASK_PIN ? pin() : publish();
    erosd->has_task_result = true;
}

static void set_presence(struct node *node, enum presence presence)
{
    if (node->presence == presence)
        return;
    TRACE("erosd sees %s with presence %d", node->name, presence);
    node->presence = presence;
    erosd->orders_version++;
}

/* A heartbeat, or the goodbye of a node that is about to halt. */
void controller_hear(struct node *node)
{
    if (!reaches_erosd(node))
        return;
    node->heard_at = world.now;
    if (!text_equal(node->known_boot_id, node->boot_id))
        set_presence(node, NODE_UNSURE);
    memcpy(node->known_boot_id, node->boot_id, sizeof node->boot_id);
    set_presence(node, node->halts_at && node->halts_at <= world.now ? NODE_OFF : NODE_PRESENT);
    node->must_report |= node->orders_version != erosd->orders_version;
    node->orders_version = erosd->orders_version;
}

void controller_watch_nodes(void)
{
    for (int i = 0; erosd->is_up && i < world.setting.node_count; i++) {
        struct node *node = &world.nodes[i];
        int64_t silence = world.now - node->heard_at;
        bool is_missed = !is_online(node) || !node->has_agent;
        if (is_missed && node->presence != NODE_OFF && silence >= UNSURE_SECONDS)
            set_presence(node, silence >= SILENT_SECONDS ? NODE_SILENT : NODE_UNSURE);
    }
}

static void choose_peer(struct order *order, const struct node *node)
{
    int count = world.setting.node_count;
    for (int i = 1; world.setting.has_peers && i < count && !*order->peer; i++) {
        const struct node *other = &world.nodes[(node - world.nodes + i) % count];
        if (other->presence == NODE_PRESENT)
            TEXT_PUT(order->peer, "%s", other->name);
    }
}

static struct entry *entry_of(struct node *node, int64_t number)
{
    for (int i = 0; i < node->entry_count; i++)
        if (node->entries[i].number == number)
            return &node->entries[i];
    return NULL;
}

static void invite(struct node *node, const struct attempt *attempt)
{
    struct entry *entry = entry_of(node, attempt->number);
    if (!entry) {
        entry = &node->entries[node->entry_count++];
        *entry = (struct entry){.number = attempt->number};
    }
    int64_t rank = attempt_member(attempt, node->name) - attempt->members;
    entry->is_invited = true;
    entry->assignment = (struct assignment){
        .rank = rank, .member_count = attempt->member_count, .batch_step_pid = rank == 0};
}

static void answer_without_job(struct node *node)
{
    for (int i = 0; i < node->entry_count; i++)
        node->entries[i].order =
            (struct order){.action = erosd->has_retired_job ? ACTION_KILL : ACTION_RELEASE};
    for (int i = 0; i < node->reported.count; i++)
        node->wishes[i] = erosd->has_retired_job ? WISH_DROP : WISH_KEEP;
}

bool controller_answer(struct node *node)
{
    if (erosd->attempt && (node->entry_count || attempt_involves(erosd->attempt, node->name))) {
        const struct entry *latest = entry_of(node, erosd->attempt->number);
        if (!controller_post(&(struct event){.kind = EVENT_REPORT,
                                             .node = node->name,
                                             .parts = node->reported.items,
                                             .part_count = node->reported.count,
                                             .report = latest ? &latest->report : NULL}))
            return false;
    }
    const struct attempt *attempt = erosd->attempt;
    if (!attempt) {
        answer_without_job(node);
        return true;
    }
    struct view view = controller_view();
    if (attempt_invites(attempt, node->name))
        invite(node, attempt);
    for (int i = 0; i < node->entry_count; i++) {
        struct entry *entry = &node->entries[i];
        entry->order = attempt_order(attempt, entry->number, node->name, &view);
        if (entry->number == attempt->number && attempt_member(attempt, node->name))
            choose_peer(&entry->order, node);
    }
    for (int i = 0; i < node->reported.count; i++) {
        const struct part *part = &node->reported.items[i];
        node->wishes[i] = attempt_wish(attempt, part, node->name, &view);
        if (node->wishes[i] == WISH_DROP && part->kind == PART_CHECKPOINT &&
            parts_have(&erosd->home, part) && truth_commit_of(part))
            truth_commit_of(part)->is_let_go = true;
    }
    return true;
}

static void begin_attempt(const struct launcher *launcher)
{
    struct attempt *previous = erosd->attempt;
    if (erosd->last_number + 1 == ATTEMPTS_MAX)
        broken("the job is started again and again");
    truth_check_succession(previous);
    int room = previous ? previous->catalogue.count : 0;
    struct attempt *attempt = must_have(attempt_create(world.setting.width, room));
    attempt->number = ++erosd->last_number;
    attempt->started = world.now;
    attempt->launcher = *launcher;
    for (int rank = 0; rank < attempt->member_count; rank++) {
        struct node *node = &world.nodes[world.job.nodes[rank]];
        TEXT_PUT(attempt->members[rank].name, "%s", node->name);
        TEXT_PUT(attempt->members[rank].boot_id, "boot%d", world.job.boots[rank]);
        world.scripts[attempt->number].nodes[rank] = world.job.nodes[rank];
        world.scripts[attempt->number].boots[rank] = world.job.boots[rank];
    }
    if (mishap())
        attempt_begin_unfit(attempt, previous, "unfit", happens(0.1));
    else
        attempt_begin(attempt, previous);
    TRACE("erosd begins #%lld", (long long)attempt->number);
    counts.attempts++;
    store(attempt);
    erosd->attempt = attempt;
    erosd->outgoing = previous;
    erosd->has_lost_job = erosd->has_retired_job = erosd->has_queue = false;
    erosd->orders_version++;
    sweep_home();
    if (mishap())
        controller_crash();
    else if (previous)
        retire_outgoing();
}

static bool knows_boots_of_allocation(void)
{
    for (int rank = 0; rank < world.setting.width; rank++) {
        const struct node *node = &world.nodes[world.job.nodes[rank]];
        if (!text_equal(node->known_boot_id, node->boot_id))
            return false;
    }
    return true;
}

int64_t controller_greet(const struct node *node)
{
    struct launcher launcher = {.restart_count = node->launch.restart_count};
    if (world.job.state != JOB_RUNNING || world.job.restart_count != launcher.restart_count ||
        !knows_boots_of_allocation())
        return 0;
    TEXT_PUT(launcher.host, "%s", node->name);
    TEXT_PUT(launcher.boot_id, "%s", node->boot_id);
    unsigned effects = EFFECT_BEGIN_NEXT;
    if (erosd->attempt) {
        if (erosd->attempt->launcher.restart_count == launcher.restart_count)
            return erosd->attempt->number;
        if (!step(&(struct event){.kind = EVENT_RELAUNCHED, .launcher = &launcher}, &effects))
            return 0;
        erosd->has_queue = false;
    }
    if (effects & EFFECT_BEGIN_NEXT && !mishap())
        begin_attempt(&launcher);
    return 0;
}

/* The log of any other attempt goes to a side file. */
bool controller_take_log(int64_t number, int64_t bytes)
{
    const struct attempt *attempt = erosd->attempt;
    if (!attempt || attempt->number != number || attempt->phase == PHASE_CLOSED)
        return true;
    int64_t received = attempt->logs[STREAM_STDOUT].received;
    if (bytes <= received)
        return true;
    struct event event = {.kind = EVENT_LOG_PIECE, .cursor = {received, received + 1, received}};
    if (!controller_post(&event))
        return false;
    event.kind = EVENT_LOG_WRITTEN;
    event.cursor.received = bytes;
    return controller_post(&event);
}

void controller_start(void)
{
    TRACE("erosd starts");
    erosd->is_up = true;
    erosd->restarted_at = world.now;
    erosd->orders_version++;
    for (int i = 0; i < world.setting.node_count; i++) {
        struct node *node = &world.nodes[i];
        node->presence = NODE_UNSURE;
        node->heard_at = world.now;
        *node->known_boot_id = '\0';
    }
    if (erosd->outgoing)
        retire_outgoing();
}

void controller_crash(void)
{
    TRACE("erosd crashes");
    erosd->is_up = erosd->has_queue = false;
    erosd->back_at = world.now + 1 + one_of(happens(0.7) ? 4 : 40);
    erosd->task = FILE_TASK_NONE;
    if (!erosd->attempt)
        return;
    attempt_release(&erosd->attempt);
    erosd->attempt = must_have(attempt_copy(erosd->stored, 0));
    memset(&erosd->attempt->task, 0,
           offsetof(struct attempt, next) - offsetof(struct attempt, task));
}

void controller_lose_database(void)
{
    controller_crash();
    controller_free();
    erosd->has_lost_job = true;
    erosd->home.count = 0;
    for (int i = 0; i < world.setting.node_count; i++)
        world.nodes[i].known.count = 0;
}

void controller_free(void)
{
    attempt_release(&erosd->attempt);
    attempt_release(&erosd->stored);
    attempt_release(&erosd->outgoing);
}
