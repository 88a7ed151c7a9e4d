#include "erosd/planning/steer.h"

#include <string.h>
#include <sys/param.h>

#include "lib/base/text.h"
#include "lib/planner/crowding.h"
#include "lib/planner/steering.h"
#include "lib/slurm/exclusions.h"

#define CHOICE_SECONDS 4 /* a few of Slurm's rounds of scheduling */
#define REST_AFTER_FAILURE_SECONDS 60

/* Its own terms keep it back. A start time that we or Slurm set is lifted in this very round. */
static bool starts_later(const struct job *job)
{
    return job_is_blocked(job->info) || job->variants->begin > time(NULL) + CHOICE_SECONDS;
}

static void note_obstacles(struct job *job, const struct plan *plan)
{
    if (plan->chosen == NO_VARIANT || job_is_blocked(job->info))
        job->kept_back_at = time(NULL);
    /* Slurm holds a job that its nodes cannot satisfy, until the job's next update. */
    if (job->info->state_reason == FAIL_BAD_CONSTRAINTS &&
        exclusions_have_steering(job->info->exc_nodes))
        job->steering_failed_at = time(NULL);
}

static bool may_be_steered(const struct job *job)
{
    time_t now = time(NULL);
    /* The waiting tasks of an array share one record, and should spread over all nodes. */
    return !job->info->array_task_str &&
           now - MAX(job->info->eligible_time, job->kept_back_at) < CHOICE_SECONDS &&
           now - job->steering_failed_at >= REST_AFTER_FAILURE_SECONDS;
}

/* The nodes to avoid for the sake of the job's data, given the exclusions that are its own. */
static struct nodeset away_from_data(const struct job *job, const struct shape *shape,
                                     const char *own, const json_object *holders,
                                     const struct snapshot *snapshot)
{
    char input_holders[HOLDERS_LIST_SIZE];
    holders_list(input_holders, holders, job->inputs_key);
    if (!(*job->work_holders || *input_holders) || !may_be_steered(job))
        return (struct nodeset){0};
    struct steering steering = {job->work_holders, input_holders, starts_later(job)};
    AUTO(placement_release)
    struct placement placement = {.partitions = job->info->partition,
                                  .required_nodes = jobdesc_expand_nodes(job->info->req_nodes),
                                  .excluded_nodes = jobdesc_expand_nodes(own)};
    return steering_nodes_to_avoid(&steering, shape, &placement, snapshot);
}

char *steer_exclusions(struct job *job, const struct plan *plan, const json_object *holders,
                       const struct snapshot *snapshot)
{
    note_obstacles(job, plan);
    /* Until it is parked, these are all that keeps it from a crowded card. */
    if (plan->chosen == NO_VARIANT && plan->meets_crowding)
        return strdup(job->info->exc_nodes ? job->info->exc_nodes : "");
    if (plan->chosen == NO_VARIANT)
        return exclusions_without_steering(job->info->exc_nodes);
    char *own = variants_needs_links(job->variants)
                    ? plan_exclusions(plan, job->variants, snapshot)
                    : exclusions_without_steering(job->info->exc_nodes);
    if (!own)
        return NULL;
    const struct shape *shape = &job->variants->items[plan->chosen].shape;
    struct nodeset avoided = away_from_data(job, shape, own, holders, snapshot);
    struct nodeset crowded = crowded_nodes(shape, snapshot);
    avoided = nodeset_either(&avoided, &crowded);
    if (nodeset_count(&avoided) == 0)
        return own;
    AUTO_FREE char *names = jobdesc_name_nodes(&avoided, snapshot);
    char *exclusions = exclusions_with_steering(own, names);
    free(own);
    return exclusions;
}

/* Slurm has no update that depends on what it replaces, so this comes as close as one can. */
bool steer_is_up_to_date(const struct job *job)
{
    job_info_msg_t *message;
    if (slurm_load_job(&message, job->info->job_id, SHOW_ALL | SHOW_LOCAL) != SLURM_SUCCESS)
        return true; /* the update will meet the same failure, and report it */
    bool is_unchanged = false;
    for (uint32_t i = 0; i < message->record_count; i++) {
        const slurm_job_info_t *now = &message->job_array[i];
        if (now->job_id == job->info->job_id)
            is_unchanged =
                job_is(now, JOB_PENDING) && text_equal(now->exc_nodes, job->info->exc_nodes);
    }
    slurm_free_job_info_msg(message);
    return is_unchanged;
}

int steer_job(struct job *job, char *exclusions, struct error *error)
{
    job_desc_msg_t update;
    slurm_init_job_desc_msg(&update);
    update.exc_nodes = exclusions;
    int status = job_update(job->info, &update, error);
    if (status < 0 && !job_has_moved_on(error))
        job->steering_failed_at = time(NULL);
    return status;
}
