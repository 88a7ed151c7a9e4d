#include "erosd/planning/keep_nodes.h"

#include <string.h>
#include <sys/param.h>

#include "erosd/planning/request.h"
#include "erosd/state/node_use.h"
#include "lib/base/log.h"
#include "lib/base/text.h"
#include "lib/planner/room.h"

#define NAME_PREFIX "eros_job" /* then the job's id, "_", and the time at which it was made */
#define RENEW_SECONDS 90
#define PURGE_SECONDS 180
#define MARGIN_SECONDS 300 /* backfill rounds its times, and a reservation floats on */
#define UNLIMITED_SECONDS (300L * 86400) /* an end later than this is Slurm's guess of a year */
#define JOBS_MAX 200                     /* from the head of the queue */

struct keeping {
    uint32_t job_id; /* 0 for none */
    struct nodeset nodes;
    time_t admits; /* seconds for which a later job may still have them */
};

uint32_t kept_for(const reserve_info_t *reservation)
{
    const char *id = reservation ? text_after(reservation->name, NAME_PREFIX) : NULL;
    return id && reservation->flags & RESERVE_FLAG_TIME_FLOAT ? (uint32_t)strtoul(id, NULL, 10) : 0;
}

static time_t made_at(const reserve_info_t *reservation)
{
    return strtoll(strrchr(reservation->name, '_') + 1, NULL, 10);
}

const reserve_info_t *kept_nodes(const struct cluster *cluster)
{
    const reserve_info_t *newest = NULL;
    for (uint32_t i = 0; i < cluster->reservations->record_count; i++) {
        const reserve_info_t *one = &cluster->reservations->reservation_array[i];
        if (kept_for(one) && (!newest || made_at(one) > made_at(newest)))
            newest = one;
    }
    return newest;
}

/*
 * With preemption or shared CPUs a job can start where we see no room, and we would keep it from
 * that. A site's scripts for reservations would be run for ours.
 */
static bool suits_site(const struct cluster *cluster)
{
    const slurm_conf_t *settings = cluster->settings;
    for (uint32_t i = 0; i < cluster->partitions->record_count; i++)
        if ((cluster->partitions->partition_array[i].max_share & ~SHARED_FORCE) > 1)
            return false;
    return text_equal(settings->schedtype, "sched/backfill") &&
           settings->preempt_mode == PREEMPT_MODE_OFF && text_equal(settings->resv_prolog, "") &&
           text_equal(settings->resv_epilog, "");
}

struct waiter {
    const slurm_job_info_t *info;
    int tier;
};

static int tier_of(const struct cluster *cluster, const slurm_job_info_t *info)
{
    int tier = 0;
    for (uint32_t i = 0; i < cluster->partitions->record_count; i++) {
        const partition_info_t *partition = &cluster->partitions->partition_array[i];
        if (text_list_has(info->partition, partition->name))
            tier = MAX(tier, partition->priority_tier);
    }
    return tier;
}

static int in_slurms_order(const void *left, const void *right)
{
    const struct waiter *first = left;
    const struct waiter *second = right;
    if (first->tier != second->tier)
        return second->tier - first->tier;
    if (first->info->priority != second->info->priority)
        return first->info->priority > second->info->priority ? -1 : 1;
    return first->info->job_id < second->info->job_id ? -1 : 1;
}

/* Returns how many there are, or 0 if each of them fits on one node. */
static size_t list_waiters(struct waiter *waiters, const struct controller *controller)
{
    size_t count = 0;
    bool any_is_wide = false;
    for (size_t i = 0; i < controller->queue.count; i++) {
        const slurm_job_info_t *info = controller->queue.jobs[i].info;
        if (!job_waits_for_nodes(info) || !text_equal(info->resv_name, ""))
            continue;
        waiters[count++] = (struct waiter){info, tier_of(&controller->cluster, info)};
        any_is_wide |= info->num_nodes > 1 || info->tres_per_job || info->tres_per_task;
    }
    if (!any_is_wide)
        return 0;
    qsort(waiters, count, sizeof *waiters, in_slurms_order);
    return count;
}

/* A later job may run until the nodes would be free anyway, if that is known. */
static time_t find_admitted(const struct nodeset *nodes, const int64_t *ends, time_t window)
{
    time_t left = 0;
    NODESET_FOREACH (node, nodes)
        left = MAX(left, ends[node] - time(NULL));
    time_t least = window / 2 + 60;
    return left > UNLIMITED_SECONDS ? least : MAX(least, left - MARGIN_SECONDS);
}

/* Nodes that one job has all to itself fall free together, and Slurm then keeps the order. */
static bool fall_free_together(const struct nodeset *nodes, const struct controller *controller,
                               time_t ending_after)
{
    bool is_covered = false;
    for (size_t i = 0; i < controller->queue.count; i++) {
        const slurm_job_info_t *info = controller->queue.jobs[i].info;
        if (!job_is(info, JOB_RUNNING) || info->end_time < ending_after)
            continue;
        AUTO_FREE char *names = jobdesc_expand_nodes(info->nodes);
        struct nodeset own = snapshot_select(&controller->snapshot, names);
        struct nodeset common = nodeset_common(&own, nodes);
        if (nodeset_count(&common) == 0)
            continue;
        if (is_covered || nodeset_count(&common) < nodeset_count(nodes))
            return false;
        is_covered = true;
    }
    return is_covered;
}

