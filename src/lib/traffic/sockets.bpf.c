/*
 * Runs in the kernel, on one job's cgroup. Counts the payload of its packets by program, and drops
 * those beyond its allowance. Dropping changes no socket, so nothing of it outlasts the agent.
 */
#include <stdbool.h>

#include <linux/bpf.h>
#include <linux/in.h>

#define typeof __typeof__ /* which libbpf uses, and strict C11 lacks */
#include <bpf/bpf_helpers.h>

#include "lib/traffic/sockets_maps.h"

#define DOWN 0
#define UP 1
#define LOOPBACK_INDEX 1
#define NANOSECONDS 1000000000ULL

#define DROP 0
#define PASS 1
/* On the way out, a plain DROP would fail the sender's call with EPERM. */
#define DROP_AS_CONGESTION 2

/* How far a job may run ahead. It exceeds TCP's least timeout, which would else waste the rate. */
#define BURST_NANOSECONDS (NANOSECONDS * 3 / 10)
/* Name lookups and Slurm's messages still pass while bulk data is dropped. */
#define SMALL_PAYLOAD 1000
#define SMALL_BURST_NANOSECONDS (NANOSECONDS * 2)
/* How far dropped packets can put it ahead. */
#define DEBT_NANOSECONDS (NANOSECONDS * 3 / 2)

struct owner {
    struct program_name program;
    bool nested; /* in a container's own network: whatever relays its packets is counted instead */
};

struct state {
    __u64 paid_until[2];
    struct program_name multipath_user;
};

struct {
    __uint(type, BPF_MAP_TYPE_SK_STORAGE);
    __uint(map_flags, BPF_F_NO_PREALLOC | BPF_F_CLONE); /* accepted sockets inherit */
    __type(key, int);
    __type(value, struct owner);
} owners SEC(".maps");

struct {
    __uint(type, BPF_MAP_TYPE_PERCPU_HASH);
    __uint(max_entries, PROGRAMS_MAX);
    __type(key, struct program_name);
    __type(value, struct program_bytes);
} counts SEC(".maps");

struct {
    __uint(type, BPF_MAP_TYPE_ARRAY);
    __uint(max_entries, 1);
    __type(key, __u32);
    __type(value, struct socket_rules);
} rules SEC(".maps");

struct {
    __uint(type, BPF_MAP_TYPE_ARRAY);
    __uint(max_entries, 1);
    __type(key, __u32);
    __type(value, struct state);
} states SEC(".maps");

static __always_inline void *only_entry(void *map)
{
    __u32 first = 0;
    return bpf_map_lookup_elem(map, &first);
}

/* Packets are handled outside their process, so its name is taken here. */
SEC("cgroup/sock_create")
int name_socket(struct bpf_sock *socket)
{
    const struct socket_rules *rule = only_entry(&rules);
    struct state *state = only_entry(&states);
    struct owner *owner = bpf_sk_storage_get(&owners, socket, 0, BPF_SK_STORAGE_GET_F_CREATE);
    if (!rule || !state || !owner)
        return PASS;
    bpf_get_current_comm(&owner->program, sizeof owner->program);
    owner->nested = rule->network && rule->network != bpf_get_netns_cookie(socket);
    if (socket->protocol == IPPROTO_MPTCP)
        state->multipath_user = owner->program;
    return PASS;
}

/* The kernel opens MPTCP's subflows itself, unseen by name_socket(). */
static __always_inline const struct owner *owner_of(struct __sk_buff *packet,
                                                    const struct state *state)
{
    struct bpf_sock *socket = packet->sk;
    if (!socket || !(socket = bpf_sk_fullsock(socket)))
        return 0;
    struct owner subflow = {.program = state->multipath_user};
    return bpf_sk_storage_get(&owners, socket, &subflow, BPF_SK_STORAGE_GET_F_CREATE);
}

/* Here a packet may stand for dozens on the wire, so its headers would say little. */
static __always_inline __u32 payload_of(struct __sk_buff *packet, bool *is_tcp)
{
    __u8 start[10] = {0};
    __u8 tcp_words = 0;
    bpf_skb_load_bytes(packet, 0, start, sizeof start);
    bool is_v4 = start[0] >> 4 == 4;
    __u32 headers = is_v4 ? (start[0] & 0xf) * 4 : 40;
    *is_tcp = (is_v4 ? start[9] : start[6]) == IPPROTO_TCP;
    if (*is_tcp && bpf_skb_load_bytes(packet, headers + 12, &tcp_words, 1) == 0)
        headers += (tcp_words >> 4) * 4;
    else
        headers += 8;
    return packet->len > headers ? packet->len - headers : 0;
}

static __always_inline bool is_allowed(__u64 *paid_until, __u64 bytes_per_second, __u32 payload,
                                       bool pays_if_dropped)
{
    if (!bytes_per_second)
        return true;
    __u64 now = bpf_ktime_get_ns();
    if (*paid_until < now)
        *paid_until = now;
    __u64 ahead = *paid_until - now;
    bool allowed = ahead <= (payload > SMALL_PAYLOAD ? BURST_NANOSECONDS : SMALL_BURST_NANOSECONDS);
    if (allowed || (pays_if_dropped && ahead <= DEBT_NANOSECONDS))
        __sync_fetch_and_add(paid_until, payload * NANOSECONDS / bytes_per_second);
    return allowed;
}

static __always_inline void count(const struct owner *owner, int direction, __u32 payload)
{
    struct program_name unnamed = {0};
    struct program_name name = owner ? owner->program : unnamed;
    struct program_bytes *bytes = bpf_map_lookup_elem(&counts, &name);
    if (!bytes) {
        struct program_bytes none = {0};
        bpf_map_update_elem(&counts, &name, &none, BPF_NOEXIST);
        bytes = bpf_map_lookup_elem(&counts, &name);
    }
    if (!bytes)
        bytes = bpf_map_lookup_elem(&counts, &unnamed);
    if (bytes)
        __sync_fetch_and_add(&bytes->moved[direction], payload); /* an interrupt may cut in */
}

static __always_inline bool passes(struct __sk_buff *packet, int direction)
{
    const struct socket_rules *rule = only_entry(&rules);
    struct state *state = only_entry(&states);
    bool is_tcp;
    __u32 payload = payload_of(packet, &is_tcp);
    if (!rule || !state || !payload)
        return true;
    const struct owner *owner = owner_of(packet, state);
    if (owner && owner->nested)
        return true;
    /*
     * What is dropped on its way in has crossed the link already. TCP pays for that, or BBR, which
     * minds loss little, would send half as much again. Other senders might never get out of debt.
     */
    bool allowed = is_allowed(&state->paid_until[direction], rule->bytes_per_second[direction],
                              payload, is_tcp && direction == DOWN);
    if (allowed || direction == DOWN)
        count(owner, direction, payload);
    return allowed;
}

SEC("cgroup_skb/ingress")
int meter_down(struct __sk_buff *packet)
{
    return packet->ingress_ifindex == LOOPBACK_INDEX || passes(packet, DOWN) ? PASS : DROP;
}

SEC("cgroup_skb/egress")
int meter_up(struct __sk_buff *packet)
{
    return packet->ifindex == LOOPBACK_INDEX || passes(packet, UP) ? PASS : DROP_AS_CONGESTION;
}
