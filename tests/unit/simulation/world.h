/*
 * A simulated cluster that runs one job through both state machines. Each second, its actors take
 * turns in a random order: erosd's threads, each agent's, Slurm, the launchers and the scripts.
 * Faults strike for a while and then stop, after which the job must end and leave nothing behind.
 *
 * The world records what really happened, and truth.c judges the machines by that record.
 */
#ifndef EROS_TESTS_SIMULATION_WORLD_H
#define EROS_TESTS_SIMULATION_WORLD_H

#include "agent/machine/step.h"
#include "erosd/machine/orders.h"
#include "lib/base/text.h"
#include "tests/unit/random.h"

#define WORLD_NODES 4
#define WIDTH_MAX 3
#define ATTEMPTS_MAX 96
#define COMMITS_MAX 1024
#define PARTS_MAX 64 /* in one place */
#define STOP_TIMEOUT 6

#define TORN_OUTPUTS "torn"

struct parts {
    int count;
    struct part items[PARTS_MAX];
};

/* A checkpoint, with at most one part from each node. */
struct start {
    int count;
    struct part items[WIDTH_MAX];
};

/* What stays the same for a whole run. */
struct setting {
    int node_count;
    int width; /* the job's nodes */
    bool has_peers;
    bool may_requeue;
    int continues;
    int time_limit; /* 0 without one */
    int keep_for;
    int work_seconds;
    double round_chance; /* at each turn of the script */
    double step_chance;
    double bad_commit_chance;
    bool script_fails;
    bool lacks_an_output;
    bool has_unreadable_output;
    double fault_chance;  /* in a second */
    double mishap_chance; /* for a message, a store or a task */
    unsigned fault_kinds; /* a bit for each that may strike */
    int64_t calm_at;
};

struct running_task {
    struct task task;
    int64_t ends_at;
    int peer;
};

/* One attempt on one node. The node's disk has exactly the parts that `state` lists. */
struct site {
    int64_t number;
    struct local_state state;
    struct running_task workers[WORKER_COUNT];
    struct start fetching;
    struct start staged; /* what its checkpoint folder was filled from */
    bool has_staged;
    bool has_changed_folder;
    int64_t exit_mark; /* the launcher's, or NO_STATUS */
    bool is_synced;
    bool has_torn_outputs;
    int outputs_version;
    unsigned idle_workers; /* a bit for each that has found no task in this state */
    int64_t log_bytes;
    int64_t log_sent;
};

enum exchange {
    EXCHANGE_IDLE,
    EXCHANGE_ASKED,
    EXCHANGE_ANSWERED,
};

/* One attempt's share of a report, and of the reply. */
struct entry {
    int64_t number;
    struct local_report report;
    int first_part;
    int part_count;
    struct order order;
    bool is_invited;
    struct assignment assignment;
};

struct launch {
    bool is_alive;
    int64_t restart_count;
    int64_t number; /* of the attempt that it speaks for, once erosd has accepted it */
    bool has_started_script;
    bool has_news; /* `news` and `wait_status` are yet to reach erosd */
    enum event_kind news;
    int64_t wait_status;
    bool could_not_start;
    int64_t terminated_at;
};

struct node {
    char name[4];
    char boot_id[BOOT_ID_SIZE];
    int boots;
    bool is_on;
    bool has_agent;
    int64_t back_at;  /* of the node or its agent */
    int64_t halts_at; /* in a clean shutdown */
    int64_t cut_until;
    bool keeps_lan; /* while it is cut off */
    int64_t paused_until;
    int slowness; /* the most seconds that a part needs to get home */

    int site_count;
    struct site *sites[ATTEMPTS_MAX];
    struct launch launch;

    bool must_report;
    int64_t orders_version;
    enum exchange exchange;
    int entry_count;
    struct entry entries[ATTEMPTS_MAX];
    struct parts reported;
    enum wish wishes[PARTS_MAX];

    /* As erosd sees it. */
    enum presence presence;
    char known_boot_id[BOOT_ID_SIZE];
    int64_t heard_at;
    struct parts known; /* its last report that erosd took in */

    int64_t slurm_heard_at;
};

enum job_state {
    JOB_PENDING,
    JOB_RUNNING,
    JOB_ENDED,
    JOB_FORGOTTEN,
};

struct job {
    enum job_state state;
    bool is_completing;
    enum outcome outcome;
    int64_t restart_count;
    int64_t since;
    int64_t start_time;
    int nodes[WIDTH_MAX];
    int boots[WIDTH_MAX];
    int64_t exit_status; /* of the launcher, until Slurm has heard of it; or NO_STATUS */
};

struct controller {
    bool is_up;
    int64_t back_at;
    int64_t restarted_at;
    struct attempt *attempt;  /* the job's latest */
    struct attempt *stored;   /* as the database has it */
    struct attempt *outgoing; /* the one before, until it has had EVENT_NEXT_BEGUN */
    bool has_retired_job;
    bool has_lost_job;
    int64_t last_number;
    int64_t orders_version;
    bool has_queue;
    struct job queue; /* the job as it was last loaded */
    unsigned effects; /* of the last step */
    struct parts home;

    enum file_task task;
    bool has_task_result;
    struct event task_result;
    char notes[NOTES_SIZE];
    struct parts publishing;
    bool is_whole;
};

/* One attempt's script. */
struct script {
    int nodes[WIDTH_MAX];
    int boots[WIDTH_MAX];
    bool is_running;
    bool is_disturbed; /* it was signalled, or lost one of its nodes */
    bool has_bad_start;
    int progress;
    int64_t saved_at; /* its last commit, or its start */

