/*
 * eros-agent runs as root on every node. It tells erosd that the node is on (heartbeat.h), carries
 * the files of the attempts that erosd gives it (reporter.h, local_attempt.h), and returns the
 * machine to its owner (owner/yield.h). All that protects the owner or a job's work goes on while
 * erosd is out of reach.
 *
 * Its threads do not call each other. Each changes this struct under `lock` and broadcasts
 * `changed`, and the others wake up and see what is now due. A watcher that finds the card in use,
 * for instance, only sets a condition; the heartbeats then announce it, and the reaper stops the
 * jobs. Heartbeats need `lock` too, so nobody holds it over the network or a flush of the disk.
 */
#ifndef EROS_AGENT_STATE_AGENT_H
#define EROS_AGENT_STATE_AGENT_H

#include "lib/base/thread.h"
#include "lib/config/config.h"
#include "lib/config/lending.h"
#include "lib/gpu/inventory.h"
#include "lib/net/client.h"
#include "lib/net/protocol.h"

/* Why a node can take no work, weightiest first. */
enum condition {
    CONDITION_OFF,
    CONDITION_LEAVING,
    CONDITION_PAUSED,
    CONDITION_HOURS, /* it is outside LendHours, or they are about to end */
    CONDITION_GPU_FAULT,
    CONDITION_BUSY,   /* the owner uses the card */
    CONDITION_IN_USE, /* the owner uses the CPUs, the memory or the keyboard */
    CONDITION_DISK_FULL,
    CONDITION_TESTING, /* from this one on, running jobs go on */
    CONDITION_WRONG_VERSION,
    CONDITION_DISK_SHORT, /* only the job that has filled it is stopped */
    CONDITION_PAUSING,    /* it is paused once its jobs have ended */
    CONDITION_NONE,
};

struct cache;
struct local_attempt;
struct meter;

struct agent {
    struct config config;
    const struct node_config *node;
    char boot_id[BOOT_ID_SIZE];
    char store[PATH_MAX];
    /* The folders above this one do these for an attempt: see work/tasks.h and meter/traffic.h. */
    void (*direct_workers)(struct local_attempt *attempt);
    void (*dismiss)(const struct local_attempt *attempt);

    pthread_mutex_t lock;
    pthread_cond_t changed; /* broadcast after any change that another thread may wait for */
    char conditions[CONDITION_NONE][REASON_SIZE]; /* each one's reason; "" while it does not hold */
    enum condition announced;                     /* the last that erosd has confirmed */
    bool stops_alone; /* the machine stays on, and the agent may be back at once */
    struct gpu_inventory gpus;
    int gpu_taken_mib; /* of gpus.memory_mib, by others than jobs */
    bool gpus_known;
    bool gpu_test_due;
    struct local_attempt *attempts;
    int64_t news;           /* counts the changes that call for a report */
    int64_t news_told;      /* the count that erosd has answered */
    int64_t orders_version; /* of that answer */
    bool is_sweep_due;
    bool has_unread_state; /* so it is not known which blobs are needed; fixed at the start */
    json_object *arrivals; /* the parts that peers are sending; see work/held.h */
    struct cache *cache;
    struct meter *meter;
    struct terms terms; /* those in force; see owner/terms.h */
    bool has_own_hours; /* which are not eros.conf's */
    struct zone zone;
    int64_t paused_until; /* a time_t; 0 if it is not paused, and no pause awaits its jobs */
};

/* Sets a condition, or clears it with NULL. Running attempts are then stopped. Takes the lock. */
void agent_set_condition(struct agent *agent, enum condition condition, const char *reason);
/* The weightiest that holds. Call with the lock held. */
enum condition agent_condition(const struct agent *agent);
/* Whether it is paused, outside its hours or in its owner's use. Call with the lock held. */
bool agent_is_with_owner(const struct agent *agent);
/* Why every job must leave, plain ones too; or "". Call with the lock held. */
const char *agent_reason_to_clear(const struct agent *agent);
/* Unless the machine is going too, this is to end no plain job. Takes the lock. */
void agent_begin_to_stop(struct agent *agent);
/* Call with the lock held. */
struct lending agent_lending(const struct agent *agent);
const char *condition_presence(enum condition condition);
/* Adds the node's name and state for a local command. Call with the lock held. */
void agent_describe(const struct agent *agent, json_object *reply);

/* ScratchDir without links, for those who follow none. As it is named, if it cannot be resolved. */
const char *agent_real_scratch(char scratch[PATH_MAX], const struct agent *agent);

/* Call these two, and use the client, without the lock. */
struct client agent_client(const struct agent *agent);
/* For the agent at this address. */
struct client agent_peer_client(const struct agent *agent, const char *address);

#endif
