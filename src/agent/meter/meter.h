/*
 * What the parts of traffic.h share. `admitting` and `storing` are taken with no other lock held,
 * and `lock` comes last, also after the agent's.
 */
#ifndef EROS_AGENT_METER_METER_H
#define EROS_AGENT_METER_METER_H

#include "agent/meter/traffic.h"
#include "lib/traffic/pacer.h"
#include "lib/traffic/queue_probe.h"
#include "lib/traffic/records.h"
#include "lib/traffic/sockets.h"
#include "lib/traffic/throttle.h"

struct account;

/* What a client's bytes are charged to. */
struct byte_counter {
    struct account *account;
    enum transfer_kind kind;
    int64_t bytes[DIRECTION_COUNT]; /* since the last round */
};

/* One attempt's traffic. Only meter_run() frees it, once the attempt has gone. */
struct account {
    /* Fixed at creation. */
    struct meter *meter;
    char key[ATTEMPT_KEY_MAX];
    int64_t job_id;
    int64_t uid;

    struct account *next; /* others only ever add to the front */
    const struct local_attempt *attempt;
    atomic_bool over; /* the job's id may be another attempt's by now */
    struct byte_counter counters[TRANSFER_COUNT];
    struct share shares[DIRECTION_COUNT];
    struct pacer pacers[DIRECTION_COUNT][FLOW_COUNT];
    struct sockets *sockets;
    char gap[REASON_SIZE]; /* why its sockets are not counted */
    char home[PATH_MAX];   /* the cgroup below which we have made its own; `admitting` guards it */
};

struct meter {
    struct agent *agent;
    pthread_mutex_t admitting; /* held over the slow work on cgroups, so that transfers go on */
    struct error last_complaint;

    pthread_mutex_t storing; /* guards the next two and their file; see post.c */
    json_object *unsent;     /* the batches that erosd has not confirmed, oldest first */
    bool has_file;

    pthread_mutex_t lock; /* guards the rest, and the accounts */
    pthread_cond_t changed;
    struct account *accounts;
    struct interfaces interfaces;
    double sampled_at;
    double limits[DIRECTION_COUNT];
    struct pacer pacers[DIRECTION_COUNT]; /* hold the limit against many short transfers too */
    struct throttle throttles[DIRECTION_COUNT];
    struct queue_probe probe;
    double busy_at; /* when jobs last moved enough to be worth a probe */
    struct records records;
    bool has_news; /* that should not wait for the next regular batch */
};

/* The attempt's account, made if need be. NULL without memory. */
struct account *meter_open(struct local_attempt *attempt);
/* Hands its allowance to the kernel. Call with the lock held. */
void meter_allow_sockets(const struct account *account);
/* Moves its counters into the records. Call with the lock held. */
void meter_collect(struct account *account);
/* Takes up the batches that an earlier run of the agent has stored. */
void meter_recover(struct meter *meter);
/* The threads. Each takes the struct meter. */
void *meter_run(void *meter);
void *meter_probe_run(void *meter);
void *meter_post_run(void *meter);

/* Brings what the jobs have started into their cgroups. Takes both locks. */
void meter_gather(struct meter *meter, struct account *only);
/* Removes empty cgroups that an earlier run of the agent left. */
void meter_sweep(void);

static inline bool can_throttle(const struct node_config *node)
{
    return node->auto_throttle || node->rate_limit.count > 0;
}

static inline enum flow flow_of(enum transfer_kind kind)
{
    return kind == TRANSFER_CHECKPOINT ? FLOW_CHECKPOINTS : FLOW_FILES;
}

#endif