    int64_t round; /* under way, or 0 */
    int next_rank;
    bool has_damaged_round;
    int64_t answered_at[WIDTH_MAX]; /* by the world's counter */
    int part_count;
    struct part parts[WIDTH_MAX];

    bool has_finished; /* by itself, and undisturbed */
    int64_t wait_status;
    int64_t ended_at;
    bool is_spoilt; /* a fault struck before its results were safe, or destroyed them */
    int64_t collected_since;
    bool is_published[WIDTH_MAX];
};

enum validity {
    COMMIT_VALID,
    COMMIT_FENCED,
    COMMIT_IN_DOUBT, /* a script may or may not start from it */
};

/* A whole round or a step, for which `eros checkpoint` returned 0. */
struct commit {
    int part_count;
    struct part parts[WIDTH_MAX]; /* the batch host's is the last */
    int64_t made_at;              /* by the world's counter */
    int progress;
    bool is_bad; /* a script that starts from it crashes */
    enum validity validity;
    bool is_let_go; /* a node was told to drop it, since it was home */
    bool is_destroyed;
};

struct truth {
    /* The newest checkpoint, which must not be dropped. */
    struct commit *round;
    struct commit *steps[WIDTH_MAX];
    int64_t fence; /* the last attempt that was let run */
    int64_t kept_from;
    int64_t published_attempt;
    bool has_ever_published; /* also before a requeue by its user */
    bool has_completed;
    bool is_rerun_asked; /* by a requeue of the job that had ended */
    bool was_requeued_by_user;
    bool has_lost_database;
    int commit_count;
    struct commit commits[COMMITS_MAX]; /* too many to be cleared for each run */
};

struct counts {
    int64_t events;
    int64_t runs;
    int64_t attempts;
    int64_t commits;
    int64_t publications;
    int64_t faults;
    int64_t outcomes[OUTCOME_COUNT];
};

struct world {
    int64_t now;
    int64_t counter; /* a clock that never gives a value twice */
    struct setting setting;
    struct job job;
    struct controller controller;
    struct script scripts[ATTEMPTS_MAX];
    struct node nodes[WORLD_NODES];
    struct truth truth; /* the last, for the sake of its commits */
};

extern struct world world;
extern struct counts counts;

/* world.c */
/* Runs one job to its end. NULL, or the rule that was broken. */
const char *world_run(int seed);
_Noreturn void broken(const char *format, ...) PRINTF_LIKE(1);
/* Whether a message is lost, or a store or a task fails. */
bool mishap(void);
int node_index(const char *name);
bool is_online(const struct node *node);
bool reaches_erosd(const struct node *node);
bool reaches_node(const struct node *from, const struct node *to);
bool parts_have(const struct parts *parts, const struct part *part);
void parts_add(struct parts *parts, const struct part *part);
void parts_remove(struct parts *parts, const struct part *part);

/* trace.c */
extern bool is_tracing;
#define TRACE(...) (is_tracing ? trace(__VA_ARGS__) : (void)0)
void trace(const char *format, ...) PRINTF_LIKE(1);
void trace_attempt(const struct attempt *attempt, const struct event *event, unsigned effects);
void trace_site(const struct node *node, const struct site *site, const struct local_event *event);
void trace_print(int lines);

/* controller.c */
struct view controller_view(void);
/* False if the state could not be stored. */
bool controller_post(const struct event *event);
void controller_reconcile(void);
void controller_do_task(void);
void controller_hear(struct node *node);
void controller_watch_nodes(void);
bool controller_answer(struct node *node);
/* The number of the attempt that the launcher speaks for, or 0 if it is to ask again. */
int64_t controller_greet(const struct node *node);
bool controller_take_log(int64_t number, int64_t bytes);
void controller_start(void);
void controller_crash(void);
void controller_lose_database(void);
void controller_free(void);

/* agent.c */
struct site *agent_site(const struct node *node, int64_t number);
struct site *agent_add_site(struct node *node, int64_t number, const struct assignment *assignment);
/* False if it was refused, or could not be stored. */
bool agent_post(struct node *node, struct site *site, struct local_event event);
bool agent_post_part(struct node *node, struct site *site, enum local_event_kind kind,
                     const struct part *part);
bool agent_holds(const struct node *node, const struct part *part);
void agent_report(struct node *node);
void agent_watch(struct node *node);
void agent_start(struct node *node);
void agent_crash(struct node *node);
void agent_wipe(struct node *node);

/* workers.c */
void worker_turn(struct node *node, struct site *site, enum worker worker);

/* slurm.c */
void slurm_turn(void);
void slurm_requeue(void);
void slurm_end(enum outcome outcome);
void launcher_turn(struct node *node);

/* script.c */
void script_start(struct node *host, int64_t number);
void script_turn(struct node *host);
void script_kill(struct node *host);

/* faults.c */
void faults_strike(void);
void faults_mend(void);

/* truth.c */
void truth_add_commit(const struct script *script, const struct part *parts, int count);
struct commit *truth_commit_of(const struct part *part);
/* After a fault has destroyed copies, and after a machine has dropped some. */
void truth_excuse_losses(void);
void truth_excuse_displaced(const struct site *peer, const struct part *received);
void truth_check_nothing_lost(void);
void truth_note_lost_database(void);
void truth_check_step(const struct attempt *before, const struct attempt *after);
void truth_check_succession(const struct attempt *previous);
void truth_check_publication(const struct parts *outputs);
void truth_note_published(const struct parts *outputs);
void truth_check_exit(int64_t wait_status);

#endif
