/*
 * What the messages of a team and of a plain split hold. A peer has proved who runs it, but it may
 * be of another release or broken, so each reader checks the kind, the size and every field. They
 * do no I/O, which lets the fuzzer reach them. text/passes.h has the messages about passes.
 */
#ifndef EROS_KG_TEAM_MESSAGES_H
#define EROS_KG_TEAM_MESSAGES_H

#include "kg/graph/branch.h"
#include "kg/team/link.h"
#include "lib/base/json.h"

/* The object in a message of that kind. */
json_object *message_json(const struct message *message, enum message_kind kind,
                          struct error *error);

/* MESSAGE_TASK: what a leader wants of a worker. */
struct worker_task {
    bool serves_graph;           /* the rest is for one that shares the work instead */
    struct graph_identity graph; /* of width 0 without a graph branch */
    int prompt_version;
};

json_object *worker_task_write(const struct worker_task *task);
int worker_task_read(struct worker_task *task, const struct message *message, struct error *error);

/* MESSAGE_OFFER: fails, naming a key, unless it has all of `settings`. */
int offer_match(const struct message *message, json_object *settings, struct error *error);

/* MESSAGE_IDENTITY: the model that a graph node serves. */
json_object *graph_identity_write(const struct graph_identity *identity);
int graph_identity_read(struct graph_identity *identity, const struct message *message,
                        struct error *error);

/* MESSAGE_QUESTION, as it travels. */
struct graph_question {
    int32_t view, count;
    struct pair pairs[GRAPH_BATCH];
};

int graph_question_read(struct graph_question *question, const struct message *message,
                        int entities, struct error *error);

bool pairs_are_within(const struct pair *pairs, size_t count, int entities);

#endif