static struct keeping choose_among(const struct waiter *waiters, size_t count,
                                   const struct controller *controller, uint32_t kept_job)
{
    struct keeping keeping = {0};
    time_t window = cluster_backfill_window(&controller->cluster);
    time_t sight = time(NULL) + MAX(window - MARGIN_SECONDS, window / 2 + 120);
    int64_t ends[NODES_MAX];
    AUTO_FREE struct snapshot_node *nodes =
        nodes_with_use(controller, (struct use_filter){.ending_after = sight}, ends);
    struct snapshot snapshot = controller->snapshot;
    snapshot.nodes = nodes;
    struct nodeset claimed = {0};
    for (size_t i = 0; nodes && i < MIN(count, JOBS_MAX); i++) {
        const slurm_job_info_t *info = waiters[i].info;
        AUTO(job_request_release) struct job_request request;
        if (!job_request_read(&request, controller, info))
            break;
        if (!room_keep(&keeping.nodes, &claimed, &request.shape, &request.placement, &snapshot,
                       ends))
            continue;
        if ((job_has_been_tried(info) || kept_job) &&
            !fall_free_together(&keeping.nodes, controller, sight)) {
            keeping.job_id = info->job_id;
            keeping.admits = find_admitted(&keeping.nodes, ends, window);
        }
        break;
    }
    return keeping;
}

static struct keeping choose(const struct controller *controller, uint32_t kept_job)
{
    struct waiter *waiters = calloc(controller->queue.count + 1, sizeof *waiters);
    size_t count =
        waiters && suits_site(&controller->cluster) ? list_waiters(waiters, controller) : 0;
    struct keeping keeping = {0};
    if (count > 0)
        keeping = choose_among(waiters, count, controller, kept_job);
    free(waiters);
    return keeping;
}

static int reserve(const struct keeping *keeping, char *nodes, struct error *error)
{
    char name[64];
    TEXT_PUT(name, NAME_PREFIX "%u_%lld", keeping->job_id, (long long)time(NULL));
    resv_desc_msg_t reservation;
    slurm_init_resv_desc_msg(&reservation);
    reservation.name = name;
    reservation.node_list = nodes;
    reservation.users = (char *)"root";
    reservation.start_time = time(NULL) + keeping->admits;
    reservation.duration = INFINITE;
    reservation.purge_comp_time = PURGE_SECONDS;
    reservation.flags = RESERVE_FLAG_TIME_FLOAT | RESERVE_FLAG_IGN_JOBS | RESERVE_FLAG_OVERLAP |
                        RESERVE_FLAG_PURGE_COMP;
    AUTO_FREE char *made = slurm_create_reservation(&reservation);
    return made ? 0 : fail_slurm(error, "reserve nodes for a waiting job");
}

static int delete_all_but(const reserve_info_t *spared, const struct cluster *cluster,
                          struct error *error)
{
    for (uint32_t i = 0; i < cluster->reservations->record_count; i++) {
        const reserve_info_t *one = &cluster->reservations->reservation_array[i];
        if (one != spared && kept_for(one) &&
            slurm_delete_reservation(&(reservation_name_msg_t){.name = one->name}) !=
                SLURM_SUCCESS &&
            errno != ESLURM_RESERVATION_INVALID)
            return fail_slurm(error, "delete a reservation");
    }
    return 0;
}

static bool has_nodes(const reserve_info_t *reservation, const struct nodeset *nodes,
                      const struct snapshot *snapshot)
{
    AUTO_FREE char *names = jobdesc_expand_nodes(reservation->node_list);
    struct nodeset reserved = snapshot_select(snapshot, names);
    return memcmp(&reserved, nodes, sizeof reserved) == 0;
}

/* The new reservation comes first, so that backfill finds no gap. */
int keep_nodes(struct controller *controller, struct error *error)
{
    assert(controller_is_unlocked(controller));
    const struct cluster *cluster = &controller->cluster;
    const reserve_info_t *current = kept_nodes(cluster);
    struct keeping keeping = choose(controller, kept_for(current));
    if (!keeping.job_id)
        return delete_all_but(NULL, cluster, error);
    if (kept_for(current) == keeping.job_id) {
        time_t age = time(NULL) - made_at(current);
        bool is_right = has_nodes(current, &keeping.nodes, &controller->snapshot);
        if (age == 0 || (is_right && age > 0 && age < RENEW_SECONDS))
            return delete_all_but(current, cluster, error);
    }
    AUTO_FREE char *names = jobdesc_name_nodes(&keeping.nodes, &controller->snapshot);
    if (kept_for(current) != keeping.job_id)
        log_line("keeping %s for job %u", names ? names : "nodes", keeping.job_id);
    int status = names ? reserve(&keeping, names, error) : fail_memory(error);
    return delete_all_but(NULL, cluster, error) < 0 ? -1 : status;
}
