/* Finds the job that `eros why` asks about, and has the part for its stage explain it. */
#include <ctype.h>
#include <string.h>
#include <sys/param.h>
#include <sys/wait.h>

#include "erosd/reports/explanation.h"
#include "erosd/reports/handlers.h"
#include "erosd/state/attempt_row.h"
#include "lib/base/clock.h"
#include "lib/base/text.h"

#define NO_TASK (-1)
#define FRESH_QUEUE_SECONDS 3.0
#define POLL_SECONDS 0.05

struct question {
    int64_t id;
    int64_t task;
};

static int read_question(struct question *question, const char *text, struct error *error)
{
    char copy[ROUTE_ARGUMENT_SIZE];
    TEXT_PUT(copy, "%s", text);
    char *rest = copy;
    int id;
    int task = NO_TASK;
    if (!parse_count(strsep(&rest, "_"), 1, INT_MAX, &id) ||
        (rest && !parse_count(rest, 0, INT_MAX, &task)))
        return fail_code(error, EINVAL, "'%s' is not a job's id, such as 12 or 12_3", text);
    *question = (struct question){id, task};
    return 0;
}

/* Slurm lists an array's unstarted tasks as "1,4-9", or with a step as "1-9:2", then "%LIMIT". */
static bool lists_task(const char *tasks, int64_t task)
{
    for (char *end; tasks && isdigit((unsigned char)*tasks); tasks = *end == ',' ? end + 1 : NULL) {
        long first = strtol(tasks, &end, 10);
        long last = *end == '-' ? strtol(end + 1, &end, 10) : first;
        long step = *end == ':' ? strtol(end + 1, &end, 10) : 1;
        if (first <= task && task <= last && (task - first) % MAX(step, 1) == 0)
            return true;
    }
    return false;
}

static const struct job *find_job(const struct queue *queue, const struct question *question)
{
    if (question->task == NO_TASK)
        return queue_find(queue, question->id);
    for (size_t i = 0; i < queue->count; i++) {
        const slurm_job_info_t *info = queue->jobs[i].info;
        if (info->array_job_id == question->id &&
            (info->array_task_id == question->task ||
             lists_task(info->array_task_str, question->task)))
            return &queue->jobs[i];
    }
    return NULL;
}

static bool is_unread(const struct job *job)
{
    return job && job->ours && !job->variants && !job->unreadable && !job_has_ended(job->info);
}

/* The question often comes straight after sbatch or scontrol. This lets go of the lock. */
static void await_fresh_queue(struct controller *controller, const struct question *question)
{
    double asked_at = clock_seconds();
    controller->wants_reasons = true;
    controller_kick(controller);
    while (!slurm_silence(controller) && clock_seconds() < asked_at + FRESH_QUEUE_SECONDS &&
           (controller->queue.loaded_at < asked_at ||
            is_unread(find_job(&controller->queue, question))))
        thread_wait_until(&controller->news, &controller->lock, clock_seconds() + POLL_SECONDS);
}

static void add_array(struct explanation *why, const slurm_job_info_t *info)
{
    const struct queue *queue = &why->controller->queue;
    int running = 0;
    for (size_t i = 0; i < queue->count; i++)
        running += queue->jobs[i].info->array_job_id == info->array_job_id &&
                   job_is(queue->jobs[i].info, JOB_RUNNING);
    explanation_next(why, "Its array has %d running; ask about one task as 'eros why %u_TASK'.",
                     running, info->array_job_id);
}

/* The stored attempts with this id may be those of an earlier job, as after a lost Slurm state. */
static bool is_attempt_of(const json_object *row, const struct job *job)
{
    return !job ||
           (job->ours && job->info->std_out && strstr(job->info->std_out, json_text(row, "token")));
}

/*
 * slurmstepd gives up with this error if it cannot open the job's log, and Slurm takes the number
 * for a wait status, which reads as 0:53.
 */
static bool could_not_open_log(const slurm_job_info_t *info)
{
    int status = (int)info->exit_code;
    return info->batch_flag && job_is(info, JOB_FAILED) && WIFSIGNALED(status) &&
           WTERMSIG(status) == WTERMSIG(ESLURMD_IO_ERROR);
}

/* For a plain job that failed because its node lacks the folder that it came from. */
static void explain_missing_folder(struct explanation *why, const struct job *job)
{
    const slurm_job_info_t *info = job->info;
    if (job->ours || !could_not_open_log(info))
        return;
    explanation_reason(
        why, "no_folder",
        "Its script never ran, because Slurm could not open its log or input on %s. The "
        "nodes do not share the controller's files, and a job with no #EROS line or .eros "
        "takes none along.",
        info->batch_host ? info->batch_host : "its node");
    explanation_next(why, "Run 'eros init' in %s, or in its project's folder, and submit it again.",
                     info->work_dir ? info->work_dir : "the submit directory");
}

