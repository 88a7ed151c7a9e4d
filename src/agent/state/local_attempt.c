#include "agent/state/local_attempt.h"

#include <assert.h>
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>

#include "agent/state/state_file.h"
#include "lib/base/clock.h"
#include "lib/base/file.h"
#include "lib/base/log.h"
#include "lib/base/text.h"
#include "lib/stage/blobs.h"

/* Keeps the making of an attempt's folder apart from the removal of one with the same key. */
static pthread_mutex_t listing = PTHREAD_MUTEX_INITIALIZER;

void local_attempt_path(char path[PATH_MAX], const struct local_attempt *attempt, const char *part)
{
    scratch_path(path, attempt->agent->config.scratch_dir, attempt->key, part);
}

void local_attempt_real_path(char path[PATH_MAX], const struct local_attempt *attempt,
                             const char *part)
{
    char scratch[PATH_MAX];
    scratch_path(path, agent_real_scratch(scratch, attempt->agent), attempt->key, part);
}

struct local_attempt *local_attempt_find(struct agent *agent, const char *key, struct error *error)
{
    HOLD(&agent->lock);
    for (struct local_attempt *attempt = agent->attempts; attempt; attempt = attempt->next)
        if (strcmp(attempt->key, key) == 0) {
            attempt->users++;
            return attempt;
        }
    error_set(error, ESTALE, "this attempt is over");
    return NULL;
}

struct local_attempt *local_attempt_find_for_user(struct agent *agent, const char *key,
                                                  uid_t sender, struct error *error)
{
    struct local_attempt *attempt = local_attempt_find(agent, key, error);
    if (attempt && attempt->user.uid != sender) {
        error_set(error, EACCES, "this attempt is another user's");
        local_attempt_unref(&attempt);
    }
    return attempt;
}

struct local_attempt *local_attempt_next(struct agent *agent, struct local_attempt *attempt)
{
    HOLD(&agent->lock);
    struct local_attempt *next = attempt ? attempt->next : agent->attempts;
    if (attempt)
        attempt->users--;
    if (next)
        next->users++;
    return next;
}

void local_attempt_unref(struct local_attempt **attempt)
{
    if (!*attempt)
        return;
    HOLD(&(*attempt)->agent->lock);
    (*attempt)->users--;
    *attempt = NULL;
}

static struct local_attempt *allocate(struct agent *agent, const char *key, struct error *error)
{
    struct attempt_key parsed;
    if (!attempt_key_parse(&parsed, key)) {
        error_set(error, EINVAL, "'%s' is not an attempt's key", key);
        return NULL;
    }
    struct local_attempt *attempt = calloc(1, sizeof *attempt);
    if (!attempt) {
        error_set(error, EAGAIN, "out of memory");
        return NULL;
    }
    attempt->agent = agent;
    TEXT_PUT(attempt->key, "%s", key);
    attempt->job_id = parsed.job_id;
    attempt->number = parsed.number;
    pthread_mutex_init(&attempt->committing, NULL);
    pthread_mutex_init(&attempt->posting, NULL);
    pthread_mutex_init(&attempt->watching, NULL);
    attempt->watch.settle_time = agent->config.settle_time;
    return attempt;
}

static void destroy(struct local_attempt *attempt)
{
    json_object_put(attempt->details);
    json_object_put(attempt->cache_news);
    json_object_put(attempt->record);
    save_watch_release(&attempt->watch);
    pthread_mutex_destroy(&attempt->watching);
    pthread_mutex_destroy(&attempt->committing);
    pthread_mutex_destroy(&attempt->posting);
    free(attempt);
}

static void add_to_list(struct local_attempt *attempt)
{
    const struct assignment *assignment = &attempt->state.assignment;
    identity_load(&attempt->user, (uid_t)assignment->uid, (gid_t)assignment->gid);
    attempt->is_over = attempt->state.order.action >= ACTION_RELEASE;
    HOLD(&attempt->agent->lock);
    attempt->users = 1;
    attempt->next = attempt->agent->attempts;
    attempt->agent->attempts = attempt;
}

struct local_attempt *local_attempt_open(struct agent *agent, const char *key,
                                         const struct assignment *assignment, struct error *error)
{
    assert(!thread_holds(&agent->lock));
    HOLD(&listing);
    struct local_attempt *attempt = local_attempt_find(agent, key, error);
    if (attempt || !(attempt = allocate(agent, key, error)))
        return attempt;
    local_begin(&attempt->state, assignment->member_count > 0 ? assignment : NULL, agent->boot_id);
    attempt->state.assignment = *assignment;
    attempt->is_unstored = true;
    add_to_list(attempt);
    return attempt;
}

