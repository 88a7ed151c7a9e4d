#include "lib/net/path_counters.h"

#include <linux/mptcp.h>
#include <linux/tcp.h>
#include <search.h>
#include <stddef.h>
#include <string.h>
#include <sys/param.h>

#include "lib/base/thread.h"

#define SUBFLOWS_MAX 9 /* the first, and the most that the kernel adds */
#define PATHS_MAX 16384

struct path {
    struct ends ends; /* first, as the key */
    struct path_counters counters;
};

/* A TCP connection or a subflow, as last seen. */
struct flow {
    union address local;
    union address remote;
    struct path_counters counted;
};

struct watched {
    bool is_plain;
    int flow_count;
    struct flow flows[SUBFLOWS_MAX];
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct watched **sockets; /* by descriptor */
static int socket_room;
static void *paths;
static int path_count;

static int compare_paths(const void *left, const void *right)
{
    const struct ends *first = left;
    const struct ends *second = right;
    int order = strcmp(first->remote, second->remote);
    return order ? order : strcmp(first->local, second->local);
}

static struct path *find_path(const struct ends *ends)
{
    struct path **found = tfind(ends, &paths, compare_paths);
    return found ? *found : NULL;
}

static struct path *path_of(const struct flow *flow)
{
    struct ends ends = {0};
    address_write(ends.local, &flow->local);
    address_write(ends.remote, &flow->remote);
    struct path *path = find_path(&ends);
    if (path || path_count == PATHS_MAX || !(path = malloc(sizeof *path)))
        return path;
    *path = (struct path){.ends = ends};
    if (!tsearch(path, &paths, compare_paths)) {
        free(path);
        return NULL;
    }
    path_count++;
    return path;
}

static struct path_counters path_counters_from(const struct tcp_info *info)
{
    return (struct path_counters){(int64_t)info->tcpi_bytes_acked,
                                  (int64_t)info->tcpi_bytes_received, info->tcpi_total_retrans,
                                  info->tcpi_rtt};
}

/* Returns -1 for a connection that is plain TCP, and 0 if a subflow came or went meanwhile. */
static int read_subflows(int fd, struct flow flows[SUBFLOWS_MAX])
{
    struct {
        struct mptcp_subflow_data head;
        struct mptcp_subflow_addrs items[SUBFLOWS_MAX];
    } addresses = {
        .head = {.size_subflow_data = sizeof addresses.head, .size_user = sizeof *addresses.items}};
    struct {
        struct mptcp_subflow_data head;
        struct tcp_info items[SUBFLOWS_MAX];
    } infos = {.head = {.size_subflow_data = sizeof infos.head, .size_user = sizeof *infos.items}};
    if (getsockopt(fd, SOL_MPTCP, MPTCP_TCPINFO, &infos, &(socklen_t){sizeof infos}) < 0 ||
        getsockopt(fd, SOL_MPTCP, MPTCP_SUBFLOW_ADDRS, &addresses, &(socklen_t){sizeof addresses}) <
            0)
        return -1;
    if (infos.head.num_subflows != addresses.head.num_subflows)
        return 0;
    int count = (int)MIN(infos.head.num_subflows, SUBFLOWS_MAX);
    for (int i = 0; i < count; i++) {
        /* An older kernel packs shorter records. */
        struct tcp_info info = {0};
        memcpy(&info, (char *)infos.items + (size_t)i * infos.head.size_user, infos.head.size_user);
        memcpy(&flows[i].local, &addresses.items[i].ss_local, sizeof flows[i].local);
        memcpy(&flows[i].remote, &addresses.items[i].ss_remote, sizeof flows[i].remote);
        flows[i].counted = path_counters_from(&info);
    }
    return count;
}

/* Returns 1, or 0 for a socket that is not connected over TCP. */
static int read_connection(int fd, struct flow *flow)
{
    struct tcp_info info = {0};
    if (getsockopt(fd, IPPROTO_TCP, TCP_INFO, &info, &(socklen_t){sizeof info}) < 0 ||
        getsockname(fd, &flow->local.any, &(socklen_t){sizeof flow->local}) < 0)
        return 0;
    flow->counted = path_counters_from(&info);
    return address_of_peer(&flow->remote, fd);
}

static struct path_counters counted_before(const struct watched *watched, const struct flow *flow)
{
    for (int i = 0; i < watched->flow_count; i++)
        if (memcmp(&watched->flows[i], flow, offsetof(struct flow, counted)) == 0)
            return watched->flows[i].counted;
    return (struct path_counters){0};
}

static void sample(struct watched *watched, int fd)
{
    struct flow flows[SUBFLOWS_MAX];
    memset(flows, 0, sizeof flows);
    int count = watched->is_plain ? -1 : read_subflows(fd, flows);
    if (count < 0) {
        count = read_connection(fd, flows);
        watched->is_plain = count > 0;
    }
    for (int i = 0; i < count; i++) {
        struct path *path = path_of(&flows[i]);
        struct path_counters before = counted_before(watched, &flows[i]);
        struct path_counters now = flows[i].counted;
        if (!path)
            continue;
        path->counters.bytes_sent += now.bytes_sent - before.bytes_sent;
        path->counters.bytes_received += now.bytes_received - before.bytes_received;
        path->counters.retransmissions += now.retransmissions - before.retransmissions;
        if (now.bytes_sent > before.bytes_sent)
            path->counters.round_trip_us = now.round_trip_us;
    }
    if (count > 0) {
        memcpy(watched->flows, flows, sizeof flows);
        watched->flow_count = count;
    }
}

static bool make_room(int fd)
{
    if (fd < socket_room)
        return fd >= 0;
    int room = 2 * fd + 1;
    struct watched **grown = reallocarray(sockets, (size_t)room, sizeof(struct watched *));
    if (!grown)
        return false;
    for (sockets = grown; socket_room < room; socket_room++)
        sockets[socket_room] = NULL;
    return true;
}

void path_counters_watch(int fd)
{
    HOLD(&lock);
    if (!make_room(fd) || (!sockets[fd] && !(sockets[fd] = calloc(1, sizeof **sockets))))
        return;
    if (!sockets[fd]->is_plain)
        sample(sockets[fd], fd);
}

void path_counters_forget(int fd)
{
    HOLD(&lock);
    if (fd < 0 || fd >= socket_room || !sockets[fd])
        return;
    sample(sockets[fd], fd);
    free(sockets[fd]);
    sockets[fd] = NULL;
}

void path_counters_refresh(void)
{
    HOLD(&lock);
    for (int fd = 0; fd < socket_room; fd++)
        if (sockets[fd])
            sample(sockets[fd], fd);
}

struct path_counters path_counters_of(const struct ends *ends)
{
    HOLD(&lock);
    const struct path *path = find_path(ends);
    return path ? path->counters : (struct path_counters){0};
}
