#include "lib/traffic/queue_probe.h"

#include <math.h>
#include <netinet/tcp.h>

#include "lib/base/cleanup.h"
#include "lib/base/clock.h"
#include "lib/net/address.h"

#define HANDSHAKE_SECONDS 3
#define LATE_SECONDS 0.015
#define LATE_SAMPLES 3     /* Wi-Fi delays single packets all the time */
#define PERIOD_SECONDS 300 /* so that a longer route becomes the new normal */
#define STALE_SECONDS 5

double handshake_seconds(const char *host, int port)
{
    union address address;
    struct error ignored;
    if (address_find(&address, host, port, &ignored) < 0)
        return -1;
    AUTO_CLOSE int fd = socket(address.any.sa_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
    struct timeval patience = {.tv_sec = HANDSHAKE_SECONDS};
    struct linger no_time_wait = {.l_onoff = 1};
    struct tcp_info info;
    socklen_t size = sizeof info;
    double start = clock_seconds();
    bool shaken = setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience) == 0 &&
                  setsockopt(fd, SOL_SOCKET, SO_LINGER, &no_time_wait, sizeof no_time_wait) == 0 &&
                  connect(fd, &address.any, sizeof address) == 0 &&
                  getsockopt(fd, IPPROTO_TCP, TCP_INFO, &info, &size) == 0;
    if (!shaken)
        return -1;
    return info.tcpi_total_retrans ? clock_seconds() - start : info.tcpi_rtt / 1e6;
}

void queue_probe_add(struct queue_probe *probe, double round_trip, double now)
{
    if (now >= probe->period_end) {
        probe->best[1] = probe->period_end > 0 ? probe->best[0] : round_trip;
        probe->best[0] = round_trip;
        probe->period_end = now + PERIOD_SECONDS;
    }
    probe->best[0] = fmin(probe->best[0], round_trip);
    bool late = round_trip > fmin(probe->best[0], probe->best[1]) + LATE_SECONDS;
    probe->late_in_a_row = late ? probe->late_in_a_row + 1 : 0;
    probe->sampled_at = now;
}

bool queue_probe_sees_queue(const struct queue_probe *probe, double now)
{
    return probe->late_in_a_row >= LATE_SAMPLES && now - probe->sampled_at < STALE_SECONDS;
}
