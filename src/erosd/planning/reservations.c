#include "erosd/planning/reservations.h"

#include "lib/base/text.h"
#include "lib/planner/match.h"

/* Whether it has whole nodes, at some time within these minutes from now. */
static bool is_in_the_way(const reserve_info_t *reservation, int64_t minutes)
{
    time_t now = time(NULL);
    return reservation->end_time > now && reservation->start_time < now + minutes * 60 &&
           reservation->core_spec_cnt == 0 &&
           !(reservation->flags & (RESERVE_FLAG_MAGNETIC | RESERVE_FLAG_TIME_FLOAT));
}

/* Returns the reservation that keeps the job off this node, or NULL. */
static const char *find_obstacle(const struct cluster *cluster, const slurm_job_info_t *job,
                                 const node_info_t *node, int64_t minutes)
{
    bool has_own = !text_equal(job->resv_name, "");
    for (uint32_t i = 0; i < cluster->reservations->record_count; i++) {
        const reserve_info_t *reservation = &cluster->reservations->reservation_array[i];
        bool has_node = cluster_ranges_have(cluster, reservation->node_inx, node);
        if (text_list_has(job->resv_name, reservation->name) &&
            (has_node || reservation->node_cnt == 0 ||
             reservation->flags & (RESERVE_FLAG_FLEX | RESERVE_FLAG_ANY_NODES)))
            return NULL;
        if (!has_own && has_node && is_in_the_way(reservation, minutes))
            return reservation->name;
    }
    return has_own ? job->resv_name : NULL;
}

/* The job's excluded nodes and the reserved ones, for the caller to free. NULL if none is. */
static char *list_barred_nodes(const char **reservation, const struct cluster *cluster,
                               const slurm_job_info_t *job, const char *excluded, int64_t minutes)
{
    char *list = NULL;
    size_t size;
    FILE *out = open_memstream(&list, &size);
    if (!out)
        return NULL;
    fputs(excluded ? excluded : "", out);
    *reservation = NULL;
    for (uint32_t i = 0; i < cluster->nodes->record_count; i++) {
        const node_info_t *node = &cluster->nodes->node_array[i];
        const char *obstacle = node->name ? find_obstacle(cluster, job, node, minutes) : NULL;
        if (!obstacle)
            continue;
        fprintf(out, "%s%s", ftell(out) > 0 ? "," : "", node->name);
        *reservation = obstacle;
    }
    fclose(out);
    if (*reservation)
        return list;
    free(list);
    return NULL;
}

void reservations_bar_nodes(struct placement *placement, const struct cluster *cluster,
                            const slurm_job_info_t *job, int64_t minutes)
{
    if (cluster->reservations->record_count == 0)
        return;
    const char *reservation;
    char *barred =
        list_barred_nodes(&reservation, cluster, job, placement->excluded_nodes, minutes);
    if (!barred)
        return;
    free((char *)placement->excluded_nodes);
    placement->excluded_nodes = barred;
}

bool reservation_is_to_come(const struct cluster *cluster, const slurm_job_info_t *job)
{
    for (uint32_t i = 0; i < cluster->reservations->record_count; i++) {
        const reserve_info_t *reservation = &cluster->reservations->reservation_array[i];
        if (text_list_has(job->resv_name, reservation->name) &&
            (reservation->start_time <= time(NULL) || reservation->flags & RESERVE_FLAG_FLEX))
            return false;
    }
    return !text_equal(job->resv_name, "");
}

/*
 * Returns the variant's verdict on the nodes that are left, and sets `obstacle` if that is worse.
 */
static enum verdict judge(const char **obstacle, const struct controller *controller,
                          const struct job *job, const struct shape *shape,
                          struct placement placement)
{
    const struct snapshot *snapshot = &controller->snapshot;
    int64_t minutes = shape->minutes != UNSET ? (int64_t)shape->minutes : job->info->time_limit;
    const char *reservation;
    AUTO_FREE char *barred = list_barred_nodes(&reservation, &controller->cluster, job->info,
                                               placement.excluded_nodes, minutes);
    enum verdict unbarred = judge_variant(&(struct finding){0}, shape, &placement, snapshot);
    if (!barred)
        return unbarred;
    placement.excluded_nodes = barred;
    enum verdict verdict = judge_variant(&(struct finding){0}, shape, &placement, snapshot);
    if (verdict < unbarred)
        *obstacle = reservation;
    return verdict;
}

unsigned reservations_judge(char refusals[][REFUSAL_SIZE], const struct controller *controller,
                            const struct job *job)
{
    if (controller->cluster.reservations->record_count == 0)
        return 0;
    AUTO(placement_release) struct placement placement = job_placement(job);
    const char *obstacles[VARIANTS_MAX] = {0};
    bool any_can_run = false;
    for (int i = 0; i < job->variants->count && !any_can_run; i++)
        if (!*refusals[i])
            any_can_run = judge(&obstacles[i], controller, job, &job->variants->items[i].shape,
                                placement) == NOW;
    /* Where others' reservations leave it nothing, it keeps its place in Slurm's queue. */
    bool has_own = !text_equal(job->info->resv_name, "");
    unsigned refused = 0;
    for (int i = 0; i < job->variants->count && (any_can_run || has_own); i++) {
        if (!obstacles[i])
            continue;
        refused |= 1U << i;
        text_put(refusals[i], REFUSAL_SIZE,
                 has_own ? "its reservation %s has too few nodes for it"
                         : "reservation %s leaves too few nodes for it",
                 obstacles[i]);
    }
    return has_own ? refused : 0;
}
