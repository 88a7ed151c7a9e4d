#include "agent/work/disk_watch.h"

#include <assert.h>
#include <sys/param.h>

#include "agent/work/disk_stop.h"
#include "lib/base/clock.h"
#include "lib/stage/cache.h"

#define FASTEST_BYTES_A_SECOND 5e9
#define LEAST_PAUSE_SECONDS 0.05
#define MOST_PAUSE_SECONDS 0.5
#define INQUIRY_PAUSE_SECONDS 2
#define INQUIRY_SHARE 20    /* of the time, at most, goes into looking at files */
#define CLEARING_SECONDS 30 /* after StopTimeout, for a stopped job's files to go */
#define AFTERMATH_SECONDS 5 /* in which a failure may still be the work of a full disk */
#define SETTLE_SECONDS 1    /* that the reserve must be in use before all jobs are stopped */
#define RETRY_SECONDS 0.25
#define FAR_MORE 2

/* The agent's lock guards it. */
static struct {
    int64_t inquiries_asked;
    int64_t inquiries_done;
    int64_t refused_job; /* whose commit has found no room; or 0 */
    double filler_found_at;
    double reserve_used_at;
} shared;

/* The watcher's own. */
struct watch {
    struct agent *agent;
    struct disk_space space; /* with the cache counted as free */
    int64_t peaks[2];        /* of the free space, in this half of RECENT_SECONDS and the last */
    double half_ends_at;
    double inquiry_due_at;
    double reserve_used_since; /* or 0 */
};

/* The jobs that have files here. */
struct survey {
    struct host_jobs jobs;
    struct disk_use *uses;
    size_t count;
};

static void survey_release(struct survey *survey)
{
    host_jobs_release(&survey->jobs);
    free(survey->uses);
}

static struct disk_use *find_use(const struct survey *survey, int64_t job_id)
{
    for (size_t i = 0; i < survey->count; i++)
        if (survey->uses[i].job_id == job_id)
            return &survey->uses[i];
    return NULL;
}

static void add_use(struct survey *survey, struct agent *agent, int64_t job_id,
                    const struct local_attempt *attempt)
{
    struct disk_use *uses = reallocarray(survey->uses, survey->count + 1, sizeof *uses);
    if (!uses)
        return;
    const struct host_job *job = host_jobs_find(&survey->jobs, job_id);
    struct job_files files;
    job_files_find(&files, agent, attempt, job);
    uses[survey->count] = job_files_measure(&files, job);
    uses[survey->count++].job_id = job_id;
    survey->uses = uses;
}

static bool has_scratch(struct local_attempt *attempt)
{
    HOLD(&attempt->agent->lock);
    return attempt->state.phase != LOCAL_CLEARED;
}

/* Of two attempts of one job, the list has the later first, and the earlier is about to go. */
static void survey_jobs(struct survey *survey, struct agent *agent)
{
    assert(!thread_holds(&agent->lock));
    *survey = (struct survey){0};
    host_jobs_list(&survey->jobs);
    LOCAL_ATTEMPTS_FOREACH (attempt, agent)
        if (has_scratch(attempt) && !find_use(survey, attempt->job_id))
            add_use(survey, agent, attempt->job_id, attempt);
    for (size_t i = 0; i < survey->jobs.count; i++) {
        const struct host_job *job = &survey->jobs.items[i];
        if (job->processes.count > 0 && !find_use(survey, job->id))
            add_use(survey, agent, job->id, NULL);
    }
}

json_object *disk_figures(struct agent *agent)
{
    struct disk_space space;
    AUTO(survey_release) struct survey survey;
    survey_jobs(&survey, agent);
    disk_space_read(&space, agent->config.scratch_dir);
    json_object *figures = json_object_new_object();
    json_set_integer(figures, "size", space.size);
    json_set_integer(figures, "free", space.free);
    json_set_integer(figures, "reserve", space.reserve);
    json_set_integer(figures, "cache", cache_size(agent->cache));
    json_object *jobs = json_add_array(figures, "jobs");
    for (size_t i = 0; i < survey.count; i++) {
        json_object *job = json_append(jobs, json_object_new_object());
        json_set_integer(job, "job", survey.uses[i].job_id);
        json_set_integer(job, "bytes", survey.uses[i].total);
    }
    return figures;
}

