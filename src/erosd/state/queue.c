#include "erosd/state/queue.h"

#include <string.h>
#include <sys/param.h>

#include "erosd/state/cluster.h"
#include "lib/base/clock.h"
#include "lib/base/text.h"
#include "lib/job/envelope.h"
#include "lib/job/mark.h"
#include "lib/slurm/exclusions.h"

static int by_id(const void *left, const void *right)
{
    uint32_t first = ((const struct job *)left)->info->job_id;
    uint32_t second = ((const struct job *)right)->info->job_id;
    return (first > second) - (first < second);
}

int queue_load(struct queue *fresh, const struct queue *known, bool force, struct error *error)
{
    *fresh = (struct queue){.loaded_at = clock_seconds()};
    time_t since = known->message && !force ? known->message->last_update : 0;
    if (slurm_load_jobs(since, &fresh->message, SHOW_ALL | SHOW_LOCAL) != SLURM_SUCCESS)
        return errno == SLURM_NO_CHANGE_IN_DATA ? 0 : fail_slurm(error, "load Slurm's jobs");
    fresh->count = fresh->message->record_count;
    if (!(fresh->jobs = calloc(fresh->count + 1, sizeof *fresh->jobs))) {
        slurm_free_job_info_msg(fresh->message);
        return fail_memory(error);
    }
    for (size_t i = 0; i < fresh->count; i++) {
        struct job *job = &fresh->jobs[i];
        job->info = &fresh->message->job_array[i];
        job->ours = mark_read(job->info->admin_comment, job->variant);
    }
    qsort(fresh->jobs, fresh->count, sizeof *fresh->jobs, by_id);
    return 0;
}

void queue_adopt(struct queue *known, struct queue *fresh)
{
    if (!fresh->message) {
        known->loaded_at = fresh->loaded_at;
        return;
    }
    for (size_t i = 0; i < known->count; i++) {
        struct job *old = &known->jobs[i];
        struct job *job = queue_find(fresh, old->info->job_id);
        /* The log's path holds the job's token, which tells a reused id from the same job. */
        if (job && job->ours && text_equal(job->info->std_out, old->info->std_out)) {
            old->info = job->info;
            TEXT_PUT(old->variant, "%s", job->variant);
            old->ours = true;
            *job = *old;
        } else {
            free(old->variants);
        }
    }
    free(known->jobs);
    slurm_free_job_info_msg(known->message);
    *known = *fresh;
}

struct job *queue_find(const struct queue *queue, int64_t job_id)
{
    struct job wanted = {.info = &(slurm_job_info_t){.job_id = (uint32_t)job_id}};
    return queue->count ? bsearch(&wanted, queue->jobs, queue->count, sizeof wanted, by_id) : NULL;
}

bool job_is(const slurm_job_info_t *info, uint32_t base_state)
{
    return (info->job_state & JOB_STATE_BASE) == base_state;
}

bool job_has_ended(const slurm_job_info_t *info)
{
    return (info->job_state & JOB_STATE_BASE) > JOB_SUSPENDED;
}

bool job_is_blocked(const slurm_job_info_t *info)
{
    return job_is(info, JOB_PENDING) && (info->priority == 0 || !text_equal(info->dependency, ""));
}

uint32_t job_leader(const slurm_job_info_t *info)
{
    return info->het_job_id ? info->het_job_id : info->job_id;
}

const char *job_state_name(const slurm_job_info_t *info)
{
    return slurm_job_state_string(info->job_state & JOB_STATE_BASE);
}

const char *job_reason_name(const slurm_job_info_t *info)
{
    return slurm_job_state_reason_string(info->state_reason);
}

json_object *job_fetch_record(uint32_t job_id, struct error *error)
{
    AUTO_FREE char *script = NULL;
    size_t size;
    FILE *out = open_memstream(&script, &size);
    int status = out ? slurm_job_batch_script(out, job_id) : SLURM_ERROR;
    if (status != SLURM_SUCCESS)
        error_set(error, EAGAIN, "cannot read the script of job %u: %s", job_id,
                  slurm_strerror(errno));
    release_stream(&out);
    json_object *record = status == SLURM_SUCCESS ? envelope_record(script, error) : NULL;
    if (status == SLURM_SUCCESS && !record)
        error->code = EINVAL;
    return record;
}

