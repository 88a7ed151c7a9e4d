#include "agent/work/log.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>

#include "agent/meter/traffic.h"
#include "agent/work/tasks.h"
#include "agent/work/work_log.h"
#include "agent/work/work_tree.h"
#include "lib/base/clock.h"
#include "lib/base/log.h"
#include "lib/base/text.h"
#include "lib/stage/blobs.h"
#include "lib/stage/bundle.h"

#define LOOK_SECONDS 0.25
#define LOOK_SECONDS_MAX 1.5
#define MESSAGE_REPLY_SECONDS 2
#define PIECE_BYTES (512 << 10)
#define BEHIND_SECONDS 5 /* so often, a log that is behind is flushed and its size is reported */

struct sender {
    struct work *work;
    int64_t sent[STREAM_COUNT];
    bool is_refused;
};

static int open_log(const struct local_attempt *attempt, enum stream stream, int64_t *size)
{
    return log_file_open(attempt, stream, O_RDONLY, size);
}

int64_t log_size(struct local_attempt *attempt)
{
    AUTO_JSON json_object *details = local_attempt_details(attempt);
    AUTO_WORK_TREE struct work_tree folder;
    work_tree_open(&folder, attempt, details);
    return work_logs_total_size(attempt, &folder.tree);
}

void log_flush(const struct local_attempt *attempt)
{
    for (enum stream stream = 0; stream < STREAM_COUNT; stream++) {
        int64_t size;
        AUTO_CLOSE int fd = open_log(attempt, stream, &size);
        if (size > 0)
            fsync(fd);
    }
}

/* erosd finds the user's file by the job's record, which it may have dropped since. */
static int send_record(struct work *work, const char *digest, struct error *error)
{
    int64_t size;
    AUTO_BUNDLE struct bundle bundle = {0};
    const char *store = work->attempt->agent->store;
    AUTO_CLOSE int fd =
        blobs_check(store, digest, error) < 0 ? -1 : blobs_require(store, digest, &size, error);
    if (fd < 0 || !bundle_add(&bundle, fd, size))
        return fail_code(error, ENODATA, "this node lacks the job's record too");
    AUTO_JSON json_object *reply =
        client_send(&work->erosd, "PUT", "/v1/bundles", bundle.data, bundle.size, error);
    return reply ? 0 : -1;
}

static int send_piece(struct sender *sender, enum stream stream, int fd, struct error *error)
{
    struct work *work = sender->work;
    int64_t *sent = &sender->sent[stream];
    AUTO_FREE char *piece = malloc(PIECE_BYTES);
    ssize_t size = piece ? pread(fd, piece, PIECE_BYTES, *sent) : -1;
    if (size < 0)
        return fail_errno(error, "cannot read the log");
    char route[ROUTE_MAX];
    TEXT_PUT(route, "/v1/attempts/%s/log/%s/%" PRId64, work->attempt->key, stream_name(stream),
             *sent);
    AUTO_JSON json_object *reply =
        client_send(&work->erosd, "PUT", route, piece, (size_t)size, error);
    if (!reply)
        return -1;
    const char *lacked = json_text(reply, "lacks");
    if (*lacked && send_record(work, lacked, error) == 0)
        return 0;
    if (*lacked && error->code != ENODATA)
        return -1;
    *sent = json_integer(reply, "next");
    sender->is_refused |= json_flag(reply, "is_refused");
    return 0;
}

static void post_progress(const struct sender *sender, int64_t bytes)
{
    struct error stored_later;
    struct local_event event = {
        .kind = LOCAL_EVENT_LOG, .log_bytes = bytes, .is_refused = sender->is_refused};
    memcpy(event.log_sent, sender->sent, sizeof event.log_sent);
    local_attempt_post(sender->work->attempt, &event, &stored_later);
}

/*
 * Sends a piece of each stream that has one. Returns how many bytes still wait, or -1. At the end
 * even an empty piece goes, so that erosd can ask for all again if the user's file has vanished.
 */
static int64_t send_some(struct sender *sender, bool is_at_end, int64_t *bytes, struct error *error)
{
    struct progress *progress = &sender->work->slot->progress;
    int64_t waiting = 0;
    bool has_failed = false;
    *bytes = 0;
    for (enum stream stream = 0; stream < STREAM_COUNT; stream++) {
        int64_t size;
        AUTO_CLOSE int fd = open_log(sender->work->attempt, stream, &size);
        bool is_due = size > sender->sent[stream] || (is_at_end && size > 0);
        has_failed = has_failed || (is_due && send_piece(sender, stream, fd, error) < 0);
        waiting += MAX(size - sender->sent[stream], 0);
        *bytes += size;
    }
    progress->total = waiting ? *bytes : 0;
    progress->done = progress->total - waiting;
    return has_failed ? -1 : waiting;
}