static void stop_job(struct agent *agent, const struct survey *survey, const struct disk_use *use)
{
    const struct host_job *job = host_jobs_find(&survey->jobs, use->job_id);
    LOCAL_ATTEMPTS_FOREACH (attempt, agent) {
        if (attempt->job_id == use->job_id && has_scratch(attempt)) {
            disk_stop_attempt(attempt, job, use->written);
            return;
        }
    }
    if (job)
        disk_stop_plain(agent, job, use->written);
}

/* Whether a job that has filled the disk still has files here. Call with the lock held. */
static bool is_clearing(const struct agent *agent)
{
    assert(thread_holds(&agent->lock));
    if (clock_seconds() - shared.filler_found_at > agent->config.stop_timeout + CLEARING_SECONDS)
        return false;
    for (const struct local_attempt *attempt = agent->attempts; attempt; attempt = attempt->next)
        if (attempt->filling.written > 0 && attempt->state.phase != LOCAL_CLEARED)
            return true;
    return disk_is_stopping_plain();
}

static size_t count_fillers(struct agent *agent)
{
    HOLD(&agent->lock);
    size_t count = disk_is_stopping_plain();
    for (const struct local_attempt *attempt = agent->attempts; attempt; attempt = attempt->next)
        count += attempt->filling.written > 0;
    return count;
}

static const struct disk_use *find_cause(const struct watch *watch, const struct survey *survey,
                                         int64_t refused_job)
{
    const struct disk_space *space = &watch->space;
    int64_t lost = MAX(watch->peaks[0], watch->peaks[1]) - space->free;
    const struct disk_use *cause =
        disk_use_find_filler(survey->uses, survey->count, lost, space->margin);
    if (disk_space_for_jobs(space) < 0)
        return cause;
    const struct disk_use *refused = find_use(survey, refused_job);
    return cause && refused && cause->written > FAR_MORE * refused->total ? cause : NULL;
}

static void inquire(struct watch *watch, int64_t refused_job)
{
    struct agent *agent = watch->agent;
    double began_at = clock_seconds();
    AUTO(survey_release) struct survey survey;
    survey_jobs(&survey, agent);
    const struct disk_use *cause = find_cause(watch, &survey, refused_job);
    double now = clock_seconds();
    watch->inquiry_due_at = now + MAX(INQUIRY_PAUSE_SECONDS, INQUIRY_SHARE * (now - began_at));
    if (!cause)
        return;
    size_t before = count_fillers(agent);
    stop_job(agent, &survey, cause);
    bool is_new = count_fillers(agent) > before;
    HOLD(&agent->lock);
    if (is_new)
        shared.filler_found_at = now;
}

static void read_space(struct watch *watch)
{
    struct agent *agent = watch->agent;
    struct disk_space *space = &watch->space;
    double now = clock_seconds();
    cache_give_way(agent->cache);
    bool was_ample = disk_space_for_jobs(space) >= 0;
    if (disk_space_read(space, agent->config.scratch_dir) < 0)
        return;
    space->free += cache_size(agent->cache);
    if (now >= watch->half_ends_at) {
        watch->peaks[1] = watch->peaks[0];
        watch->peaks[0] = 0;
        watch->half_ends_at = now + RECENT_SECONDS / 2.0;
    }
    watch->peaks[0] = MAX(watch->peaks[0], space->free);
    bool has_reached_reserve = space->free < space->reserve && watch->reserve_used_since == 0;
    if (has_reached_reserve)
        watch->reserve_used_since = now;
    if (space->free >= space->reserve)
        watch->reserve_used_since = 0;
    if (was_ample || has_reached_reserve)
        watch->inquiry_due_at = 0;
}

/* True if all jobs must go. */
static bool enforce_reserve(const struct watch *watch)
{
    struct agent *agent = watch->agent;
    if (watch->reserve_used_since == 0)
        return false;
    HOLD(&agent->lock);
    shared.reserve_used_at = clock_seconds();
    for (struct local_attempt *attempt = agent->attempts; attempt; attempt = attempt->next)
        if (attempt->filling.written > 0)
            attempt->filling.has_no_grace = true;
    return !is_clearing(agent) && clock_seconds() - watch->reserve_used_since >= SETTLE_SECONDS;
}

