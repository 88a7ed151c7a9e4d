#include "agent/work/saves.h"

#include <errno.h>
#include <sys/param.h>

#include "agent/work/commit.h"
#include "agent/work/log.h"
#include "agent/work/looks.h"
#include "lib/base/clock.h"
#include "lib/base/text.h"
#include "lib/config/scratch.h"
#include "lib/process/processes.h"

#define LEAST_PACE_SECONDS 0.05
#define REST_FOR_EACH_SECOND_OF_LOOKING 20
#define MOST_REST_SECONDS 30
#define MEMBER_REPLY_SECONDS 5
#define LAUNCHER_NEWS_SECONDS 1
#define STANDING_REPLY_SECONDS 2
#define FAILURE_SETTLE_TIMES 3 /* until a commit that has failed is tried again */
#define STUCK_SETTLE_TIMES 60  /* until the user is told of a file that stays open */
#define SPOILT_COPIES_TO_TELL 10

/* The batch host's thread. */
struct saver {
    struct local_attempt *attempt;
    struct client *members; /* by rank */
    size_t member_count;
    struct settling settling;
    struct save_status status; /* of the last look */
    double looked_at;
    double look_seconds;
    double seen_at;  /* the last look that reached every node */
    double begun_at; /* the last that found a file begun */
    double writing_since;
    double retry_at;
    int spoilt_copies; /* since the last commit: the job has written while they were made */
    struct error told;
};

/* The nodes' clocks differ, so times travel as ages. */
static json_object *news_for_members(const struct saver *saver)
{
    const struct stop_news *stop = &saver->attempt->stop_news;
    json_object *news = json_object_new_object();
    if (saver->begun_at)
        json_set_real(news, "file_age", clock_seconds() - saver->begun_at);
    HOLD(&saver->attempt->agent->lock);
    if (stop->ended_by_slurm_at)
        json_set_real(news, "signal_age", clock_seconds() - stop->ended_by_slurm_at);
    json_set_flag(news, "is_requeued", stop->is_requeued);
    return news;
}

static int look_everywhere(struct save_status *sum, struct saver *saver, struct error *error)
{
    char route[ROUTE_MAX];
    TEXT_PUT(route, "/v1/attempts/%s/looks", saver->attempt->key);
    if (saves_look_here(sum, saver->attempt, saver->begun_at, error) < 0)
        return -1;
    for (size_t rank = 1; rank < saver->member_count; rank++) {
        AUTO_JSON json_object *news = news_for_members(saver);
        AUTO_JSON json_object *reply = client_post(&saver->members[rank], route, news, error);
        if (!reply)
            return -1;
        save_status_add(sum, reply);
    }
    return 0;
}

static double pace_of(const struct saver *saver)
{
    double rest = MIN(REST_FOR_EACH_SECOND_OF_LOOKING * saver->look_seconds, MOST_REST_SECONDS);
    return MAX(MAX(settling_pace(&saver->settling), LEAST_PACE_SECONDS), rest);
}

/* A node that is out of reach, or gone, is erosd's to tell of. */
static void tell_of_failure(struct saver *saver, struct error *error)
{
    if (error->code == EAGAIN || error->code == ESTALE)
        return;
    error_prefix(error, "the job's saves are not being committed");
    tell_user(saver->attempt, &saver->told, error);
}

/* A node that cannot be seen may be writing. */
static void look(struct saver *saver)
{
    struct error error;
    double began_at = clock_seconds();
    if (look_everywhere(&saver->status, saver, &error) < 0) {
        saver->status = (struct save_status){.signs = saver->settling.seen};
        saver->status.signs.is_writing = true;
        /* A job may remove a folder and make it anew. */
        if (began_at - saver->seen_at > saver->settling.settle_time + pace_of(saver))
            tell_of_failure(saver, &error);
    } else {
        saver->seen_at = began_at;
    }
    if (saver->status.signs.begins != saver->settling.seen.begins)
        saver->begun_at = began_at;
    /* While this thread was kept from running, as in a suspend, the job may have been too. */
    double elapsed = MIN(began_at - saver->looked_at, 2 * pace_of(saver));
    settling_look(&saver->settling, &saver->status.signs, elapsed);
    saver->looked_at = began_at;
    if (saver->seen_at == began_at)
        saver->look_seconds = clock_seconds() - began_at;
}

