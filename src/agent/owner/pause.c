#include "agent/owner/pause.h"

#include <errno.h>
#include <time.h>

#include "agent/state/local_attempt.h"
#include "lib/base/clock.h"
#include "lib/base/log.h"
#include "lib/base/text.h"
#include "lib/process/processes.h"

#define PAUSE_FILE "pause.json"
#define PAUSE_VERSION 1
#define FOR_EVER 253402300799 /* the end of the year 9999 */
#define KILL_SECONDS 5        /* after StopTimeout, for SIGKILL to take effect */

static pthread_mutex_t changing = PTHREAD_MUTEX_INITIALIZER; /* taken before the agent's lock */

static void pause_path(char path[PATH_MAX], const struct agent *agent)
{
    text_put(path, PATH_MAX, "%s/" PAUSE_FILE, agent->config.scratch_dir);
}

static void apply(struct agent *agent, int64_t until, uid_t user)
{
    char name[IDENTITY_NAME_SIZE];
    char end[64] = "";
    char reason[REASON_SIZE];
    if (until != FOR_EVER)
        strftime(end, sizeof end, " until %F %R %Z",
                 localtime_r(&(time_t){until}, &(struct tm){0}));
    TEXT_PUT(reason, "paused by %s%s", identity_name(name, user), end);
    {
        HOLD(&agent->lock);
        agent->paused_until = until;
        agent->paused_by = user;
    }
    agent_set_condition(agent, CONDITION_PAUSED, until ? reason : NULL);
}

/* Without Owners anyone on the machine may pause it, but not shorten another's pause. */
static int check_rights(const struct agent *agent, uid_t user, int64_t until, struct error *error)
{
    char name[IDENTITY_NAME_SIZE];
    const char *owners = agent->node->owners;
    if (user == 0 || text_list_has(owners, identity_name(name, user)))
        return 0;
    if (*owners)
        return fail_code(error, EACCES, "only %s's owners (%s) may do that", agent->node->name,
                         owners);
    if (until < agent->paused_until && user != agent->paused_by)
        return fail_code(error, EACCES, "only %s, who paused %s, may end that pause",
                         identity_name(name, agent->paused_by), agent->node->name);
    return 0;
}

/* `until` is 0 to resume. A full disk must not keep the owner from the card. */
static int change(struct agent *agent, int64_t until, uid_t user, struct error *error)
{
    HOLD(&changing);
    if (check_rights(agent, user, until, error) < 0)
        return -1;
    /* Making a pause longer does not make it one's own to end. */
    if (agent->paused_until && until >= agent->paused_until)
        user = agent->paused_by;
    apply(agent, until, user);
    char path[PATH_MAX];
    struct error unsaved;
    AUTO_JSON json_object *state = json_object_new_object();
    pause_path(path, agent);
    json_set_integer(state, "version", PAUSE_VERSION);
    json_set_integer(state, "until", until);
    json_set_integer(state, "uid", user);
    if (!until)
        unlink(path);
    else if (json_save(path, state, 0600, &unsaved) < 0)
        log_line("the pause will not outlast a reboot: %s", unsaved.text);
    return 0;
}

static bool hosts_processes(const struct agent *agent)
{
    return local_attempts_are_before(agent, LOCAL_STOPPED);
}

/* A job that runs here without being an attempt, or 0. Call with the lock held. */
static int64_t find_plain_job(const struct agent *agent, const struct processes *roots)
{
    for (size_t i = 0; i < roots->count; i++) {
        int64_t job_id = process_step_job(&roots->items[i]);
        const struct local_attempt *attempt = agent->attempts;
        while (attempt && (attempt->job_id != job_id || attempt->is_vacated))
            attempt = attempt->next;
        if (job_id && !attempt)
            return job_id;
    }
    return 0;
}

/* Call with the lock held. */
static void describe(json_object *reply, const struct agent *agent)
{
    enum condition condition = agent_condition(agent);
    json_set_text(reply, "node", agent->node->name);
    json_set_text(reply, "state", condition_presence(condition));
    json_set_text(reply, "detail", condition == CONDITION_NONE ? "" : agent->conditions[condition]);
}

int handle_pause(void *context, struct request *request, struct error *error)
{
    struct agent *agent = context;
    int64_t seconds = json_integer(request->json, "seconds");
    if (seconds < 0 || seconds > INT_MAX)
        return fail_code(error, EINVAL, "a pause cannot last %lld s", (long long)seconds);
    if (change(agent, seconds ? time(NULL) + seconds : FOR_EVER, request->sender, error) < 0)
        return -1;
    double deadline = clock_seconds() + agent->config.stop_timeout + KILL_SECONDS;
    AUTO(processes_release) struct processes roots;
    processes_list(&roots, 0, NULL);
    HOLD(&agent->lock);
    json_set_integer(request->reply, "plain_job", find_plain_job(agent, &roots));
    while (hosts_processes(agent) && agent->paused_until &&
           thread_wait_until(&agent->changed, &agent->lock, deadline))
        ;
    describe(request->reply, agent);
    json_set_flag(request->reply, "vacated", !hosts_processes(agent));
    return 0;
}

int handle_resume(void *context, struct request *request, struct error *error)
{
    struct agent *agent = context;
    if (change(agent, 0, request->sender, error) < 0)
        return -1;
    HOLD(&agent->lock);
    describe(request->reply, agent);
    return 0;
}

void pause_recover(struct agent *agent)
{
    char path[PATH_MAX];
    struct error absent;
    pause_path(path, agent);
    AUTO_JSON json_object *state = json_load(path, 1 << 10, &absent);
    if (json_integer(state, "until") > time(NULL))
        apply(agent, json_integer(state, "until"), (uid_t)json_integer(state, "uid"));
}

void pause_expire(struct agent *agent)
{
    HOLD(&changing);
    if (agent->paused_until && agent->paused_until <= time(NULL))
        apply(agent, 0, 0);
}
