#include "agent/work/saves.h"

#include <errno.h>
#include <sys/param.h>

#include "agent/work/commit.h"
#include "agent/work/site.h"
#include "agent/work/tell.h"
#include "lib/base/clock.h"
#include "lib/base/fields.h"
#include "lib/base/text.h"
#include "lib/process/processes.h"

#define LEAST_PACE_SECONDS 0.05
#define REST_FOR_EACH_SECOND_OF_LOOKING 20
#define MOST_REST_SECONDS 30
#define MEMBER_REPLY_SECONDS 5
#define LAUNCHER_NEWS_SECONDS 1
#define FAILURE_SETTLE_TIMES 3 /* until a commit that has failed is tried again */
#define STUCK_SETTLE_TIMES 60  /* until the user is told of a file that stays open */

/* What one node has to say, or all of them. */
struct sight {
    struct save_signs signs;
    bool commits_itself;
    bool is_ending;   /* its processes have had a signal to end */
    bool is_stopping; /* and some are left */
    bool was_killed;
    char open_path[REASON_SIZE];
};

static const struct field sign_fields[] = {
    FIELD(struct save_signs, stirs),
    FIELD(struct save_signs, writes),
    FIELD(struct save_signs, repeats),
    FIELD(struct save_signs, log_writes),
    FIELD(struct save_signs, is_writing),
    FIELD(struct save_signs, has_answered),
    FIELD(struct save_signs, has_answered_warning),
    {0},
};

static const struct field sight_fields[] = {
    FIELD(struct sight, commits_itself), FIELD(struct sight, is_ending),
    FIELD(struct sight, is_stopping),    FIELD(struct sight, was_killed),
    FIELD(struct sight, open_path),      {0},
};

/* A job that calls `eros checkpoint` expects that nothing else is kept, unless it names places. */
static bool is_left_to_job(struct local_attempt *attempt)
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
    AUTO_SITE struct attempt_site site = {0};
    if (is_left_to_job(attempt))
        return 0;
    if (attempt_site_open(&site, attempt, error) < 0)
        return -1;
    struct error told_later;
    HOLD(&attempt->watching);
    save_watch_begin(&attempt->watch, &site.site, clock_seconds(), &told_later);
    return 0;
}

void saves_note_signal(struct local_attempt *attempt, bool may_follow_answer)
{
    struct error no_answer_counts;
    AUTO_SITE struct attempt_site site = {0};
    if (is_left_to_job(attempt) || attempt_site_open(&site, attempt, &no_answer_counts) < 0)
        return;
    HOLD(&attempt->watching);
    save_watch_signal(&attempt->watch, &site.site, clock_seconds(), may_follow_answer,
                      &no_answer_counts);
}

static void take_state(struct sight *sight, struct local_attempt *attempt)
{
    HOLD(&attempt->agent->lock);
    const struct stop_news *stop = &attempt->stop_news;
    sight->is_ending = attempt->state.phase >= LOCAL_STOPPING || stop->is_ended_by_slurm;
    sight->was_killed = stop->was_killed;
}

static int look_here(struct sight *sight, struct local_attempt *attempt, struct error *error)
{
    *sight = (struct sight){.commits_itself = is_left_to_job(attempt)};
    if (sight->commits_itself)
        return 0;
    {
        HOLD(&attempt->agent->lock);
        sight->is_stopping = attempt->state.phase == LOCAL_STOPPING && !attempt->stop_news.is_quiet;
    }
    AUTO_SITE struct attempt_site site = {0};
    if (attempt_site_open(&site, attempt, error) < 0)
        return -1;
    HOLD(&attempt->watching);
    if (save_watch_look(&attempt->watch, &site.site, clock_seconds(), error) < 0)
        return -1;
    sight->signs = attempt->watch.signs;
    if (sight->signs.is_writing)
        TEXT_PUT(sight->open_path, "%s", attempt->watch.open_path);
    take_state(sight, attempt);
    return 0;
}