static bool has_stopped(struct local_attempt *attempt, double wait_seconds)
{
    struct agent *agent = attempt->agent;
    double deadline = clock_seconds() + wait_seconds;
    HOLD(&agent->lock);
    while (attempt->state.phase < LOCAL_STOPPED &&
           thread_wait_until(&agent->changed, &agent->lock, deadline))
        ;
    return attempt->state.phase >= LOCAL_STOPPED;
}

/* It lasts from the staging until the log's end is home, and outlasts erosd's absences. */
int task_send_log(struct work *work, struct error *error)
{
    struct local_attempt *attempt = work->attempt;
    struct sender sender = {.work = work};
    traffic_meter(&work->erosd, attempt, TRANSFER_LOG);
    double level_at = clock_seconds();
    bool is_flushed = false;
    AUTO_WORK_TREE struct work_tree folder;
    work_tree_open(&folder, attempt, work->details);
    for (struct error last = {0}; !work->slot->abandon;) {
        bool was_stopped = has_stopped(attempt, 0);
        /* A work log that grows without a pause must not keep the log from being sent. */
        double taking_until = clock_seconds() + LOOK_SECONDS;
        while (work_logs_take(attempt, &folder.tree) &&
               (was_stopped || clock_seconds() < taking_until) && !work->slot->abandon)
            ;
        int64_t bytes;
        double began_at = clock_seconds();
        int64_t waiting = send_some(&sender, was_stopped, &bytes, error);
        if (waiting == 0 && was_stopped) {
            post_progress(&sender, bytes);
            return 0;
        }
        if (waiting == 0) {
            level_at = clock_seconds();
            /* Each piece costs erosd two flushes, so one that is slow to answer gets fewer. */
            has_stopped(attempt, MIN(LOOK_SECONDS + 2 * (level_at - began_at), LOOK_SECONDS_MAX));
        } else if (!is_flushed && (was_stopped || clock_seconds() - level_at > BEHIND_SECONDS)) {
            log_flush(attempt);
            post_progress(&sender, bytes);
            level_at = clock_seconds();
            is_flushed = was_stopped;
        }
        if (waiting < 0 && !work->slot->abandon) {
            error_prefix(error, "attempt %s", attempt->key);
            log_changed(&last, error);
            clock_sleep(LOOK_SECONDS);
        }
    }
    return 0;
}

static int forward_stream(struct sender *sender, enum stream stream, const struct entry *entry,
                          struct error *error)
{
    int64_t size;
    AUTO_CLOSE int fd =
        blobs_require(sender->work->attempt->agent->store, entry->digest, &size, error);
    while (fd >= 0 && sender->sent[stream] < size && !sender->is_refused)
        if (send_piece(sender, stream, fd, error) < 0)
            return -1;
    return fd < 0 ? -1 : 0;
}

int forward_peers_log(struct work *work, struct error *error)
{
    struct local_attempt *attempt = work->attempt;
    struct sender sender = {.work = work};
    AUTO_MANIFEST struct manifest log = {0};
    traffic_meter(&work->erosd, attempt, TRANSFER_LOG);
    int status = blobs_load_manifest(attempt->agent->store, work->task.part.manifest, &log, error);
    for (enum stream stream = 0; status == 0 && stream < STREAM_COUNT; stream++) {
        const struct entry *entry = manifest_find(&log, stream_name(stream));
        status = entry ? forward_stream(&sender, stream, entry, error) : 0;
    }
    if (status < 0 && error->code != ENODATA)
        return -1;
    return post_part(attempt, LOCAL_EVENT_DISCARD, &work->task.part, error);
}

/* The figures of a full disk change from try to try. */
static bool is_alike(const char *one, const char *other)
{
    size_t length = strcspn(one, "0123456789");
    return *other && strncmp(one, other, length) == 0;
}

void tell_user(const struct local_attempt *attempt, struct error *told, const struct error *error)
{
    if (is_alike(error->text, told->text))
        return;
    char route[ROUTE_MAX];
    struct error tried_again;
    TEXT_PUT(route, "/v1/attempts/%s/notes", attempt->key);
    AUTO_JSON json_object *note = json_object_new_object();
    json_set_text(note, "node", attempt->agent->node->name);
    json_set_text(note, "text", error->text);
    AUTO(client_release) struct client erosd = agent_client(attempt->agent);
    erosd.timeout = MESSAGE_REPLY_SECONDS;
    AUTO_JSON json_object *reply = client_post(&erosd, route, note, &tried_again);
    if (reply)
        *told = *error;
}