static void explain_without_attempt(struct explanation *why, const struct job *job)
{
    const slurm_job_info_t *info = job->info;
    if (job_has_ended(info)) {
        explain_missing_folder(why, job);
        explanation_reason(why, "ended", "It ended %s ago as %s%s.",
                           SPAN(time(NULL) - info->end_time), job_state_name(info),
                           job->ours ? ", without an attempt" : "");
    } else if (!job->ours) {
        explanation_reason(why, "running", "Slurm has it %s on %s.", job_state_name(info),
                           info->nodes);
    } else {
        explanation_reason(why, "starting", "Slurm has given it %s.", info->nodes);
        explanation_next(why, "Its attempt begins when the launcher there reaches erosd. "
                              "If this lasts, run 'eros doctor'.");
    }
}

/* `last` is the job's latest attempt, if it has had one. */
static void explain_job(struct explanation *why, const struct job *job, const struct attempt *last)
{
    const slurm_job_info_t *info = job->info;
    bool is_open = last && !attempt_is_over(last);
    json_set_text(why->reply, "name", info->name);
    json_set_text(why->reply, "slurm_state", job_state_name(info));
    json_set_text(why->reply, "slurm_reason", job_reason_name(info));
    json_set_text(why->reply, "variant", job->variant);
    if (!is_open && job_is(info, JOB_PENDING))
        explain_pending(why, job);
    else if (is_open ||
             (last && (job_has_ended(info) || last->launcher.restart_count == info->restart_cnt)))
        explain_attempt(why, last, job);
    else
        explain_without_attempt(why, job);
}

static const char *shown_state(const struct job *job, const struct attempt *last)
{
    if (last && !attempt_is_over(last))
        return phase_name(last->phase);
    if (!job || job_has_ended(job->info))
        return "ended";
    if (job->ours)
        return job_shown_state(job, last);
    if (!job_is(job->info, JOB_PENDING))
        return "running";
    return job->info->priority ? "pending" : "held";
}

static int explain(struct explanation *why, const struct job *job, const json_object *rows,
                   const json_object *row, struct error *error)
{
    AUTO_ATTEMPT struct attempt *stored = row ? attempt_from_row(row) : NULL;
    if (row && !stored)
        return fail_memory(error);
    const struct attempt *live =
        stored ? attempt_last_of(why->controller, stored->job_id, stored->token) : NULL;
    const struct attempt *last = live ? live : stored;
    json_set_text(why->reply, "id", why->id);
    json_set_text(why->reply, "state", shown_state(job, last));
    json_set_flag(why->reply, "managed", !job || job->ours);
    json_set_integer(why->reply, "slurm_silent_for", slurm_silence(why->controller));
    if (last)
        json_set(why->reply, "attempts", attempt_history(rows, last->token));
    if (job)
        explain_job(why, job, last);
    else
        explain_attempt(why, last, NULL);
    return 0;
}

int handle_why(void *context, struct request *request, struct error *error)
{
    struct controller *controller = context;
    struct question question;
    HOLD(&controller->lock);
    if (read_question(&question, request->arguments[0], error) < 0 ||
        require_slurm_view(controller, error) < 0)
        return -1;
    await_fresh_queue(controller, &question);
    const struct job *job = find_job(&controller->queue, &question);
    int64_t stored_id = question.task == NO_TASK ? question.id : 0;
    if (job)
        stored_id = job->info->job_id;
    AUTO_JSON json_object *rows = store_attempts_of(controller->store, stored_id, error);
    if (!rows)
        return -1;
    const json_object *row = json_at(rows, json_count(rows) - 1);
    row = is_attempt_of(row, job) ? row : NULL;
    int64_t owner = job ? job->info->user_id : json_integer(row, "uid");
    if ((!job && !row) || !may_see(controller, request->sender, owner))
        return fail_code(error, ENOENT,
                         "no job %s is in Slurm's queue or in the history of attempts%s",
                         request->arguments[0],
                         slurm_silence(controller) ? ", but slurmctld does not answer" : "");

    struct explanation why;
    explanation_open(&why, controller, request->reply);
    bool is_whole_array = job && job->info->array_job_id == question.id && question.task == NO_TASK;
    if (job && question.task == NO_TASK)
        job_name(why.id, job->info);
    else
        TEXT_PUT(why.id, "%s", request->arguments[0]);
    json_set_integer(request->reply, "uid", owner);
    if (explain(&why, job, rows, row, error) < 0)
        return -1;
    if (is_whole_array)
        add_array(&why, job->info);
    return 0;
}
