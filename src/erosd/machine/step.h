/*
 * An attempt's state machine. attempt_step() takes a state, an event and a view of the world, and
 * gives the next state and the effects that the caller must bring about. Nothing in this folder
 * has a lock, a clock, a database or libslurm, so a test can drive it through any order of events.
 *
 * A step has two halves. The event is noted as a fact, in events.c. Then the attempt moves on as
 * far as all its facts and the view allow, by the same rules whatever the event was. So no rule
 * depends on the order in which facts arrive, and any event may be repeated. The rules are in
 * job.c, start.c, stop.c, results.c and keeping.c, and attempt.c has the table of the transitions
 * that they may make.
 */
#ifndef EROS_EROSD_MACHINE_STEP_H
#define EROS_EROSD_MACHINE_STEP_H

#include "erosd/machine/attempt.h"

enum presence {
    NODE_PRESENT,
    NODE_UNSURE, /* nothing can be asked of it, but nothing says that it is gone */
    NODE_SILENT,
    NODE_OFF,
};

/* The last time in which a node was silent, or was heard but not at its NodeAddr. */
struct cut {
    int64_t began; /* 0 if there has been none */
    int64_t ended; /* 0 while it lasts */
};

struct node_view {
    enum presence presence;
    const char *boot_id; /* "" if it is not known */
    struct cut cut;
};

struct view {
    int64_t now;
    int64_t restarted_at; /* when erosd or slurmctld last started */
    int64_t slurm_started_at;
    int64_t slurm_seen_at; /* when Slurm was last asked and answered */
    int stop_timeout;
    int keep_for;

    /* The rest of what Slurm says holds unless this is STANDING_UNKNOWN. It is never SETTLED. */
    enum standing standing;
    enum outcome outcome; /* of a job that has ended */
    bool is_completing;   /* Slurm is still ending its processes */
    bool may_requeue;
    bool may_start_again; /* it is an array's task, whose start a crash may have undone */
    int continues;        /* as in #EROS continue */
    int64_t start_time;
    int64_t end_time; /* by its time limit; 0 without one */

    /* These only look things up, in `world`. */
    struct node_view (*node)(const void *world, const char *name);
    bool (*others_can_run)(const void *world);
    const void *world;
};

enum event_kind {
    EVENT_LOOK, /* nothing but the view */

    /* From the launcher. */
    EVENT_RELAUNCHED,   /* Slurm has started the job again: `launcher` */
    EVENT_SCRIPT_ENDED, /* `wait_status`; `text` if it could not be started */
    EVENT_TERMINATED,   /* Slurm sent SIGTERM before that; `wait_status` may be NO_STATUS */

    /* From a node. */
    EVENT_REPORT,       /* `node` holds just these `parts` of the job; see also `report` */
    EVENT_PART_ARRIVED, /* `parts` has one, whose files are all home */
    EVENT_LOG_PIECE,    /* `cursor` of `stream`, which is stored before the piece is written */
    EVENT_LOG_WRITTEN,  /* the same afterwards, which need not be */

    /* From a file task. */
    EVENT_FORESEEN,    /* `digest` */
    EVENT_PINNED,      /* `digest`, and in `parts` another job's checkpoint, if it resumes one */
    EVENT_PUBLISHED,   /* `is_whole`, `keeps_rest` */
    EVENT_NOTED,       /* `text` is in the log */
    EVENT_TASK_FAILED, /* `obstacle`, `text` */

    /* From elsewhere in erosd. */
    EVENT_OBSTACLE,    /* `obstacle` and `text`: what a node sends has no room, or has it again */
    EVENT_INTERRUPT,   /* `text` */
    EVENT_PART_LOST,   /* `parts` has one, whose files at home are damaged */
    EVENT_INPUTS_LOST, /* `digest` */
    EVENT_RECORD_MADE, /* `digest` replaces a damaged one */
    EVENT_NEXT_BEGUN,  /* the job's next attempt is stored */
};

struct event {
    enum event_kind kind;
    const char *node;
    const char *text;
    const char *digest;
    const struct part *parts;
    int part_count;
    const struct local_report *report; /* on this attempt; NULL if the node has nothing of it */
    const struct launcher *launcher;
    int64_t wait_status;
    enum stream stream;
    struct log_cursor cursor;
    enum obstacle obstacle;
    bool is_whole;
    bool keeps_rest;
    bool is_excused; /* a launch that it says has failed was the node's fault, and costs no try */
};

enum effect {
    EFFECT_STORE = 1 << 0,      /* before anyone sees the state, and before the other effects */
    EFFECT_TELL = 1 << 1,       /* the nodes' orders or the launcher's verdict may have changed */
    EFFECT_TASK = 1 << 2,       /* start the state's `task`, which must end in one of its events */
    EFFECT_REQUEUE = 1 << 3,    /* given at every step until Slurm shows it */
    EFFECT_BEGIN_NEXT = 1 << 4, /* the new launcher is to begin the job's next attempt */
    EFFECT_ENDED = 1 << 5,      /* its outcome is final; given once */
    EFFECT_END_JOB = 1 << 6, /* in its launcher's place; given at every step until Slurm shows it */
};

/* `next` comes in as a copy of `attempt`, with room for the event's parts. Returns the effects. */
unsigned attempt_step(struct attempt *next, const struct attempt *attempt,
                      const struct event *event, const struct view *view);

/*
 * Gives the first state to an attempt whose fixed fields, members and launcher are filled in.
 * `previous` may be NULL, and its catalogue must fit. Store the attempt before `previous` gets
 * EVENT_NEXT_BEGUN.
 */
void attempt_begin(struct attempt *attempt, const struct attempt *previous);
/* The same for an allocation that cannot be used, for now or, if `is_final`, at all. */
void attempt_begin_unfit(struct attempt *attempt, const struct attempt *previous,
                         const char *reason, bool is_final);

#endif