int handle_look(void *context, struct request *request, struct error *error)
{
    struct sight sight;
    AUTO_LOCAL_ATTEMPT struct local_attempt *attempt =
        local_attempt_find(context, request->arguments[0], error);
    if (!attempt)
        return -1;
    if (look_here(&sight, attempt, error) < 0) {
        error->code = EINVAL;
        return -1;
    }
    json_set(request->reply, "sight", fields_to_json(sight_fields, &sight));
    json_set(request->reply, "signs", fields_to_json(sign_fields, &sight.signs));
    return 0;
}

int handle_script_news(void *context, struct request *request, struct error *error)
{
    const json_object *news = request->json;
    AUTO_LOCAL_ATTEMPT struct local_attempt *attempt =
        local_attempt_visit(context, json_text(news, "attempt"), request->sender, error);
    if (!attempt)
        return -1;
    bool has_ended = json_child(news, "wait_status");
    {
        HOLD(&attempt->agent->lock);
        struct stop_news *stop = &attempt->stop_news;
        stop->is_ended_by_slurm |= json_flag(news, "is_slurms_end");
        if (has_ended) {
            stop->launcher = (pid_t)json_integer(news, "launcher");
            stop->wait_status = (int)json_integer(news, "wait_status");
            pthread_cond_broadcast(&attempt->agent->changed);
        }
    }
    if (!has_ended)
        saves_note_signal(attempt, json_flag(news, "is_requeue"));
    return 0;
}

/* The batch host's thread. */
struct saver {
    struct local_attempt *attempt;
    struct client *members; /* by rank */
    size_t member_count;
    struct settling settling;
    struct sight sight; /* of the last look */
    double looked_at;
    double look_seconds;
    double seen_at; /* the last look that reached every node */
    double writing_since;
    double retry_at;
    struct error told;
};

static void add_sight(struct sight *sum, const json_object *reply)
{
    struct sight sight = {0};
    fields_from_json(sight_fields, &sight, json_child(reply, "sight"));
    fields_from_json(sign_fields, &sight.signs, json_child(reply, "signs"));
    save_signs_add(&sum->signs, &sight.signs);
    sum->commits_itself |= sight.commits_itself;
    sum->is_ending |= sight.is_ending;
    sum->is_stopping |= sight.is_stopping;
    sum->was_killed |= sight.was_killed;
    if (!*sum->open_path)
        TEXT_PUT(sum->open_path, "%s", sight.open_path);
}