/* Returns how many inquiries that others have asked for are now answered. */
static int64_t look(struct watch *watch)
{
    struct agent *agent = watch->agent;
    int64_t asked;
    int64_t refused_job;
    bool is_asked;
    {
        HOLD(&agent->lock);
        asked = shared.inquiries_asked;
        is_asked = asked > shared.inquiries_done && !is_clearing(agent);
        refused_job = shared.refused_job;
        shared.refused_job = 0;
    }
    read_space(watch);
    bool is_short = disk_space_for_jobs(&watch->space) < 0;
    agent_set_condition(agent, CONDITION_DISK_SHORT, is_short ? SCRATCH_FULL_REASON : NULL);
    if (is_asked || (is_short && clock_seconds() >= watch->inquiry_due_at))
        inquire(watch, refused_job);
    bool must_clear = enforce_reserve(watch);
    agent_set_condition(agent, CONDITION_DISK_FULL, must_clear ? SCRATCH_FULL_REASON : NULL);
    if (!is_short)
        scratch_keep_spare(agent->config.scratch_dir);
    return asked;
}

/* No job can cross the margin before the next look, unless that is already as soon as may be. */
static double seconds_to_next_look(const struct watch *watch)
{
    if (*watch->agent->conditions[CONDITION_DISK_FULL])
        return MOST_PAUSE_SECONDS;
    double seconds = (double)disk_space_for_jobs(&watch->space) / FASTEST_BYTES_A_SECOND;
    seconds = MIN(seconds, MOST_PAUSE_SECONDS);
    return MAX(seconds, LEAST_PAUSE_SECONDS);
}

void *disk_watch_run(void *argument)
{
    struct agent *agent = argument;
    for (struct watch watch = {.agent = agent};;) {
        int64_t answered = look(&watch);
        HOLD(&agent->lock);
        if (answered > shared.inquiries_done)
            pthread_cond_broadcast(&agent->changed);
        shared.inquiries_done = answered;
        double deadline = clock_seconds() + seconds_to_next_look(&watch);
        while (shared.inquiries_asked == answered &&
               thread_wait_until(&agent->changed, &agent->lock, deadline))
            ;
    }
    return NULL;
}

/* Has the disk looked at now, and says whether another job has filled it. */
static bool is_anothers_doing(struct local_attempt *attempt, bool is_for_commit)
{
    struct agent *agent = attempt->agent;
    HOLD(&agent->lock);
    int64_t inquiry = ++shared.inquiries_asked;
    if (is_for_commit)
        shared.refused_job = attempt->job_id;
    pthread_cond_broadcast(&agent->changed);
    while (shared.inquiries_done < inquiry)
        pthread_cond_wait(&agent->changed, &agent->lock);
    bool was_just_now =
        shared.filler_found_at && clock_seconds() - shared.filler_found_at < AFTERMATH_SECONDS;
    return attempt->filling.written == 0 && (is_clearing(agent) || was_just_now);
}

bool disk_room_is_coming(struct local_attempt *attempt, bool is_for_commit)
{
    if (!is_anothers_doing(attempt, is_for_commit))
        return false;
    clock_sleep(RETRY_SECONDS);
    return true;
}

static bool has_reserve_just_been_used(struct agent *agent)
{
    if (disk_reserve_is_used(agent))
        return true;
    HOLD(&agent->lock);
    return shared.reserve_used_at && clock_seconds() - shared.reserve_used_at < AFTERMATH_SECONDS;
}

/* One that is itself the cause has been interrupted by the inquiry, which is what then counts. */
void disk_excuse_failure(struct local_attempt *attempt)
{
    if (has_reserve_just_been_used(attempt->agent) &&
        (is_anothers_doing(attempt, false) || disk_reserve_is_used(attempt->agent)))
        local_attempt_interrupt(attempt, SCRATCH_FULL_REASON, false);
}