/* After these, someone counts on the state to outlast a reboot. */
static bool must_be_stored(const struct local_event *event)
{
    return event->kind == LOCAL_EVENT_STAGED || event->kind == LOCAL_EVENT_MADE ||
           event->kind == LOCAL_EVENT_RECEIVED || event->kind == LOCAL_EVENT_ROUND;
}

static void swap_in(struct local_attempt *attempt, const struct local_state *next, unsigned effects)
{
    assert(thread_holds(&attempt->posting));
    assert(thread_holds(&attempt->agent->lock));
    struct agent *agent = attempt->agent;
    if (next->end == END_INTERRUPTED && attempt->state.end != END_INTERRUPTED)
        log_line("stopping attempt %s: %s", attempt->key, next->reason);
    local_copy(&attempt->state, next);
    attempt->is_pinned = !next->order.has_foreseen;
    attempt->is_over = next->order.action >= ACTION_RELEASE;
    attempt->is_cut_off = next->order.has_lost_member || next->order.action == ACTION_KILL ||
                          next->phase >= LOCAL_STOPPED;
    agent->news += (effects & LOCAL_REPORT) != 0;
    agent->is_sweep_due |= (effects & LOCAL_SWEEP) != 0;
    agent->direct_workers(attempt);
    if (effects & LOCAL_STORE)
        pthread_cond_broadcast(&agent->changed);
}

int local_attempt_post(struct local_attempt *attempt, const struct local_event *event,
                       struct error *error)
{
    assert(!thread_holds(&attempt->posting));
    assert(!thread_holds(&attempt->agent->lock));
    struct local_event dated = *event;
    dated.now = time(NULL);
    struct local_state next;
    HOLD(&attempt->posting);
    local_copy(&next, &attempt->state);
    unsigned effects = local_step(&next, &attempt->state, &dated);
    if (effects & LOCAL_REFUSED)
        return fail_code(error, ESTALE, "this attempt is over, or holds too many parts");
    bool is_unstored = (effects & LOCAL_STORE || attempt->is_unstored) &&
                       state_file_save(attempt, &next, error) < 0;
    if (is_unstored && must_be_stored(event))
        return -1;
    HOLD(&attempt->agent->lock);
    attempt->is_unstored = is_unstored;
    swap_in(attempt, &next, effects);
    return 0;
}

void local_attempt_post_kind(struct local_attempt *attempt, enum local_event_kind kind)
{
    struct error stored_later;
    local_attempt_post(attempt, &(struct local_event){.kind = kind}, &stored_later);
}

void local_attempt_interrupt(struct local_attempt *attempt, const char *reason,
                             bool is_launch_failure)
{
    struct error stored_later;
    local_attempt_notice_exit(attempt);
    local_attempt_post(attempt,
                       &(struct local_event){.kind = LOCAL_EVENT_INTERRUPT,
                                             .text = reason,
                                             .is_launch_failure = is_launch_failure},
                       &stored_later);
}

static bool has_exit_mark(const struct local_attempt *attempt, int64_t *wait_status)
{
    char path[PATH_MAX];
    char text[16] = "";
    struct error absent;
    local_attempt_path(path, attempt, SCRATCH_EXITED);
    AUTO_CLOSE int fd = identity_open(&attempt->user, path, O_RDONLY, 0, &absent);
    *wait_status = NO_STATUS;
    if (fd >= 0 && read(fd, text, sizeof text - 1) > 0 && strchr(text, '\n'))
        *wait_status = strtol(text, NULL, 10) & 0xffff;
    return fd >= 0;
}

void local_attempt_notice_exit(struct local_attempt *attempt)
{
    struct local_event event = {.kind = LOCAL_EVENT_EXITED};
    {
        HOLD(&attempt->agent->lock);
        if (attempt->state.phase != LOCAL_STAGED || !attempt->state.assignment.batch_step_pid)
            return;
    }
    struct error stored_later;
    if (has_exit_mark(attempt, &event.wait_status))
        local_attempt_post(attempt, &event, &stored_later);
}

json_object *local_attempt_details(struct local_attempt *attempt)
{
    HOLD(&attempt->agent->lock);
    return attempt->details ? json_copy(attempt->details) : NULL;
}