static int look_everywhere(struct sight *sum, struct saver *saver, struct error *error)
{
    char route[ROUTE_MAX];
    TEXT_PUT(route, "/v1/attempts/%s/looks", saver->attempt->key);
    if (look_here(sum, saver->attempt, error) < 0)
        return -1;
    AUTO_JSON json_object *nothing = json_object_new_object();
    for (size_t rank = 1; rank < saver->member_count; rank++) {
        AUTO_JSON json_object *reply = client_post(&saver->members[rank], route, nothing, error);
        if (!reply)
            return -1;
        add_sight(sum, reply);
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
    if (look_everywhere(&saver->sight, saver, &error) < 0) {
        saver->sight = (struct sight){.signs = saver->settling.seen};
        saver->sight.signs.is_writing = true;
        /* A job may remove a folder and make it anew. */
        if (began_at - saver->seen_at > saver->settling.settle_time + pace_of(saver))
            tell_of_failure(saver, &error);
    } else {
        saver->seen_at = began_at;
    }
    /* While this thread was kept from running, as in a suspend, the job may have been too. */
    double elapsed = MIN(began_at - saver->looked_at, 2 * pace_of(saver));
    settling_look(&saver->settling, &saver->sight.signs, elapsed);
    saver->looked_at = began_at;
    if (saver->seen_at == began_at)
        saver->look_seconds = clock_seconds() - began_at;
}

static void tell_of_open_file(struct saver *saver)
{
    struct error error;
    if (!*saver->sight.open_path)
        saver->writing_since = saver->looked_at;
    if (saver->looked_at - saver->writing_since < STUCK_SETTLE_TIMES * saver->settling.settle_time)
        return;
    saver->writing_since = saver->looked_at;
    error_set(&error, 0, "%s stays open for writing", saver->sight.open_path);
    tell_of_failure(saver, &error);
}

static enum save_state state_of(const struct saver *saver)
{
    const struct sight *sight = &saver->sight;
    if (sight->commits_itself || sight->was_killed)
        return SAVE_NONE;
    return settling_state(&saver->settling, sight->is_ending);
}

static bool has_stayed_still(struct saver *saver)
{
    int64_t stirs = saver->settling.seen.stirs;
    look(saver);
    return saver->sight.signs.stirs == stirs && !saver->sight.signs.is_writing;
}

static bool goes_on_to_settle(void *context)
{
    struct saver *saver = context;
    bool had_settled = state_of(saver) == SAVE_SETTLED;
    while (has_stayed_still(saver)) {
        if (had_settled || state_of(saver) == SAVE_SETTLED)
            return !saver->sight.commits_itself;
        if (state_of(saver) != SAVE_LIKELY || !local_attempt_rest(saver->attempt, pace_of(saver)))
            return false;
    }
    saver->settling.was_overtaken = true;
    return false;
}

static bool stays_still(void *context)
{
    return has_stayed_still(context);
}

static void commit_if(struct saver *saver, commit_guard_t *guard)
{
    struct error error;
    int status = commit_for_job(saver->attempt, guard, saver, &error);
    if (status > 0)
        settling_note_commit(&saver->settling);
    if (status >= 0)
        return;
    saver->retry_at = clock_seconds() + FAILURE_SETTLE_TIMES * saver->settling.settle_time;
    if (!saver->attempt->is_cut_off)
        tell_of_failure(saver, &error);
}

/* Slurm's SIGKILL, after KillWait, takes the launcher too. */
static struct stop_facts learn_of_stop(const struct saver *saver)
{
    struct local_attempt *attempt = saver->attempt;
    struct agent *agent = attempt->agent;
    const struct stop_news *stop = &attempt->stop_news;
    double deadline = clock_seconds() + LAUNCHER_NEWS_SECONDS;
    struct process launcher;
    HOLD(&agent->lock);
    while (!stop->launcher && thread_wait_until(&agent->changed, &agent->lock, deadline))
        ;
    return (struct stop_facts){
        .was_forced = saver->sight.was_killed || saver->sight.is_stopping || attempt->is_cut_off ||
                      !process_read(&launcher, stop->launcher),
        .has_finished = attempt->state.has_exited && attempt->state.order.action != ACTION_STOP,
        .wait_status = stop->wait_status};
}

static void commit_after_stop(struct saver *saver)
{
    struct local_attempt *attempt = saver->attempt;
    double deadline = clock_seconds() + attempt->agent->config.stop_timeout;
    const struct stop_facts at_best = {0};
    look(saver);
    /* Most jobs that finish have had no signal, and need wait for nothing. */
    while (saver->sight.is_stopping && settling_state(&saver->settling, true) != SAVE_NONE &&
           !attempt->is_cut_off && clock_seconds() < deadline) {
        clock_sleep(LEAST_PACE_SECONDS + saver->look_seconds);
        look(saver);
    }
    if (saver->sight.commits_itself || !settling_is_clean_stop(&saver->settling, &at_best))
        return;
    struct stop_facts stop = learn_of_stop(saver);
    if (settling_is_clean_stop(&saver->settling, &stop))
        commit_if(saver, stays_still);
}

static void follow_saves(struct saver *saver)
{
    while (local_attempt_rest(saver->attempt, pace_of(saver))) {
        look(saver);
        if (saver->sight.commits_itself)
            return;
        tell_of_open_file(saver);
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
    if (saver.members && !is_left_to_job(attempt))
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
