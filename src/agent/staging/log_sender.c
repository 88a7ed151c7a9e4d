/* Sends an attempt's log as it grows, and word of an interruption. */
#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>

#include "agent/meter/traffic.h"
#include "agent/state/local_attempt.h"
#include "lib/base/clock.h"
#include "lib/base/log.h"
#include "lib/base/text.h"

#define LOOK_SECONDS 0.25
#define PIECE_BYTES (512 << 10)

struct log_sender {
    struct local_attempt *attempt;
    struct client client;
    int64_t sent[STREAM_COUNT];
};

static int report_interruption(struct log_sender *sender, struct error *error)
{
    struct local_attempt *attempt = sender->attempt;
    AUTO_JSON json_object *message = local_attempt_message(attempt);
    {
        HOLD(&attempt->agent->lock);
        if (!*attempt->reason || attempt->reason_reported)
            return 0;
        json_set_text(message, "reason", attempt->reason);
        json_set_flag(message, "launch_failure", attempt->launch_failure);
    }
    if (local_attempt_report(&sender->client, attempt, "interrupt", message, error) < 0)
        return -1;
    HOLD(&attempt->agent->lock);
    attempt->reason_reported = true;
    pthread_cond_broadcast(&attempt->agent->changed);
    return 0;
}

/* Sends one piece. Returns 1 if there was one, and 0 at the end of the file. */
static int send_log(struct log_sender *sender, enum stream stream, struct error *error)
{
    const struct local_attempt *attempt = sender->attempt;
    char path[PATH_MAX];
    struct stat status;
    scratch_log_path(path, attempt->agent->config.scratch_dir, attempt->key, stream);
    AUTO_CLOSE int fd = identity_open(&attempt->user, path, O_RDONLY, 0, error);
    if (fd < 0 || fstat(fd, &status) < 0 || !S_ISREG(status.st_mode))
        return 0;
    if (status.st_size <= sender->sent[stream])
        return 0;
    AUTO_FREE char *piece = malloc(PIECE_BYTES);
    ssize_t size = piece ? pread(fd, piece, PIECE_BYTES, sender->sent[stream]) : -1;
    if (size < 0)
        return fail_errno(error, "cannot read %s", path);
    char route[ROUTE_MAX];
    local_attempt_route(route, attempt, "log");
    TEXT_APPEND(route, "/%s/%" PRId64, stream_name(stream), sender->sent[stream]);
    AUTO_JSON json_object *reply =
        client_send(&sender->client, "PUT", route, piece, (size_t)size, error);
    if (!reply)
        return -1;
    sender->sent[stream] = json_integer(reply, "next");
    return size == PIECE_BYTES || sender->sent[stream] < status.st_size;
}

/* Returns 1 if more is waiting. */
static int make_round(struct log_sender *sender, struct error *error)
{
    struct local_attempt *attempt = sender->attempt;
    bool was_quiet;
    {
        HOLD(&attempt->agent->lock);
        was_quiet = attempt->quiet;
    }
    int more = report_interruption(sender, error);
    for (enum stream stream = 0; more >= 0 && attempt->batch_step_pid && stream < STREAM_COUNT;
         stream++)
        more |= send_log(sender, stream, error);
    HOLD(&attempt->agent->lock);
    bool flushed = more == 0 && was_quiet;
    if (flushed != attempt->logs_flushed)
        pthread_cond_broadcast(&attempt->agent->changed);
    attempt->logs_flushed = flushed;
    return more;
}

static void await_news(struct local_attempt *attempt, bool failed)
{
    double deadline = clock_seconds() + LOOK_SECONDS;
    HOLD(&attempt->agent->lock);
    while (!attempt->fenced &&
           (failed || (attempt->quiet == attempt->logs_flushed &&
                       (!*attempt->reason || attempt->reason_reported))) &&
           thread_wait_until(&attempt->agent->changed, &attempt->agent->lock, deadline))
        ;
}

void *log_sender_run(void *attempt)
{
    struct log_sender sender = {.attempt = attempt};
    sender.client = agent_client(sender.attempt->agent);
    sender.client.abandon = &sender.attempt->fenced;
    traffic_meter(&sender.client, attempt, CARGO_LOG);
    for (struct error error, last = {0}; !sender.attempt->fenced;) {
        int more = make_round(&sender, &error);
        if (more < 0) {
            error_prefix(&error, "attempt %s", sender.attempt->key);
            log_changed(&last, &error);
        }
        if (more <= 0)
            await_news(attempt, more < 0);
    }
    client_release(&sender.client);
    local_attempt_leave(attempt);
    return NULL;
}