static void tell_of_open_file(struct saver *saver)
{
    struct error error;
    if (!*saver->status.open_path)
        saver->writing_since = saver->looked_at;
    if (saver->looked_at - saver->writing_since < STUCK_SETTLE_TIMES * saver->settling.settle_time)
        return;
    saver->writing_since = saver->looked_at;
    error_set(&error, 0, "%s stays open for writing", saver->status.open_path);
    tell_of_failure(saver, &error);
}

static void tell_of_spoilt_copies(struct saver *saver)
{
    struct error error;
    if (saver->spoilt_copies < SPOILT_COPIES_TO_TELL ||
        saver->settling.since_commit < STUCK_SETTLE_TIMES * saver->settling.settle_time)
        return;
    saver->spoilt_copies = 0;
    error_set(&error, 0,
              "each begins before the last is copied; save less often, or call 'eros checkpoint'");
    tell_of_failure(saver, &error);
}

static enum save_state state_of(const struct saver *saver)
{
    const struct save_status *status = &saver->status;
    return status->commits_itself || status->is_ending ? SAVE_NONE
                                                       : settling_state(&saver->settling);
}

static bool has_stayed_still(struct saver *saver)
{
    struct save_signs before = saver->settling.seen;
    look(saver);
    return settling_keeps_copy(&saver->settling, &before);
}

/* NULL if erosd does not answer. */
static json_object *ask_standing(const struct local_attempt *attempt, int64_t restart_count)
{
    struct error unknown;
    AUTO_JSON json_object *question = json_object_new_object();
    json_set_integer(question, "job_id", attempt->job_id);
    json_set_integer(question, "restart_count", restart_count);
    AUTO(client_release) struct client erosd = agent_client(attempt->agent);
    erosd.timeout = STANDING_REPLY_SECONDS;
    return client_post(&erosd, "/v1/standing", question, &unknown);
}

/* A job that Slurm suspends is quiet too, perhaps between two files. */
static bool has_been_running(struct saver *saver)
{
    double settle_time = saver->settling.settle_time;
    AUTO_JSON json_object *reply = ask_standing(saver->attempt, 0);
    if (!json_child(reply, "resumed_for") || json_real(reply, "resumed_for") > settle_time)
        return true;
    saver->retry_at = clock_seconds() + FAILURE_SETTLE_TIMES * settle_time;
    return false;
}

static bool goes_on_to_settle(void *context)
{
    struct saver *saver = context;
    bool had_settled = state_of(saver) == SAVE_SETTLED;
    while (has_stayed_still(saver)) {
        if (had_settled || state_of(saver) == SAVE_SETTLED)
            return !saver->status.commits_itself && has_been_running(saver);
        if (state_of(saver) != SAVE_LIKELY || !local_attempt_sleep(saver->attempt, pace_of(saver)))
            return false;
    }
    saver->spoilt_copies++;
    return false;
}

static void commit_if(struct saver *saver, commit_guard_t *guard)
{
    struct error error;
    int status = commit_for_job(saver->attempt, guard, saver, &error);
    if (status > 0) {
        settling_note_commit(&saver->settling);
        saver->spoilt_copies = 0;
    }
    if (status >= 0)
        return;
    saver->retry_at = clock_seconds() + FAILURE_SETTLE_TIMES * saver->settling.settle_time;
    if (!saver->attempt->is_cut_off)
        tell_of_failure(saver, &error);
}

static void add_orphan(void *facts, const struct process *process, int wait_status)
{
    if (!text_equal(process->name, RELAY_NAME))
        stop_facts_add(facts, text_equal(process->name, "srun") ? ENDED_SRUN : ENDED_ORPHAN,
                       wait_status);
}

static struct stop_news await_script_end(struct local_attempt *attempt)
{
    struct agent *agent = attempt->agent;
    double deadline = clock_seconds() + LAUNCHER_NEWS_SECONDS;
    HOLD(&agent->lock);
    while (!attempt->stop_news.launcher &&
           thread_wait_until(&agent->changed, &agent->lock, deadline))
        ;
    return attempt->stop_news;
}

/* Slurm's SIGKILL, after KillWait, takes the launcher too. */
static struct stop_facts learn_of_stop(const struct saver *saver, const struct stop_news *news)
{
    struct stop_facts stop = news->facts;
    struct process launcher;
    processes_visit_ended(news->launcher, add_orphan, &stop);
    stop.was_forced |= saver->status.was_killed || saver->status.is_stopping ||
                       saver->attempt->is_cut_off || !process_read(&launcher, news->launcher);
    return stop;
}

