#include "agent/owner/pause_state.h"

#include <assert.h>
#include <errno.h>

#include "agent/owner/pause_list.h"
#include "agent/owner/rights.h"
#include "agent/owner/running.h"
#include "lib/base/clock.h"
#include "lib/base/log.h"
#include "lib/base/text.h"
#include "lib/base/units.h"
#include "lib/config/moment.h"
#include "lib/stage/identity.h"

#define PAUSE_FILE "pause.json"
#define PAUSE_FILE_MAX (1 << 14)
#define LOOK_SECONDS 1.0 /* for the end of the jobs that a pause awaits */

static pthread_mutex_t changing = PTHREAD_MUTEX_INITIALIZER; /* taken before the agent's lock */
static struct pause_list pauses;
static double looked_at;

static void pause_path(char path[PATH_MAX], const struct agent *agent)
{
    text_put(path, PATH_MAX, "%s/" PAUSE_FILE, agent->config.scratch_dir);
}

static const char *reason_for(char reason[REASON_SIZE], const struct pause *pause)
{
    char name[IDENTITY_NAME_SIZE];
    char end[MOMENT_SIZE];
    if (!pause)
        return NULL;
    text_put(reason, REASON_SIZE, "paused by %s", identity_name(name, pause->user));
    if (pause->seconds)
        text_append(reason, REASON_SIZE, " for %s", duration_text(end, pause->seconds));
    else if (pause->until != FOR_EVER)
        text_append(reason, REASON_SIZE, " until %s", moment_text(end, pause->until));
    if (pause->awaits_jobs)
        text_append(reason, REASON_SIZE, ", once the running jobs have ended");
    return reason;
}

static void apply(struct agent *agent)
{
    assert(thread_holds(&changing));
    char reason[REASON_SIZE];
    const struct pause *begun = pause_list_longest(&pauses, false);
    const struct pause *awaited = pause_list_longest(&pauses, true);
    {
        HOLD(&agent->lock);
        agent->paused_until = MAX(begun ? begun->until : 0, awaited ? awaited->until : 0);
        pthread_cond_broadcast(&agent->changed);
    }
    /* One is set before the other is cleared, so that the node is never on between them. */
    if (begun)
        agent_set_condition(agent, CONDITION_PAUSED, reason_for(reason, begun));
    agent_set_condition(agent, CONDITION_PAUSING, reason_for(reason, awaited));
    if (!begun)
        agent_set_condition(agent, CONDITION_PAUSED, NULL);
}

/* A full disk must not keep the owner from the machine. */
static void apply_and_store(struct agent *agent)
{
    apply(agent);
    char path[PATH_MAX];
    struct error unsaved;
    AUTO_JSON json_object *stored = pause_list_to_json(&pauses);
    pause_path(path, agent);
    if (pauses.count == 0)
        unlink(path);
    else if (json_save(path, stored, 0600, &unsaved) < 0)
        log_line("the pause will not outlast a reboot: %s", unsaved.text);
}

static bool has_jobs(struct agent *agent)
{
    AUTO(host_jobs_release) struct host_jobs jobs;
    return running_jobs_list(&jobs, agent);
}

static int read_pause(struct pause *pause, struct agent *agent, const struct request *request,
                      struct error *error)
{
    int64_t seconds = json_integer(request->json, "seconds");
    int64_t until = json_integer(request->json, "until");
    if (seconds < 0 || seconds > INT_MAX)
        return fail_code(error, EINVAL, "a pause cannot last %lld s", (long long)seconds);
    if (until && (seconds || until <= time(NULL) || until > FOR_EVER))
        return fail_code(error, EINVAL, "a pause needs one end, which has not passed");
    *pause = (struct pause){.user = request->sender,
                            .awaits_jobs = json_flag(request->json, "after_job") && has_jobs(agent),
                            .until = until ? until : FOR_EVER};
    if (pause->awaits_jobs)
        pause->seconds = seconds;
    else if (seconds)
        pause->until = time(NULL) + seconds;
    return 0;
}

int pause_begin(struct agent *agent, const struct request *request, struct error *error)
{
    struct asker asker;
    struct pause pause;
    if (rights_check(agent, request, &asker, error) < 0 ||
        read_pause(&pause, agent, request, error) < 0)
        return -1;
    HOLD(&changing);
    if (asker.is_job && pause_list_find(&pauses, asker.user))
        return fail_code(error, EACCES, "a job may not change a pause");
    if (asker.overrules)
        pauses.count = 0;
    if (!pause_list_put(&pauses, pause))
        return fail(error, "%d others have paused %s already", PAUSES_MAX, agent->node->name);
    apply_and_store(agent);
    return 0;
}

int pause_end(struct agent *agent, const struct request *request, struct error *error)
{
    struct asker asker;
    char name[IDENTITY_NAME_SIZE];
    if (rights_check(agent, request, &asker, error) < 0)
        return -1;
    if (asker.is_job)
        return fail_code(error, EACCES, "a job may not resume a node");
    HOLD(&changing);
    if (asker.overrules)
        pauses.count = 0;
    else if (pauses.count > 0 && !pause_list_find(&pauses, asker.user))
        return fail_code(error, EACCES, "only %s, who paused %s, may end that pause",
                         identity_name(name, pauses.items[0].user), agent->node->name);
    pause_list_remove(&pauses, asker.user);
    apply_and_store(agent);
    return 0;
}

void pause_recover(struct agent *agent)
{
    char path[PATH_MAX];
    struct error absent;
    pause_path(path, agent);
    AUTO_JSON json_object *stored = json_load(path, PAUSE_FILE_MAX, &absent);
    HOLD(&changing);
    pause_list_from_json(&pauses, stored);
    /* The attempts are not known yet, so the first look for jobs comes later. */
    if (pause_list_advance(&pauses, time(NULL), true))
        apply_and_store(agent);
    else
        apply(agent);
}

void pause_follow_clock(struct agent *agent)
{
    HOLD(&changing);
    bool must_look =
        pause_list_longest(&pauses, true) && clock_seconds() - looked_at >= LOOK_SECONDS;
    if (must_look)
        looked_at = clock_seconds();
    if (pause_list_advance(&pauses, time(NULL), !must_look || has_jobs(agent)))
        apply_and_store(agent);
}
