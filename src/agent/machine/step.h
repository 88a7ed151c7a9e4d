/*
 * An attempt's state machine on one node. local_step() takes a state and an event, and gives the
 * next state and its effects. It has no lock, clock or file, so a test can drive it together with
 * erosd's.
 *
 * The state is stored before anyone acts on it, so it outlasts a reboot with the parts that it
 * lists. A part is dropped only when erosd wishes that, when its files are damaged, or when two
 * later commits of its node have overtaken it before erosd has heard of it.
 */
#ifndef EROS_AGENT_MACHINE_STEP_H
#define EROS_AGENT_MACHINE_STEP_H

#include "lib/config/scratch.h"
#include "lib/net/order.h"

#define COPIES_MAX 64

/* Why its processes had to end. The numbers are stored. */
enum local_end {
    END_NONE = 0,
    END_FINISHED = 1,    /* the script ended by itself */
    END_INTERRUPTED = 2, /* by this node, which erosd must hear */
    END_ORDERED = 3,
};

/* A part that this node holds. */
struct copy {
    struct part part;
    int64_t wish;
    bool is_own;     /* it was made here */
    bool is_at_peer; /* and the peer has it too */
};

/* Whether the part's files are in its attempt's scratch, and not in the store. */
bool copy_is_in_scratch(const struct copy *copy);

struct local_state {
    struct assignment assignment;
    struct order order;
    char boot_id[BOOT_ID_SIZE];
    int64_t phase;
    int64_t staging; /* which it has staged, as in struct order */
    int64_t started; /* when the script was let run */
    int64_t end;
    char reason[REASON_SIZE];
    bool is_launch_failure;
    bool has_exited;     /* the script, before anything here had stopped it */
    int64_t wait_status; /* if so */
    int64_t round;       /* the last that this node took part in */
    int64_t whole_round; /* on the batch host, the last that every node took part in */
    int64_t sealed;      /* a bit for each kind of part that has been made of the job's files */
    bool is_flushed;     /* the outputs would outlast a loss of power */
    bool keeps_log;      /* erosd could not write some of it */
    bool is_log_sent;
    int64_t log_bytes;
    int64_t log_sent[STREAM_COUNT];

    /* Not stored. */
    bool has_fetched_ahead;
    int64_t stopped_at;

    int copy_count;
    struct copy copies[COPIES_MAX]; /* in the order of part_compare() */
};

enum local_event_kind {
    LOCAL_EVENT_LOOK,      /* nothing but the time */
    LOCAL_EVENT_RECOVERED, /* the agent has started, in the boot `text` */
    LOCAL_EVENT_ORDER,     /* `order`, and `wishes` for `parts`; `assignment` may be NULL */

    LOCAL_EVENT_FETCHED_AHEAD,
    LOCAL_EVENT_STAGED,    /* `staging` */
    LOCAL_EVENT_EXITED,    /* the script has ended by itself, with `wait_status` */
    LOCAL_EVENT_INTERRUPT, /* `text`, `is_launch_failure` */
    LOCAL_EVENT_QUIET,     /* no process is left; `log_bytes` */
    LOCAL_EVENT_ASTIR,     /* a process has turned up */
    LOCAL_EVENT_FLUSHED,
    LOCAL_EVENT_CLEARED,

    LOCAL_EVENT_ROUND,     /* the batch host begins `round`; `whole_round` is its last whole one */
    LOCAL_EVENT_MADE,      /* `parts` has one that is on this node's disk, from local_new_part() */
    LOCAL_EVENT_RECEIVED,  /* the same from a peer */
    LOCAL_EVENT_PASSED_ON, /* the peer has it */
    LOCAL_EVENT_DISCARD,   /* its files have changed or are damaged, or it has served */

    LOCAL_EVENT_LOG, /* `log_bytes`, `log_sent`; `is_refused` if erosd could not write it */
};

struct local_event {
    enum local_event_kind kind;
    int64_t now;
    const char *text;
    const struct order *order;
    const struct assignment *assignment;
    const struct part *parts;
    const enum wish *wishes;
    int part_count;
    int64_t staging;
    int64_t round;
    int64_t whole_round;
    int64_t wait_status;
    int64_t log_bytes;
    int64_t log_sent[STREAM_COUNT];
    bool is_launch_failure;
    bool is_refused;
};

enum local_effect {
    LOCAL_STORE = 1 << 0,
    LOCAL_REPORT = 1 << 1,  /* erosd has news to hear */
    LOCAL_SWEEP = 1 << 2,   /* some files may belong to no part any more */
    LOCAL_REFUSED = 1 << 3, /* the round or the part comes too late, or there is no room for it */
};

/* `next` comes in as a copy of `state`. Returns the effects. */
unsigned local_step(struct local_state *next, const struct local_state *state,
                    const struct local_event *event);

/* The first state: of a member, or without an assignment of a peer. */
void local_begin(struct local_state *state, const struct assignment *assignment,
                 const char *boot_id);
/* Copies only as much as is in use. */
void local_copy(struct local_state *copy, const struct local_state *state);

/* Each worker does one task at a time, and the workers do not wait for each other. */
enum worker {
    WORKER_FILES,
    WORKER_LOG,
    WORKER_HOME,
    WORKER_PEER,
    WORKER_COUNT,
};

enum task_kind {
    TASK_NONE,
    TASK_FETCH_AHEAD,
    TASK_STAGE,
    TASK_SEAL, /* makes a part of the kind `part.kind` */
    TASK_FLUSH,
    TASK_CLEAR,
    TASK_SEND_LOG,
    TASK_SEND_HOME, /* `part` */
    TASK_SEND_PEER, /* `part` */
};

struct task {
    enum task_kind kind;
    int64_t staging;
    struct part part;
};

/* What the worker is to do next. A task that fails is simply due again. */
struct task local_due_task(const struct local_state *state, enum worker worker, int64_t now);
/* Whether a task that is under way is still of use. One that moves a part that is, goes on. */
bool local_task_is_wanted(const struct local_state *state, const struct task *task);

/* The fields of a part that the state decides. A step's `round` is this node's last. */
struct part local_new_part(const struct local_state *state, enum part_kind kind, int64_t attempt,
                           const char *node, int64_t now);
struct local_report local_report_of(const struct local_state *state);
const struct copy *local_find(const struct local_state *state, const struct part *part);
bool local_may_commit(const struct local_state *state);
/* Nothing of it is left. */
bool local_is_done(const struct local_state *state);

#endif
