/* Sends an attempt's log as it grows, and word of an interruption. */
#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>

#include "agent/meter/traffic.h"
#include "agent/state/guest.h"
#include "lib/base/clock.h"
#include "lib/base/log.h"
#include "lib/base/text.h"

#define LOOK_SECONDS 0.25
#define PIECE_BYTES (512 << 10)

struct courier {
    struct guest *guest;
    struct client client;
    int64_t sent[STREAM_COUNT];
};

static int report_interruption(struct courier *courier, struct error *error)
{
    struct guest *guest = courier->guest;
    AUTO_JSON json_object *message = guest_message(guest);
    {
        HOLD(&guest->agent->lock);
        if (!*guest->reason || guest->reason_reported)
            return 0;
        json_set_text(message, "reason", guest->reason);
        json_set_flag(message, "launch_failure", guest->launch_failure);
    }
    if (guest_report(&courier->client, guest, "interrupt", message, error) < 0)
        return -1;
    HOLD(&guest->agent->lock);
    guest->reason_reported = true;
    pthread_cond_broadcast(&guest->agent->changed);
    return 0;
}

/* Sends one piece. Returns 1 if there was one, and 0 at the end of the file. */
static int send_log(struct courier *courier, enum stream stream, struct error *error)
{
    const struct guest *guest = courier->guest;
    char path[PATH_MAX];
    struct stat status;
    scratch_log_path(path, guest->agent->config.scratch_dir, guest->key, stream);
    AUTO_CLOSE int fd = identity_open(&guest->user, path, O_RDONLY, 0, error);
    if (fd < 0 || fstat(fd, &status) < 0 || !S_ISREG(status.st_mode))
        return 0;
    if (status.st_size <= courier->sent[stream])
        return 0;
    AUTO_FREE char *piece = malloc(PIECE_BYTES);
    ssize_t size = piece ? pread(fd, piece, PIECE_BYTES, courier->sent[stream]) : -1;
    if (size < 0)
        return fail_errno(error, "cannot read %s", path);
    char route[ROUTE_MAX];
    guest_route(route, guest, "log");
    TEXT_APPEND(route, "/%s/%" PRId64, stream_name(stream), courier->sent[stream]);
    AUTO_JSON json_object *reply =
        client_send(&courier->client, "PUT", route, piece, (size_t)size, error);
    if (!reply)
        return -1;
    courier->sent[stream] = json_integer(reply, "next");
    return size == PIECE_BYTES || courier->sent[stream] < status.st_size;
}

/* Returns 1 if more is waiting. */
static int make_round(struct courier *courier, struct error *error)
{
    struct guest *guest = courier->guest;
    bool was_quiet;
    {
        HOLD(&guest->agent->lock);
        was_quiet = guest->quiet;
    }
    int more = report_interruption(courier, error);
    for (enum stream stream = 0; more >= 0 && guest->batch_step_pid && stream < STREAM_COUNT;
         stream++)
        more |= send_log(courier, stream, error);
    HOLD(&guest->agent->lock);
    bool flushed = more == 0 && was_quiet;
    if (flushed != guest->logs_flushed)
        pthread_cond_broadcast(&guest->agent->changed);
    guest->logs_flushed = flushed;
    return more;
}

static void await_news(struct guest *guest, bool failed)
{
    double deadline = clock_seconds() + LOOK_SECONDS;
    HOLD(&guest->agent->lock);
    while (!guest->fenced &&
           (failed ||
            (guest->quiet == guest->logs_flushed && (!*guest->reason || guest->reason_reported))) &&
           thread_wait_until(&guest->agent->changed, &guest->agent->lock, deadline))
        ;
}

void *courier_run(void *guest)
{
    struct courier courier = {.guest = guest};
    courier.client = agent_client(courier.guest->agent);
    courier.client.abandon = &courier.guest->fenced;
    traffic_meter(&courier.client, guest, CARGO_LOG);
    for (struct error error, last = {0}; !courier.guest->fenced;) {
        int more = make_round(&courier, &error);
        if (more < 0) {
            error_prefix(&error, "attempt %s", courier.guest->key);
            log_changed(&last, &error);
        }
        if (more <= 0)
            await_news(guest, more < 0);
    }
    client_release(&courier.client);
    guest_leave(guest);
    return NULL;
}