/* A script may exit before Slurm has acted on its `scontrol requeue`. */
static bool is_requeued(const struct local_attempt *attempt, const struct stop_news *news)
{
    AUTO_JSON json_object *reply = ask_standing(attempt, news->restart_count);
    return json_flag(reply, "is_requeued");
}

static bool has_finished(struct local_attempt *attempt)
{
    HOLD(&attempt->agent->lock);
    return attempt->state.end == END_FINISHED && attempt->state.order.action != ACTION_STOP;
}

static bool has_anything_new(const struct saver *saver)
{
    const struct settling *settling = &saver->settling;
    return !saver->status.commits_itself &&
           (settling_has_unsaved(settling) ||
            settling->seen.log_writes != settling->saved.log_writes);
}

static void tell_of_loss(struct saver *saver, const char *doubt)
{
    struct error error;
    error_set(&error, 0, "what the job wrote since its last commit is not kept: %s", doubt);
    tell_user(saver->attempt, &saver->told, &error);
}

static bool stays_still(void *context)
{
    bool is_still = has_stayed_still(context);
    if (!is_still)
        tell_of_loss(context, "it changed while it was copied, or a node did not answer");
    return is_still;
}

static void commit_after_stop(struct saver *saver)
{
    struct local_attempt *attempt = saver->attempt;
    double deadline = clock_seconds() + attempt->agent->config.stop_timeout;
    look(saver);
    bool is_finished = has_finished(attempt);
    if (saver->status.commits_itself || (is_finished && !has_anything_new(saver)))
        return;
    struct stop_news news = await_script_end(attempt);
    bool has_yielded = news.has_exited_well && is_requeued(attempt, &news);
    const struct save_signs *seen = &saver->settling.seen;
    /* Most jobs that finish have had no signal, and need wait for nothing. */
    if (is_finished && !has_yielded && !seen->has_answered && !seen->has_answered_warning)
        return;
    while (saver->status.is_stopping && !attempt->is_cut_off && clock_seconds() < deadline) {
        clock_sleep(LEAST_PACE_SECONDS + saver->look_seconds);
        look(saver);
    }
    if (!has_anything_new(saver))
        return;
    struct stop_facts stop = learn_of_stop(saver, &news);
    stop.has_yielded = has_yielded;
    const char *doubt = settling_doubt(&saver->settling, &stop);
    if (!doubt)
        commit_if(saver, stays_still);
    else if (settling_has_unsaved(&saver->settling))
        tell_of_loss(saver, doubt);
}

static void follow_saves(struct saver *saver)
{
    while (local_attempt_sleep(saver->attempt, pace_of(saver))) {
        look(saver);
        if (saver->status.commits_itself)
            return;
        tell_of_open_file(saver);
        tell_of_spoilt_copies(saver);
        if (state_of(saver) >= SAVE_LIKELY && clock_seconds() >= saver->retry_at)
            commit_if(saver, goes_on_to_settle);
    }
    commit_after_stop(saver);
}

static void *run(void *argument)
{
    struct local_attempt *attempt = argument;
    struct agent *agent = attempt->agent;
    AUTO_JSON json_object *details = local_attempt_details(attempt);
    const json_object *members = json_child(details, "members");
    struct saver saver = {.attempt = attempt,
                          .member_count = json_count(members),
                          .members = calloc(json_count(members) + 1, sizeof(struct client)),
                          .settling.settle_time = agent->config.settle_time,
                          .looked_at = clock_seconds(),
                          .seen_at = clock_seconds(),
                          .writing_since = clock_seconds()};
    for (size_t rank = 1; saver.members && rank < saver.member_count; rank++) {
        struct client *client = &saver.members[rank];
        *client = agent_peer_client(agent, json_text(json_at(members, rank), "address"));
        client->timeout = MEMBER_REPLY_SECONDS;
        client->abandon = &attempt->is_cut_off;
    }
    if (saver.members && !saves_are_left_to_job(attempt))
        follow_saves(&saver);
    for (size_t rank = 1; saver.members && rank < saver.member_count; rank++)
        client_release(&saver.members[rank]);
    free(saver.members);
    local_attempt_unfollow(attempt);
    return NULL;
}

void saves_tend(struct local_attempt *attempt)
{
    HOLD(&attempt->agent->lock);
    if (!attempt->has_saver && attempt->state.assignment.rank == 0)
        attempt->has_saver = local_attempt_follow(attempt, run);
}
