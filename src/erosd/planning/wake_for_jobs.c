#include "erosd/planning/wake_for_jobs.h"

#include <string.h>
#include <sys/param.h>

#include "erosd/planning/request.h"
#include "erosd/planning/reservations.h"
#include "erosd/power/wake.h"
#include "lib/base/text.h"
#include "lib/config/features.h"
#include "lib/planner/room.h"

#define ROOM_SEEKERS_MAX 1000 /* a round, from the head of the queue */

/* Whether nothing but the want of nodes keeps it from starting. */
static bool is_due(const struct controller *controller, const struct job *job)
{
    const slurm_job_info_t *info = job->info;
    time_t begin = job->variants && info->eligible_time == PARKED_UNTIL ? job->variants->begin
                                                                        : info->eligible_time;
    return job_is(info, JOB_PENDING) && !job_is_blocked(info) && !job->awaits_results &&
           begin <= time(NULL) && info->state_reason != WAIT_PART_DOWN &&
           info->state_reason != WAIT_PART_INACTIVE &&
           !reservation_is_to_come(&controller->cluster, info);
}

/* A node is ruled out only if it is reserved too soon for every variant. */
static int64_t least_minutes(const struct job *job)
{
    int64_t least = INFINITE;
    for (int i = 0; i < job->variants->count; i++) {
        int minutes = job->variants->items[i].shape.minutes;
        least = MIN(least, minutes == UNSET ? (int64_t)job->info->time_limit : minutes);
    }
    return least;
}

/* True if the job should wait for wakes. */
static bool wake_for_job(const struct controller *controller, const struct job *job,
                         enum prospect *prospects)
{
    const struct snapshot *snapshot = &controller->snapshot;
    const struct variants *variants = job->variants;
    if (!variants)
        return false;
    AUTO(placement_release) struct placement placement = job_placement(job);
    reservations_bar_nodes(&placement, &controller->cluster, job->info, least_minutes(job));
    placement.refused &= ~job->short_of_reserved; /* a wake may mend just that */
    struct plan now;
    plan_job(&now, variants, &placement, snapshot);
    bool holds_out = variants->wait ? placement.patience > 0 : job->awaits_wake;
    if (now.available != NO_VARIANT && !holds_out)
        return false;
    return plan_wakes(variants, &placement, snapshot, prospects) != now.available;
}

/* Each of our jobs has power_on in its constraint, whatever its user asked for. */
bool shape_wakes_nodes(const struct shape *shape, bool is_ours)
{
    return shape->gpus_per_node > 0 || (!is_ours && strstr(shape->constraint, FEATURE_POWER_ON));
}

/* A quick look, so that jobs which wake nothing take no other's place among those tried. */
static bool may_wake_nodes(const struct job *job)
{
    const slurm_job_info_t *info = job->info;
    return info->tres_per_node || info->tres_per_job || info->tres_per_task ||
           info->tres_per_socket ||
           (!job->ours && info->features && strstr(info->features, FEATURE_POWER_ON));
}

static bool seeks_room(const struct job *job)
{
    return !job->awaits_wake && job_waits_for_nodes(job->info) && job_has_been_tried(job->info) &&
           (!job->ours || *job->variant) && may_wake_nodes(job);
}

/* True if the job will start on a node that is waking. It keeps its place in Slurm's queue. */
static bool wake_for_room(const struct controller *controller, const struct job *job,
                          struct snapshot *room, enum prospect *prospects)
{
    AUTO(job_request_release) struct job_request request;
    if (!job_request_read(&request, controller, job->info) ||
        !shape_wakes_nodes(&request.shape, job->ours))
        return false;
    enum room found = room_wake(&request.shape, &request.placement, room, prospects);
    const struct variants *variants = job->variants;
    for (int i = 0; variants && variants->promote && i < variants->count && found == ROOM_NONE; i++)
        if (!*variants->items[i].refusal && !shape_needs_links(&variants->items[i].shape))
            found = room_wake(&variants->items[i].shape, &request.placement, room, prospects);
    return found == ROOM_WAKING;
}

static void wake_for_queue(struct controller *controller, enum prospect *prospects, bool any)
{
    struct snapshot room = controller->snapshot;
    struct snapshot_node *nodes = any ? calloc(room.node_count + 1, sizeof *nodes) : NULL;
    if (nodes)
        room.nodes = memcpy(nodes, room.nodes, room.node_count * sizeof *nodes);
    int seekers = 0;
    for (size_t i = 0; i < controller->queue.count; i++) {
        struct job *job = &controller->queue.jobs[i];
        bool awaits = false;
        if (nodes && seekers < ROOM_SEEKERS_MAX && seeks_room(job)) {
            seekers++;
            awaits = wake_for_room(controller, job, &room, prospects);
        }
        HOLD(&controller->lock);
        job->awaits_room = awaits;
    }
    free(nodes);
}

static enum prospect prospect_of(const struct controller *controller, const struct node *node)
{
    struct error obstacle;
    if (node->wake.phase != WAKE_IDLE)
        return PROSPECT_WAKING;
    return wake_check(controller, node, false, &obstacle) == 0 ? PROSPECT_WAKEABLE : PROSPECT_NONE;
}

/* False if no node is waking or could be woken. */
static bool find_prospects(struct controller *controller, enum prospect *prospects)
{
    bool any = false;
    HOLD(&controller->lock);
    for (int i = 0; i < controller->snapshot.node_count; i++) {
        const struct node *node = node_find(controller, controller->snapshot.nodes[i].name);
        prospects[i] = prospect_of(controller, node);
        any |= prospects[i] != PROSPECT_NONE;
    }
    return any;
}

int wake_for_jobs(struct controller *controller, struct error *error)
{
    (void)error;
    enum prospect prospects[NODES_MAX] = {0};
    bool any = find_prospects(controller, prospects);
    for (size_t i = 0; i < controller->queue.count; i++) {
        struct job *job = &controller->queue.jobs[i];
        bool awaits = any && is_due(controller, job) && wake_for_job(controller, job, prospects);
        HOLD(&controller->lock);
        job->awaits_wake = awaits;
    }
    wake_for_queue(controller, prospects, any);
    HOLD(&controller->lock);
    for (int i = 0; any && i < controller->snapshot.node_count; i++) {
        struct node *node = node_find(controller, controller->snapshot.nodes[i].name);
        if (prospects[i] == PROSPECT_WAKING && prospect_of(controller, node) == PROSPECT_WAKEABLE)
            wake_begin(controller, node);
    }
    return 0;
}
