/*
 * A training node's links to the others. A worker has one, to the leader. The leader has one to
 * each worker, passes each gradient on to the rest, and times every link by what crosses it.
 *
 * To start, the leader sends a worker its rank and the position. The worker answers with a probe,
 * which gives a first measure of the link. If the run is under way, the agreed state follows.
 *
 * No worker can fail the leader: one that is lost, or sends something wrong, is logged and dropped.
 */
#ifndef EROS_KG_TEXT_TRAINING_PEERS_H
#define EROS_KG_TEXT_TRAINING_PEERS_H

#include "kg/team/team.h"
#include "kg/text/training/pending.h"

struct peer {
    struct link *link; /* NULL for this node, and for one that is gone or out of reach */
    int place;         /* in the team */
    struct payload incoming;
    int64_t steps_taken;
    double round_trip;
    struct timing step;               /* seconds that it computes for one */
    struct timing sending, receiving; /* seconds that a gradient takes from it, and to it */
};

/* Zeroed, it holds nothing to free. */
struct peers {
    struct team *team;
    struct replica *replica;
    struct pending_rounds *pending;
    int rank; /* 0 leads */
    struct peer nodes[ROUND_MOST_NODES];
};

/* With the first three fields set, these open `pending`. They wait until SIGTERM at most. */
int peers_lead(struct peers *peers, struct error *error);
int peers_follow(struct peers *peers, struct error *error);
void peers_free(struct peers *peers);

/* Enters what has come in `pending`, after waiting a moment if there is a node to `await`. */
int peers_receive(struct peers *peers, int await, struct error *error);
/* Sends a run that this node has computed in `seconds`. */
int peers_send_run(struct peers *peers, struct run *run, double seconds, struct error *error);

/* The rest is for the leader. */
int peers_send_plan(struct peers *peers, const int *steps, struct error *error);
void peers_drop(struct peers *peers, int node, const struct error *why);
bool peers_have_worker(const struct peers *peers);
struct node_speeds peers_speeds(const struct peers *peers);

#endif
