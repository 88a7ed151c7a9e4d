#include "erosd/attempts/array_tasks.h"

#include "lib/base/text.h"

void array_task_name(char name[ARRAY_TASK_SIZE], const slurm_job_info_t *job)
{
    *name = '\0';
    if (job->array_task_id != NO_VAL)
        text_put(name, ARRAY_TASK_SIZE, "%u_%u", job->array_job_id, job->array_task_id);
}

static uint32_t array_of(const struct attempt *attempt)
{
    return (uint32_t)strtoul(attempt->array_task, NULL, 10);
}

bool array_task_differs(const struct attempt *attempt, const slurm_job_info_t *job)
{
    char name[ARRAY_TASK_SIZE];
    array_task_name(name, job);
    /* The array's own id stands for the tasks that wait, and then goes to the last of them. */
    bool stands_for_waiting_tasks = job->array_job_id == array_of(attempt) && !*name;
    return *attempt->array_task && !stands_for_waiting_tasks &&
           !text_equal(attempt->array_task, name);
}

bool array_of_task_is_known(const struct controller *controller, const struct attempt *attempt)
{
    const struct job *job = queue_find(&controller->queue, array_of(attempt));
    return job && job->info->array_job_id == job->info->job_id;
}

static const struct attempt *last_of_task(const struct controller *controller,
                                          const slurm_job_info_t *job, const char *submitted_token)
{
    char name[ARRAY_TASK_SIZE];
    array_task_name(name, job);
    if (!*name)
        return NULL;
    LIST_FOREACH (attempt, controller->attempts)
        if (attempt_is_live(attempt) && text_equal(attempt->array_task, name) &&
            attempt_is_of_submission(attempt, submitted_token))
            return attempt;
    return NULL;
}

void token_for_job(char token[TOKEN_SIZE], const struct controller *controller,
                   const slurm_job_info_t *job, const char *submitted_token)
{
    assert(thread_holds(&controller->lock));
    const struct attempt *own = last_of_task(controller, job, submitted_token);
    bool has_kept_its_id = own && own->job_id == job->job_id;
    text_put(token, TOKEN_SIZE, "%s", has_kept_its_id ? own->token : submitted_token);
    const struct attempt *holder = attempt_last_of(controller, job->job_id, token);
    if (!holder || !array_task_differs(holder, job))
        return;
    char fresh[TOKEN_SIZE];
    token_create(fresh);
    text_put(token, TOKEN_SIZE, "%.*s%s", KEY_TOKEN_LENGTH, fresh, token_end(submitted_token));
}

const struct attempt *array_task_forgotten(const struct controller *controller,
                                           const slurm_job_info_t *job, const char *submitted_token)
{
    assert(thread_holds(&controller->lock));
    const struct attempt *last = last_of_task(controller, job, submitted_token);
    if (!last)
        return NULL;
    /* Every requeue counts as a restart. */
    if (last->job_id == job->job_id)
        return last->launcher.restart_count >= job->restart_cnt ? last : NULL;
    /* Under its new id it may have been ended once without an attempt, and requeued by its user. */
    const struct job *queued = queue_find(&controller->queue, job->job_id);
    bool was_claimed_before =
        queued && queued->claim.run > 0 && queued->claim.run <= job->restart_cnt;
    return was_claimed_before ? NULL : last;
}
