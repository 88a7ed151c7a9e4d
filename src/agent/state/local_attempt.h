/*
 * An attempt on this node: its state machine's state, and the threads that work for it.
 *
 * Everything that happens to it is posted as an event. local_attempt_post() has the machine work
 * out the next state on a copy, stores that, swaps it in, and then starts and stops workers until
 * they do what the state calls for. The locks are taken in this order: `committing`, `watching`,
 * `posting`, the agent's. Unless noted, call these without any.
 */
#ifndef EROS_AGENT_STATE_LOCAL_ATTEMPT_H
#define EROS_AGENT_STATE_LOCAL_ATTEMPT_H

#include "agent/machine/step.h"
#include "agent/state/agent.h"
#include "lib/stage/identity.h"
#include "lib/stage/save_watch.h"
#include "lib/stage/transfer.h"

/* A worker's thread, while it has a task. */
struct worker_slot {
    bool is_busy;
    struct task task;
    atomic_bool abandon;
    struct progress progress;
    time_t writing_since; /* to the store, for a part that is not listed yet; or 0 */

    /* How a leaving node judges whether to wait for it. */
    double sampled_at;
    int64_t sampled_done;
    int slow_samples;
};

/* How its processes end, for the threads that follow its script. */
struct stop_news {
    double ended_by_slurm_at; /* or 0 */
    bool is_requeued;         /* known only of a job with a --signal */
    double signalled_at;      /* the first of its latest signals */
    bool was_killed;          /* by the reaper */
    bool is_quiet;            /* none is left */
    pid_t launcher;           /* once the script has ended, with the next three */
    struct stop_facts facts;
    bool has_exited_well; /* with 0, before any signal to end */
    int64_t restart_count;
    int followers; /* it has not stopped until these have done their last work */
};

/* The job's own signal, which it has had ahead of SIGTERM. */
struct warning {
    int signal; /* 0 if none was sent */
    bool is_for_shell;
    pid_t shell;
};

/* Of an attempt that has filled the scratch disk; see work/disk_stop.h. */
struct filling {
    int64_t written; /* 0 if it has not */
    bool is_users_only_work;
    atomic_bool has_no_grace;
    atomic_bool has_lost_files; /* so its folders are no checkpoint any more */
};

struct local_attempt {
    /* Fixed at creation. */
    struct agent *agent;
    char key[ATTEMPT_KEY_MAX];
    int64_t job_id;
    int64_t number;
    struct identity user;

    pthread_mutex_t committing; /* the checkpoint folder is being read, filled or removed */
    pthread_mutex_t posting;
    pthread_mutex_t watching;
    struct save_watch watch;

    /* The agent's lock guards these. The first six are stored together. */
    struct local_state state;
    json_object *details; /* of erosd's last order, for the tasks */
    char peer_address[ADDRESS_SIZE];
    char base[DIGEST_SIZE]; /* the checkpoint that was staged */
    bool has_places;        /* that checkpoint lies partly in the work folder */
    bool commits_itself;    /* the job has called `eros checkpoint` */
    bool is_unstored;
    json_object *record; /* once it has been read */
    struct stop_news stop_news;
    struct filling filling;
    bool has_saver;
    bool has_live_sender;
    json_object *cache_news; /* for the next report */
    time_t committing_since;
    struct worker_slot workers[WORKER_COUNT];
    struct local_attempt *next;
    bool is_vacated; /* it is released, and its processes and its batch step are gone */
    int users;       /* threads that may still touch it */

    atomic_bool is_pinned;         /* erosd has all the inputs, so fetching ahead can end */
    atomic_bool is_over;           /* its job's id may be another attempt's by now */
    atomic_bool is_cut_off;        /* no commit of all its nodes can succeed any more */
    atomic_bool is_past_last_send; /* its stop waits no longer for live files */

    /* The files worker's own. */
    char staged_inputs[DIGEST_SIZE];
    char environments[DIGEST_SIZE]; /* their folder in the cache, or "" */
    int64_t begun_staging;
    int64_t placed_staging; /* whose checkpoint has replaced some inputs */

    /* The reaper's own. */
    double stopping_since;
    double quiet_since;
    double resumed_at;
    struct warning warning;
    bool is_signalled;
    bool has_reset_connections;
};

#define AUTO_LOCAL_ATTEMPT AUTO(local_attempt_unref)

/* These hold the attempt until local_attempt_unref(). The first fails with ESTALE. */
struct local_attempt *local_attempt_find(struct agent *agent, const char *key, struct error *error);
/* For a request of its user's. */
struct local_attempt *local_attempt_find_for_user(struct agent *agent, const char *key,
                                                  uid_t sender, struct error *error);
/* Creates it if need be: as a member's, or with a `member_count` of 0 as a peer's. */
struct local_attempt *local_attempt_open(struct agent *agent, const char *key,
                                         const struct assignment *assignment, struct error *error);
/* The one after `attempt`, which it leaves, or the first after NULL. */
struct local_attempt *local_attempt_next(struct agent *agent, struct local_attempt *attempt);
void local_attempt_unref(struct local_attempt **attempt);

#define LOCAL_ATTEMPTS_FOREACH(item, agent)                                                        \
    for (AUTO_LOCAL_ATTEMPT struct local_attempt * (item) = local_attempt_next(agent, NULL);       \
         (item); (item) = local_attempt_next(agent, item))

/*
 * Fails with ESTALE if the machine refuses the event. If the state cannot be stored, an event that
 * promises that something is safe fails too; any other takes effect, and is stored later.
 */
int local_attempt_post(struct local_attempt *attempt, const struct local_event *event,
                       struct error *error);
/* The same for an event that is only its kind, and cannot fail. */
void local_attempt_post_kind(struct local_attempt *attempt, enum local_event_kind kind);
void local_attempt_interrupt(struct local_attempt *attempt, const char *reason,
                             bool is_launch_failure);

/*
 * Posts the script's end, if the launcher has marked one. Call it before anything that would stop
 * the attempt, since an end that follows may be the work of our own signal.
 */
void local_attempt_notice_exit(struct local_attempt *attempt);

/* A copy of the details, for the caller to release. */
json_object *local_attempt_details(struct local_attempt *attempt);
/* The same for the job's record. */
json_object *local_attempt_record(struct local_attempt *attempt, struct error *error);
/*
 * Starts a follower if the script runs, and says whether it did. `run` gets the attempt, held, and
 * ends with local_attempt_unfollow(). Call with the agent's lock held.
 */
bool local_attempt_follow(struct local_attempt *attempt, void *(*run)(void *attempt));
void local_attempt_unfollow(struct local_attempt *attempt);
/* A follower's pause. False, and at once, when the attempt's processes on this node are gone. */
bool local_attempt_sleep(struct local_attempt *attempt, double seconds);
void local_attempt_path(char path[PATH_MAX], const struct local_attempt *attempt, const char *part);

/* The same from agent_real_scratch(). */
void local_attempt_real_path(char path[PATH_MAX], const struct local_attempt *attempt,
                             const char *part);

bool local_attempt_is_on_batch_host(struct local_attempt *attempt);

/* That of the newest part of this kind that was made here, or "". */
void local_attempt_own_manifest(char manifest[DIGEST_SIZE], struct local_attempt *attempt,
                                enum part_kind kind);

/* Takes up what an earlier run of the agent left, before there are other threads. */
void local_attempts_recover(struct agent *agent);
/* Forgets those of which nothing is left. */
void local_attempts_forget_done(struct agent *agent);

/* Whether any has not reached this phase. Call with the agent's lock held. */
bool local_attempts_are_before(const struct agent *agent, enum local_phase phase);

#endif
