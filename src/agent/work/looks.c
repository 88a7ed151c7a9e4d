#include "agent/work/looks.h"

#include <errno.h>
#include <sys/param.h>

#include "agent/work/attempt_layout.h"
#include "agent/work/disk_watch.h"
#include "lib/base/clock.h"
#include "lib/base/fields.h"
#include "lib/base/text.h"

static const struct field sign_fields[] = {
    FIELD(struct save_signs, changes),
    FIELD(struct save_signs, writes),
    FIELD(struct save_signs, begins),
    FIELD(struct save_signs, repeats),
    FIELD(struct save_signs, progress_writes),
    FIELD(struct save_signs, log_writes),
    FIELD(struct save_signs, appends),
    FIELD(struct save_signs, has_large_save),
    FIELD(struct save_signs, is_writing),
    FIELD(struct save_signs, is_cut_short),
    FIELD(struct save_signs, may_have_answered),
    FIELD(struct save_signs, has_answered),
    FIELD(struct save_signs, has_answered_warning),
    {0},
};

static const struct field status_fields[] = {
    FIELD(struct save_status, commits_itself), FIELD(struct save_status, is_ending),
    FIELD(struct save_status, is_stopping),    FIELD(struct save_status, was_killed),
    FIELD(struct save_status, open_path),      {0},
};

bool saves_are_left_to_job(struct local_attempt *attempt)
{
    struct error unknown;
    AUTO_JSON json_object *record = local_attempt_record(attempt, &unknown);
    if (json_count(json_child(record, "checkpoints")) > 0)
        return false;
    HOLD(&attempt->agent->lock);
    return attempt->commits_itself || !json_flag(record, "never_commits");
}

int saves_begin(struct local_attempt *attempt, struct error *error)
{
    AUTO_LAYOUT struct attempt_layout layout = {0};
    if (saves_are_left_to_job(attempt))
        return 0;
    if (attempt_layout_open(&layout, attempt, error) < 0)
        return -1;
    struct error told_later;
    HOLD(&attempt->watching);
    save_watch_begin(&attempt->watch, &layout.layout, clock_seconds(), &told_later);
    return 0;
}

void saves_note_signal(struct local_attempt *attempt, const struct signal_news *news)
{
    struct error no_answer_counts;
    AUTO_LAYOUT struct attempt_layout layout = {0};
    HOLD(&attempt->watching);
    double now = clock_seconds();
    {
        HOLD(&attempt->agent->lock);
        struct stop_news *stop = &attempt->stop_news;
        if (!stop->signalled_at || now - stop->signalled_at > attempt->agent->config.stop_timeout)
            stop->signalled_at = now - news->age;
    }
    if (!saves_are_left_to_job(attempt) &&
        attempt_layout_open(&layout, attempt, &no_answer_counts) == 0)
        save_watch_signal(&attempt->watch, &layout.layout, now, news, &no_answer_counts);
}

/* Slurm signals the tasks on every node, but only the batch host has a launcher to tell of it. */
static void note_slurms_end(struct local_attempt *attempt, double age, bool is_requeued)
{
    struct stop_news *stop = &attempt->stop_news;
    {
        HOLD(&attempt->agent->lock);
        if (stop->ended_by_slurm_at)
            return;
        stop->ended_by_slurm_at = clock_seconds() - age;
        stop->is_requeued = is_requeued;
    }
    saves_note_signal(attempt, &(struct signal_news){is_requeued, .is_late = true, .age = age});
}

static void take_state(struct save_status *status, struct local_attempt *attempt)
{
    HOLD(&attempt->agent->lock);
    const struct stop_news *stop = &attempt->stop_news;
    status->is_ending = attempt->state.phase >= LOCAL_STOPPING || stop->ended_by_slurm_at;
    status->was_killed = stop->was_killed;
}

