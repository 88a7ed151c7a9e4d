/* One attempt's stay on this node. Unless noted, call these with the agent's lock held. */
#ifndef EROS_AGENT_STATE_LOCAL_ATTEMPT_H
#define EROS_AGENT_STATE_LOCAL_ATTEMPT_H

#include "agent/state/agent.h"
#include "lib/base/token.h"
#include "lib/config/scratch.h"
#include "lib/net/digest.h"
#include "lib/stage/identity.h"

struct commit {
    char manifest[DIGEST_SIZE];
    char round[TOKEN_SIZE];
    int64_t number;
};

struct local_attempt {
    /* Fixed at creation. */
    struct agent *agent;
    char key[ATTEMPT_KEY_MAX];
    char folder[PATH_MAX];
    char spool[PATH_MAX]; /* blobs: manifests, and checkpoints that await their upload */
    int64_t job_id;
    struct identity user;
    pid_t batch_step_pid; /* 0 unless the script runs here */

    struct local_attempt *next;
    int users; /* threads that may still touch it */
    char record[DIGEST_SIZE];
    char inputs[DIGEST_SIZE];
    char first_checkpoint[DIGEST_SIZE];
    char foreseen[DIGEST_SIZE]; /* the likely inputs, while erosd pins them */
    atomic_bool pinned;
    char action[16];
    int grace; /* seconds from SIGTERM to SIGKILL */
    bool peers_lost;

    char reason[REASON_SIZE]; /* why this node interrupted it */
    bool launch_failure;
    bool reason_reported;
    atomic_bool halting; /* its processes must end */
    atomic_bool fenced;  /* it is over, and may send nothing more */
    double halting_since;
    bool signalled;
    bool quiet; /* halting, and no process is left */
    bool logs_flushed;
    bool removed;

    pthread_mutex_t committing; /* taken before the agent's lock */
    struct commit committed;
    struct commit uploading;
    int64_t uploaded; /* the number of the last commit that the controller has */
};

/* Takes up the cache and the attempts that an earlier run of the agent left. Takes the lock. */
void local_attempts_recover(struct agent *agent);
/* Makes the attempts match erosd's orders. One without an order is fenced. */
void local_attempts_follow(struct agent *agent, const json_object *orders);

void local_attempt_interrupt(struct local_attempt *attempt, const char *reason,
                             bool launch_failure);
bool local_attempt_is_told(const struct local_attempt *attempt, const char *action);
/* Stores what a restarted agent must know. Call without the lock. */
int local_attempt_save(struct local_attempt *attempt, struct error *error);

/* Finds the attempt for a request of its user's, and holds it until local_attempt_leave(). Takes
 * the lock. */
struct local_attempt *local_attempt_visit(struct agent *agent, const char *key, uid_t sender,
                                          struct error *error);

/* For an attempt's threads, which call these without the lock. */
void local_attempt_route(char route[ROUTE_MAX], const struct local_attempt *attempt,
                         const char *action);
json_object *local_attempt_message(const struct local_attempt *attempt);
int local_attempt_report(struct client *client, const struct local_attempt *attempt,
                         const char *action, json_object *message, struct error *error);
void local_attempt_leave(struct local_attempt *attempt);

/* The two threads of an attempt: files, and short messages that must not wait behind them. */
void *transfer_run(void *attempt);
void *log_sender_run(void *attempt);

#endif
