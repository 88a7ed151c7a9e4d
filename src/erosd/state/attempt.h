/* One run of a job in one variant. Call these with the controller's lock held. */
#ifndef EROS_EROSD_STATE_ATTEMPT_H
#define EROS_EROSD_STATE_ATTEMPT_H

#include "erosd/state/node.h"
#include "lib/base/token.h"
#include "lib/config/scratch.h"
#include "lib/net/digest.h"
#include "lib/slurm/holders.h"

#define LAUNCH_TRIES 5
#define NO_STATUS (-1)

/* The numbers are stored. An attempt moves down this list, though STOPPING can cut in. */
enum phase {
    PHASE_PINNING = 0,    /* inputs are copied out of the submit directory */
    PHASE_STAGING = 1,    /* the nodes fetch them */
    PHASE_RUNNING = 2,    /* the script runs */
    PHASE_STOPPING = 3,   /* it was interrupted, and may write a last checkpoint */
    PHASE_COLLECTING = 4, /* the nodes upload its outputs */
    PHASE_PUBLISHING = 5, /* the outputs go to the submit directory */
    PHASE_CLOSED = 6,
};

#define OUTCOME_COMPLETED "completed"
#define OUTCOME_FAILED "failed"
#define OUTCOME_CANCELLED "cancelled"
#define OUTCOME_TIMEOUT "timeout"
#define OUTCOME_INTERRUPTED "interrupted"

/* A node's part in an attempt. Digests name manifests. */
struct member {
    char name[NODE_NAME_MAX];
    char boot_id[BOOT_ID_SIZE];
    bool staged;
    bool stopped;
    bool delivered;
    bool published;
    char outputs[DIGEST_SIZE];
    char skipped[2 * REASON_SIZE]; /* outputs that could not be read there */
    char checkpoint[DIGEST_SIZE];
    char round[TOKEN_SIZE]; /* a commit of all nodes, which waits for the others' parts */
    char round_checkpoint[DIGEST_SIZE];
    char offered_outputs[DIGEST_SIZE]; /* uploads under way, which a sweep must spare */
    char offered_checkpoint[DIGEST_SIZE];
};

/* Where the last piece of a log began, in the node's stream and in the user's file. */
struct log_cursor {
    int64_t offset;
    int64_t position;
    bool used;
};

struct attempt {
    char key[ATTEMPT_KEY_MAX];
    int64_t job_id;
    char token[TOKEN_SIZE]; /* tells jobs with one id apart */
    int64_t number;
    int64_t uid;
    int64_t gid;
    char variant[VARIANT_NAME_MAX];
    char passed_over[2048];   /* why the better variants were not chosen, a line each */
    char record[DIGEST_SIZE]; /* the job's record, with its paths made absolute */
    char inputs[DIGEST_SIZE];
    char inputs_key[HOLDERS_KEY_SIZE];
    char first_checkpoint[DIGEST_SIZE];
    char checkpoint[DIGEST_SIZE];
    char checkpoint_variant[VARIANT_NAME_MAX];
    int64_t checkpoint_time;

    /* The launcher that speaks for the job. */
    char launcher[TOKEN_SIZE];
    int64_t batch_step_pid;
    int64_t restart_count;
    char host[NODE_NAME_MAX];
    char host_boot_id[BOOT_ID_SIZE];

    int64_t phase;
    char outcome[16];
    int64_t wait_status;
    char reason[2 * REASON_SIZE]; /* why it was interrupted or could not start */
    char cause[2 * REASON_SIZE];  /* why the attempt before it was */
    int64_t failed_launches;      /* in a row, this one included */
    int64_t started;
    int64_t stopping_since;
    int64_t ended;
    bool node_lost;
    bool released;   /* Slurm no longer runs the job in this attempt */
    bool unrecorded; /* its results are home, but Slurm may have missed its end */
    bool settled;    /* Slurm has recorded its end for good */
    bool retired;
    bool counted;                      /* in the metrics' totals */
    char undelivered[2 * REASON_SIZE]; /* why its inputs or results cannot be moved yet */
    bool undeliverable;                /* and waiting will not help */
    struct log_cursor logs[STREAM_COUNT];

    /* Not stored. */
    struct attempt *next;
    char foreseen[DIGEST_SIZE]; /* what the inputs are likely to be, while they are pinned */
    double created_at;
    double ended_in_slurm_at;
    double retry_at;
    int failed_file_tasks; /* in a row */
    bool has_successor;
    bool busy; /* a thread is pinning or publishing */
    bool unsaved;

    int member_count; /* the batch host comes first */
    struct member members[];
};

#define LIST_FOREACH(item, head)                                                                   \
    for (struct attempt * (item) = (head); (item); (item) = (item)->next)

struct attempt *attempt_create(int member_count);
struct attempt *attempt_copy(const struct attempt *attempt);
struct attempt *attempt_from_json(const json_object *row);

/* Makes it its job's last attempt. */
void attempts_add(struct controller *controller, struct attempt *attempt);
int attempts_load(struct controller *controller, struct error *error);
/* Fails with ESTALE when there is none. */
struct attempt *attempt_find(const struct controller *controller, const char *key,
                             struct error *error);
struct attempt *attempt_last_of(const struct controller *controller, int64_t job_id,
                                const char *token);
struct member *attempt_member(const struct attempt *attempt, const char *node);

/* Writes it to the store and, if that works, tells the nodes and the launcher. */
int attempt_save(struct controller *controller, struct attempt *attempt, struct error *error);
/* The same without telling anyone, for changes that alter no order. */
int attempt_save_quietly(struct controller *controller, struct attempt *attempt,
                         struct error *error);

/* Starts to stop it, unless it is stopping already or its results are complete. */
void attempt_interrupt(struct attempt *attempt, const char *reason);
/* The same for a cause on one node. Launch failures count towards LAUNCH_TRIES. */
void attempt_blame(struct attempt *attempt, const char *node, const char *cause,
                   bool launch_failure);
void attempt_close(struct attempt *attempt, const char *outcome);

const char *phase_name(int64_t phase);
/* For people and their programs: variant, nodes, outcome, reason and times. */
json_object *attempt_report(const struct attempt *attempt);
/* The reports of those stored attempts that are of the job with this token. */
json_object *attempt_history(const json_object *rows, const char *token);

#endif