/* Slurm renews the submit time at a requeue, so each attempt has a wait of its own. */
int job_patience(const struct job *job)
{
    if (!job->variants || !job->variants->wait || !job_is(job->info, JOB_PENDING))
        return 0;
    time_t due = MAX(MAX(job->info->submit_time, job->variants->begin), job->blocked_at);
    return (int)MAX(due + job->variants->wait - time(NULL), 0);
}

struct placement job_placement(const struct job *job)
{
    /* For the sake of links we rewrite a job's exclusions, and its variants keeps the user's. */
    bool rewritten = job->variants && variants_needs_links(job->variants);
    AUTO_FREE char *unsteered = exclusions_without_steering(job->info->exc_nodes);
    const char *excluded = rewritten ? job->variants->excluded : unsteered;
    return (struct placement){.partitions = job->info->partition,
                              .required_nodes = jobdesc_expand_nodes(job->info->req_nodes),
                              .excluded_nodes = jobdesc_expand_nodes(excluded),
                              .refused = job->variants ? variants_refused(job->variants) : 0,
                              .patience = job_patience(job),
                              .is_exclusive = job->info->shared == JOB_SHARED_NONE};
}

void job_plan(struct plan *plan, const struct job *job, const struct snapshot *snapshot,
              const char *only_nodes)
{
    AUTO(placement_release) struct placement placement = job_placement(job);
    placement.only_nodes = only_nodes;
    placement.is_due = !only_nodes && job_is(job->info, JOB_PENDING) &&
                       !job_is_blocked(job->info) && job->variants->begin <= time(NULL);
    placement.shaped_for = job->variant;
    plan_job(plan, job->variants, &placement, snapshot);
}

enum variant_prospect variant_prospect(char reason[PLAN_REASON_SIZE], const struct job *job,
                                       int variant, const struct snapshot *snapshot)
{
    AUTO(placement_release) struct placement placement = job_placement(job);
    placement.refused |= ~(1U << variant);
    placement.patience = 0;
    struct plan plan;
    plan_job(&plan, job->variants, &placement, snapshot);
    if (plan.chosen == variant) {
        *reason = '\0';
        return VARIANT_NOW;
    }
    text_put(reason, PLAN_REASON_SIZE, "%s", plan.reasons[variant]);
    return plan.fallback == variant ? VARIANT_LATER : VARIANT_NEVER;
}

void job_name(char name[JOB_NAME_MAX], const slurm_job_info_t *info)
{
    const char *tasks = info->array_task_str;
    if (tasks && !strstr(tasks, "..."))
        text_put(name, JOB_NAME_MAX, "%u_[%.*s]", info->array_job_id, (int)strcspn(tasks, "%"),
                 tasks);
    else if (info->array_task_id != NO_VAL)
        text_put(name, JOB_NAME_MAX, "%u_%u", info->array_job_id, info->array_task_id);
    else
        text_put(name, JOB_NAME_MAX, "%u", info->job_id);
}

int job_update(const slurm_job_info_t *info, job_desc_msg_t *update, struct error *error)
{
    char name[JOB_NAME_MAX];
    job_name(name, info);
    update->job_id_str = name;
    job_array_resp_msg_t *tasks = NULL;
    int status = update_named_job(update, &tasks) == SLURM_SUCCESS ? SLURM_SUCCESS : errno;
    update->job_id_str = NULL;
    for (uint32_t i = 0; tasks && i < tasks->job_array_count && status == SLURM_SUCCESS; i++)
        status = (int)tasks->error_code[i];
    slurm_free_job_array_resp(tasks);
    return status == SLURM_SUCCESS
               ? 0
               : fail_code(error, status, "cannot update job %s: %s", name, slurm_strerror(status));
}

int job_release(const slurm_job_info_t *info, struct error *error)
{
    job_desc_msg_t update;
    slurm_init_job_desc_msg(&update);
    update.priority = INFINITE;
    return job_update(info, &update, error);
}

bool job_has_moved_on(const struct error *failure)
{
    return failure->code == ESLURM_JOB_NOT_PENDING || failure->code == ESLURM_JOB_FINISHED ||
           failure->code == ESLURM_INVALID_JOB_ID;
}

int job_set_mark(const slurm_job_info_t *info, const char *variant, time_t begin,
                 struct error *error)
{
    job_desc_msg_t update;
    slurm_init_job_desc_msg(&update);
    AUTO_FREE char *comment = mark_write(info->admin_comment, variant);
    if (!comment)
        return fail_memory(error);
    update.admin_comment = comment;
    update.begin_time = begin;
    return job_update(info, &update, error);
}
