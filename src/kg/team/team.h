/*
 * Several nodes at one command. The leader reads the input, keeps the checkpoints and writes the
 * results. Each worker listens, and the leader calls it and gives it a task: to serve the graph
 * branch, if the leader cannot hold both, or else to run the leader's command from its own files.
 * Such a worker offers itself once it has loaded, with digests of what it has, and is admitted if
 * those equal the leader's. One that lacks the room or the files just ends.
 *
 * The calls go on in threads, so that a worker which is late or never comes holds nothing up.
 */
#ifndef EROS_KG_TEAM_TEAM_H
#define EROS_KG_TEAM_TEAM_H

#include "kg/graph/branch.h"
#include "kg/team/meeting.h"
#include "lib/base/json.h"

enum {
    TEAM_MOST_WORKERS = 255
};

struct team;

/* A leader's, with no worker yet. */
struct team *team_new(struct error *error);
/* Tells the workers that they are done if the command `succeeded`. It takes NULL. */
void team_close(struct team *team, bool succeeded);

/* These three take NULL, for one process. */
bool team_is_worker(const struct team *team);
/* The workers that were called to share the work. */
int team_size(const struct team *team);
/* Whether team_give_graph may be called: once, and before team_call. */
bool team_can_take_graph(const struct team *team);

/* The leader's side. `addresses` are HOST:PORT, with commas between. */
int team_set_workers(struct team *team, const char *addresses, bool has_graph,
                     const struct meeting *meeting, struct error *error);
/* Waits for the first worker and makes it the graph node. */
struct graph_branch *team_give_graph(struct team *team, struct error *error);
/* Begins to call all others. `graph` is NULL without a graph branch. */
int team_call(struct team *team, const struct graph_identity *graph, int prompt_version,
              struct error *error);

/*
 * Admits each worker that has offered equal settings, and dismisses one that has offered others.
 * It returns how many are admitted, once no offer is outstanding, after `seconds` or at SIGTERM.
 */
int team_gather(struct team *team, json_object *settings, double seconds);
/* The workers that are neither admitted nor gone. */
int team_outstanding(const struct team *team);
/* How long the user allows a node for starting. */
double team_wait(const struct team *team);
/* For other work, every worker must offer anew. What it sends before that is discarded. */
void team_await_offers(struct team *team);
/* NULL unless that worker is admitted. */
struct link *team_worker(struct team *team, int index);
/* Logs why, and closes its link. */
void team_drop(struct team *team, int index, const struct error *why);

/* A worker's side. This waits for the leader's task. The caller keeps `leader`. */
struct team *team_join(struct link *leader, struct error *error);
bool team_wants_graph(const struct team *team);
/* The leader's graph model, or NULL if it has none. */
const struct graph_identity *team_graph(const struct team *team);
int team_prompt_version(const struct team *team);
int team_offer(struct team *team, json_object *settings, struct error *error);
struct link *team_leader(struct team *team);

#endif