json_object *local_attempt_record(struct local_attempt *attempt, struct error *error)
{
    assert(!thread_holds(&attempt->agent->lock));
    char digest[DIGEST_SIZE];
    {
        HOLD(&attempt->agent->lock);
        if (attempt->record)
            return json_copy(attempt->record);
        TEXT_PUT(digest, "%s", json_text(attempt->details, "record"));
    }
    if (!*digest) {
        error_set(error, EAGAIN, "erosd has not named the job's record yet");
        return NULL;
    }
    json_object *record = blobs_load_json(attempt->agent->store, digest, error);
    HOLD(&attempt->agent->lock);
    if (record && !attempt->record)
        attempt->record = json_copy(record);
    return record;
}

bool local_attempt_is_on_batch_host(struct local_attempt *attempt)
{
    HOLD(&attempt->agent->lock);
    return attempt->state.assignment.rank == 0;
}

void local_attempt_own_manifest(char manifest[DIGEST_SIZE], struct local_attempt *attempt,
                                enum part_kind kind)
{
    HOLD(&attempt->agent->lock);
    *manifest = '\0';
    for (int i = 0; i < attempt->state.copy_count && !*manifest; i++) {
        const struct copy *copy = &attempt->state.copies[i];
        if (copy->is_own && copy->part.kind == kind)
            text_put(manifest, DIGEST_SIZE, "%s", copy->part.manifest);
    }
}

bool local_attempt_follow(struct local_attempt *attempt, void *(*run)(void *attempt))
{
    assert(thread_holds(&attempt->agent->lock));
    const struct local_state *state = &attempt->state;
    if (state->phase != LOCAL_STAGED || !state->started || !thread_start(run, attempt))
        return false;
    attempt->users++;
    attempt->stop_news.followers++;
    return true;
}

void local_attempt_unfollow(struct local_attempt *attempt)
{
    HOLD(&attempt->agent->lock);
    attempt->stop_news.followers--;
    attempt->users--;
    pthread_cond_broadcast(&attempt->agent->changed);
}

bool local_attempt_sleep(struct local_attempt *attempt, double seconds)
{
    assert(!thread_holds(&attempt->posting));
    assert(!thread_holds(&attempt->agent->lock));
    double deadline = clock_seconds() + seconds;
    HOLD(&attempt->agent->lock);
    while (!attempt->stop_news.is_quiet &&
           thread_wait_until(&attempt->agent->changed, &attempt->agent->lock, deadline))
        ;
    return !attempt->stop_news.is_quiet;
}

static void recover(struct agent *agent, const char *key)
{
    struct error error;
    AUTO_LOCAL_ATTEMPT struct local_attempt *attempt = allocate(agent, key, &error);
    if (!attempt)
        return;
    if (state_file_load(attempt, &error) < 0) {
        if (error.code == ENOENT) {
            state_file_remove(attempt);
        } else {
            log_line("%s; it is left as it is, and so is " SCRATCH_HELD "/", error.text);
            agent->has_unread_state = true;
        }
        destroy(attempt);
        attempt = NULL;
        return;
    }
    add_to_list(attempt);
    local_attempt_post(attempt,
                       &(struct local_event){.kind = LOCAL_EVENT_RECOVERED, .text = agent->boot_id},
                       &error);
}

void local_attempts_recover(struct agent *agent)
{
    DIR *folder = opendir(agent->config.scratch_dir);
    if (!folder)
        return;
    for (const struct dirent *entry; (entry = readdir(folder));)
        recover(agent, entry->d_name);
    closedir(folder);
}

static struct local_attempt *take_done(struct agent *agent)
{
    HOLD(&agent->lock);
    for (struct local_attempt **link = &agent->attempts, *attempt; (attempt = *link);
         link = &attempt->next)
        if (local_is_done(&attempt->state) && attempt->is_vacated && attempt->users == 0) {
            *link = attempt->next;
            agent->news++;
            agent->is_sweep_due = true;
            pthread_cond_broadcast(&agent->changed);
            return attempt;
        }
    return NULL;
}

void local_attempts_forget_done(struct agent *agent)
{
    assert(!thread_holds(&agent->lock));
    HOLD(&listing);
    for (struct local_attempt *attempt; (attempt = take_done(agent)); destroy(attempt)) {
        agent->dismiss(attempt);
        state_file_remove(attempt);
    }
}

bool local_attempts_are_before(const struct agent *agent, enum local_phase phase)
{
    assert(thread_holds(&agent->lock));
    for (const struct local_attempt *attempt = agent->attempts; attempt; attempt = attempt->next)
        if (attempt->state.phase < phase)
            return true;
    return false;
}
