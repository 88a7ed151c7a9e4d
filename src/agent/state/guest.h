/* One attempt's stay on this node. Unless noted, call these with the agent's lock held. */
#ifndef EROS_AGENT_STATE_GUEST_H
#define EROS_AGENT_STATE_GUEST_H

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

struct guest {
    /* Fixed at creation. */
    struct agent *agent;
    char key[ATTEMPT_KEY_MAX];
    char folder[PATH_MAX];
    char spool[PATH_MAX]; /* blobs: manifests, and checkpoints that await their upload */
    int64_t job_id;
    struct identity user;
    pid_t batch_step_pid; /* 0 unless the script runs here */

    struct guest *next;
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
void guests_recover(struct agent *agent);
/* Makes the guests match erosd's orders. One without an order is fenced. */
void guests_follow(struct agent *agent, const json_object *orders);

void guest_interrupt(struct guest *guest, const char *reason, bool launch_failure);
bool guest_is_told(const struct guest *guest, const char *action);
/* Stores what a restarted agent must know. Call without the lock. */
int guest_save(struct guest *guest, struct error *error);

/* Finds the guest for a request of its user's, and holds it until guest_leave(). Takes the lock. */
struct guest *guest_visit(struct agent *agent, const char *key, uid_t sender, struct error *error);

/* For a guest's threads, which call these without the lock. */
void guest_route(char route[ROUTE_MAX], const struct guest *guest, const char *action);
json_object *guest_message(const struct guest *guest);
int guest_report(struct client *client, const struct guest *guest, const char *action,
                 json_object *message, struct error *error);
void guest_leave(struct guest *guest);

/* The two threads of a guest: files, and short messages that must not wait behind them. */
void *porter_run(void *guest);
void *courier_run(void *guest);

#endif
