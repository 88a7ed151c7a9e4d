/*
 * An attempt is one run of a job in one variant. This is its state, which only attempt_step()
 * changes. erosd has each job's latest attempt in memory, and that one also answers for what the
 * earlier ones have left on the nodes.
 */
#ifndef EROS_EROSD_MACHINE_ATTEMPT_H
#define EROS_EROSD_MACHINE_ATTEMPT_H

#include "erosd/machine/catalogue.h"
#include "lib/base/token.h"
#include "lib/config/scratch.h"
#include "lib/net/order.h"
#include "lib/slurm/holders.h"

#define LAUNCH_TRIES 5
#define NOTES_SIZE 3072
#define ARRAY_TASK_SIZE 24

/* The numbers of all these enumerations are stored. */
enum phase {
    PHASE_PINNING = 0,    /* inputs are copied out of the submit directory */
    PHASE_STAGING = 1,    /* the nodes fetch them, and the checkpoint */
    PHASE_RUNNING = 2,    /* the script runs */
    PHASE_STOPPING = 3,   /* it was interrupted, and may write a last checkpoint */
    PHASE_COLLECTING = 4, /* its outputs are on their way home, or on a node that is away */
    PHASE_PUBLISHING = 5, /* they go to the submit directory */
    PHASE_CLOSED = 6,     /* the job is over; what it left is kept for KeepFor */
    PHASE_REQUEUED = 7,   /* the job waits for its next attempt */
    PHASE_RETIRED = 8,    /* only its record remains */
};

/* A way from some phases to another. doc/architecture.md draws the table of these. */
struct transition {
    unsigned from; /* a set of FROM() */
    enum phase to;
    const char *cause;
};
#define FROM(name) (1U << PHASE_##name)
#define FROM_ANY (FROM(RETIRED) - 1)

/* It ends with one that has no cause. */
extern const struct transition attempt_transitions[];

enum outcome {
    OUTCOME_NONE = 0,
    OUTCOME_COMPLETED = 1,
    OUTCOME_FAILED = 2,
    OUTCOME_CANCELLED = 3,
    OUTCOME_TIMEOUT = 4,
    OUTCOME_INTERRUPTED = 5,
    OUTCOME_COUNT,
};

/* Why results are being collected. */
enum ending {
    ENDING_NONE = 0,
    ENDING_FINISHED = 1, /* the script ended by itself: all of them count, or it runs again */
    ENDING_FORCED = 2,   /* the job cannot run again: whatever can be had is delivered */
};

/* What Slurm makes of the job. */
enum standing {
    STANDING_CURRENT = 0, /* it runs, with this attempt's launcher */
    STANDING_REQUEUED = 1,
    STANDING_ENDED = 2,
    STANDING_SETTLED = 3, /* its end is in slurmctld's saved state */
    STANDING_FORGOTTEN = 4,
    STANDING_UNKNOWN = 5, /* only in a view */
};

enum obstacle {
    OBSTACLE_NONE = 0,
    OBSTACLE_PASSING = 1, /* such as a full disk, for which the job waits */
    OBSTACLE_LASTING = 2,
};

enum member_phase {
    MEMBER_NEW = 0,
    MEMBER_STAGED = 1,
    MEMBER_STOPPED = 2,
    MEMBER_GONE = 3, /* the node has no scratch of the attempt */
};

enum file_task {
    FILE_TASK_NONE,
    FILE_TASK_NOTES,
    FILE_TASK_PIN,
    FILE_TASK_PUBLISH,
};

struct member {
    char name[NODE_NAME_MAX];
    char boot_id[BOOT_ID_SIZE];
    int64_t phase;
};

/* How far a stream of the log has come, in the node's file. */
struct log_cursor {
    int64_t offset;   /* of the last piece that was begun */
    int64_t position; /* where that piece goes in the user's file, plus 1; 0 before the first */
    int64_t received;
    /* Of that piece. They tell after a crash whether it was written. */
    int64_t size;
    char digest[DIGEST_SIZE];
};

/* The eros-launch that speaks for the job in Slurm. */
struct launcher {
    char token[TOKEN_SIZE];
    char host[NODE_NAME_MAX];
    char boot_id[BOOT_ID_SIZE];
    int64_t restart_count;
};