int saves_look_here(struct save_status *status, struct local_attempt *attempt, double begun_at,
                    struct error *error)
{
    *status = (struct save_status){.commits_itself = saves_are_left_to_job(attempt)};
    if (status->commits_itself)
        return 0;
    {
        HOLD(&attempt->agent->lock);
        const struct stop_news *stop = &attempt->stop_news;
        bool awaits_order = attempt->state.phase < LOCAL_STOPPING && stop->ended_by_slurm_at;
        status->is_stopping =
            awaits_order || (attempt->state.phase == LOCAL_STOPPING && !stop->is_quiet);
    }
    AUTO_LAYOUT struct attempt_layout layout = {0};
    if (attempt_layout_open(&layout, attempt, error) < 0)
        return -1;
    HOLD(&attempt->watching);
    attempt->watch.begun_at = MAX(attempt->watch.begun_at, begun_at);
    if (save_watch_look(&attempt->watch, &layout.layout, clock_seconds(), error) < 0)
        return -1;
    status->signs = attempt->watch.signs;
    if (status->signs.is_writing)
        TEXT_PUT(status->open_path, "%s", attempt->watch.open_path);
    take_state(status, attempt);
    return 0;
}

void save_status_add(struct save_status *sum, const json_object *reply)
{
    struct save_status status = {0};
    fields_from_json(status_fields, &status, json_child(reply, "status"));
    fields_from_json(sign_fields, &status.signs, json_child(reply, "signs"));
    save_signs_add(&sum->signs, &status.signs);
    sum->commits_itself |= status.commits_itself;
    sum->is_ending |= status.is_ending;
    sum->is_stopping |= status.is_stopping;
    sum->was_killed |= status.was_killed;
    if (!*sum->open_path)
        TEXT_PUT(sum->open_path, "%s", status.open_path);
}

int handle_look(void *context, struct request *request, struct error *error)
{
    struct save_status status;
    AUTO_LOCAL_ATTEMPT struct local_attempt *attempt =
        local_attempt_find(context, request->arguments[0], error);
    if (!attempt)
        return -1;
    const json_object *news = request->json;
    if (json_child(news, "signal_age"))
        note_slurms_end(attempt, json_real(news, "signal_age"), json_flag(news, "is_requeued"));
    double begun_at =
        json_child(news, "file_age") ? clock_seconds() - json_real(news, "file_age") : 0;
    if (saves_look_here(&status, attempt, begun_at, error) < 0) {
        error->code = EINVAL;
        return -1;
    }
    json_set(request->reply, "status", fields_to_json(status_fields, &status));
    json_set(request->reply, "signs", fields_to_json(sign_fields, &status.signs));
    return 0;
}

static void note_script_end(struct local_attempt *attempt, const json_object *news)
{
    HOLD(&attempt->agent->lock);
    struct stop_news *stop = &attempt->stop_news;
    int status = (int)json_integer(news, "wait_status");
    stop->launcher = (pid_t)json_integer(news, "launcher");
    stop->restart_count = json_integer(news, "restart_count");
    stop->has_exited_well =
        status == 0 && json_flag(news, "precedes_signal") && attempt->state.phase < LOCAL_STOPPING;
    stop_facts_add(&stop->facts, ENDED_SCRIPT, status);
    if (stop->signalled_at && json_real(news, "orphan_ended_at") >= stop->signalled_at)
        stop_facts_add(&stop->facts, ENDED_ORPHAN, (int)json_integer(news, "orphan_status"));
    pthread_cond_broadcast(&attempt->agent->changed);
}

int handle_script_news(void *context, struct request *request, struct error *error)
{
    const json_object *news = request->json;
    AUTO_LOCAL_ATTEMPT struct local_attempt *attempt =
        local_attempt_find_for_user(context, json_text(news, "attempt"), request->sender, error);
    if (!attempt)
        return -1;
    double received_at = json_real(news, "received_at");
    if (json_integer(news, "wait_status") != 0)
        disk_excuse_failure(attempt);
    if (json_child(news, "wait_status"))
        note_script_end(attempt, news);
    else if (json_flag(news, "is_slurms_end"))
        note_slurms_end(attempt, received_at ? clock_seconds() - received_at : 0,
                        json_flag(news, "is_requeue"));
    else
        saves_note_signal(attempt, &(struct signal_news){0});
    return 0;
}
