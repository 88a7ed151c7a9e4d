#include "agent/owner/desk.h"

#include <sys/param.h>

#include "agent/host/idle_lock.h"
#include "agent/host/seat.h"
#include "agent/owner/notify.h"
#include "agent/owner/running.h"
#include "agent/owner/week.h"
#include "lib/base/clock.h"
#include "lib/base/log.h"

#define LOOK_SECONDS 1
#define GAP_SECONDS_MAX 10 /* a longer time between two looks was a suspend */
/* Over the gaps between an array's tasks: logind would suspend in one, and KDE restart its timers.
 */
#define STAY_AWAKE_SECONDS 30
#define SAVE_SECONDS 300
#define SAVE_SECONDS_AT_REST 10

static pthread_mutex_t week_lock = PTHREAD_MUTEX_INITIALIZER;
static json_object *week;

struct desk {
    struct agent *agent;
    struct idle_lock idle_lock;
    struct seat seat;
    struct notified notified;
    double awake_until;
    double looked_at;
    bool was_lent_to_jobs;
    bool is_week_saved;
    double saved_at;
    struct error last_error;
};

static bool is_with_owner(struct agent *agent)
{
    HOLD(&agent->lock);
    return agent_is_with_owner(agent);
}

/* Returns a copy of the record if it is time to save it. */
static json_object *add_to_week(struct desk *desk, const struct host_jobs *jobs, bool is_lent)
{
    double now = clock_seconds();
    bool is_taken_back = desk->was_lent_to_jobs && !is_lent;
    HOLD(&week_lock);
    if (jobs->count > 0)
        week_add_work(week, jobs, MIN(now - desk->looked_at, GAP_SECONDS_MAX), time(NULL));
    if (is_taken_back)
        week_add_taking_back(week, time(NULL));
    desk->is_week_saved &= jobs->count == 0 && !is_taken_back;
    desk->was_lent_to_jobs = is_lent && jobs->count > 0;
    desk->looked_at = now;
    double interval = jobs->count > 0 ? SAVE_SECONDS : SAVE_SECONDS_AT_REST;
    if (desk->is_week_saved || (desk->saved_at > 0 && now - desk->saved_at < interval))
        return NULL;
    desk->is_week_saved = true;
    desk->saved_at = now;
    return json_copy(week);
}

static void look(struct desk *desk)
{
    AUTO(host_jobs_release) struct host_jobs jobs;
    bool has_jobs = running_jobs_list(&jobs, desk->agent);
    bool is_lent = !is_with_owner(desk->agent);
    if (has_jobs)
        desk->awake_until = clock_seconds() + STAY_AWAKE_SECONDS;
    else if (!is_lent)
        desk->awake_until = 0;
    bool stays_awake = clock_seconds() < desk->awake_until;

    /* Someone who has just logged in has been told of nothing. */
    if (seat_follow(&desk->seat, stays_awake))
        desk->notified = (struct notified){0};
    char title[DESK_TITLE_SIZE];
    if (is_lent && seat_is_listening(&desk->seat) &&
        notify_is_due(&desk->notified, &jobs, time(NULL), title))
        seat_notify(&desk->seat, title);
    idle_lock_follow(&desk->idle_lock, stays_awake);

    struct error error;
    AUTO_JSON json_object *record = add_to_week(desk, &jobs, is_lent);
    if (record && week_save(record, desk->agent->config.scratch_dir, &error) < 0)
        log_changed(&desk->last_error, &error);
}

static void *run(void *desk)
{
    for (;; clock_sleep(LOOK_SECONDS))
        look(desk);
    return NULL;
}

bool desk_start(struct agent *agent)
{
    static struct desk desk = {.idle_lock.fd = -1, .seat.socket = -1, .is_week_saved = true};
    desk.agent = agent;
    desk.looked_at = clock_seconds();
    week = week_load(agent->config.scratch_dir);
    return thread_start(run, &desk);
}

json_object *desk_week_totals(void)
{
    HOLD(&week_lock);
    return week_totals(week, time(NULL));
}