struct attempt {
    /* Fixed when it begins. */
    char key[ATTEMPT_KEY_MAX];
    int64_t job_id;
    char array_task[ARRAY_TASK_SIZE]; /* such as "12_3", or "" */
    char token[TOKEN_SIZE];           /* tells jobs with one id apart */
    int64_t number;
    int64_t uid;
    int64_t gid;
    int64_t umask;
    int64_t batch_step_pid;
    char variant[VARIANT_NAME_MAX];
    char passed_over[2048]; /* why the better variants were not chosen, a line each */
    char inputs_key[HOLDERS_KEY_SIZE];
    int64_t started;

    int64_t phase;
    int64_t standing;
    struct launcher launcher;
    bool owes_exit; /* Slurm may start the job again, but then only to hear how it ended */

    char record[DIGEST_SIZE]; /* the job's record, with its paths made absolute */
    char inputs[DIGEST_SIZE];
    bool has_lost_inputs; /* the store's copy is damaged, and must be made anew */
    int64_t staging;      /* as in struct order */
    int64_t script_started;
    int64_t slurm_started_at; /* of the slurmctld under which the script started */
    int64_t script_ended;
    int64_t stopping_since;

    int64_t outcome;
    int64_t ending;
    int64_t wait_status;
    char reason[2 * REASON_SIZE]; /* why it was interrupted or could not start */
    int64_t failed_launches;      /* in a row, this one included */
    int64_t continuations;        /* times that the job was requeued at its time limit */
    int64_t cut_off_attempt;      /* the last whose failure was put down to a cut in the network */

    int64_t fence;           /* no new parts are taken from attempts before this one */
    int64_t outputs_fence;   /* the same for outputs */
    int64_t checkpoint_time; /* of the newest commit */
    int64_t accounted_until; /* work that was committed by then is used, or was said to be left */

    int64_t results_of;    /* the attempt whose outputs are collected: this or an earlier one */
    int64_t waiting_since; /* for results on a node that is away */
    bool is_delivered;
    bool keeps_rest; /* an output is missing or unreadable */
    int64_t obstacle;
    char obstacle_text[2 * REASON_SIZE];
    int64_t ended;
    int64_t closed;
    int64_t kept_until;

    int64_t log_bytes;               /* that the batch host is known to have */
    char log_carrier[NODE_NAME_MAX]; /* a peer that has a copy */
    char notes[NOTES_SIZE];          /* lines of our own that the log has yet to get */

    /* Stored with the rest, but a change here is no news to anyone. */
    struct log_cursor logs[STREAM_COUNT];

    /* Not stored. */
    enum file_task task; /* that a thread is at */
    int failed_tasks;    /* in a row */
    int64_t retry_at;
    int64_t quiet_since;        /* when all its processes were found gone */
    int64_t ended_in_slurm_at;  /* as erosd first saw it */
    int64_t exit_due_since;     /* the launcher may exit, and Slurm still shows the job running */
    char foreseen[DIGEST_SIZE]; /* what the inputs are likely to be, while they are pinned */

    /* Not the machine's. */
    struct attempt *next;
    double slurm_acted_at; /* by a launch or a signal; an older queue says nothing of it */
    bool has_successor;
    bool has_lost_its_id; /* a slurmctld that lost its state has given it to another job */

    struct catalogue catalogue;
    int member_count; /* the batch host comes first */
    struct member members[];
};

#define AUTO_ATTEMPT AUTO(attempt_release)

/* These return NULL without memory. `room` is for more listings. */
struct attempt *attempt_create(int member_count, int room);
struct attempt *attempt_copy(const struct attempt *attempt, int room);
void attempt_release(struct attempt **attempt);
/* Gives `attempt` the state of its copy, which is then only fit to be released. */
void attempt_adopt(struct attempt *attempt, struct attempt *copy);

/* Whether the two differ in what is stored; `beside_log` leaves the log's cursors out. */
bool attempt_differs(const struct attempt *one, const struct attempt *other, bool beside_log);

/* The one way in which the rules change a phase. It asserts that the table has the transition. */
void attempt_enter(struct attempt *attempt, enum phase phase);

struct member *attempt_member(const struct attempt *attempt, const char *node);
/* Requeued, closed or retired: it has no processes, and no results to deliver. */
bool attempt_is_over(const struct attempt *attempt);
/* How many bytes of its log the user's files are known to lack. */
int64_t attempt_log_backlog(const struct attempt *attempt);
/* Where the rest of a log goes once its attempt has had its turn in the user's file. */
#define LATE_LOG_SUFFIX ".attempt-%lld"

const char *phase_name(int64_t phase);
const char *outcome_name(int64_t outcome);

#endif
