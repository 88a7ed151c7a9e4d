/*
 * One pass of the text branch between a leader and a worker. The pairs go out with the graph
 * branch's vectors, and the logits come back, so a worker needs neither the queries nor the graph
 * model. It words the prompts itself, and its offer's digests make sure that they are the leader's.
 * A worker answers its passes in the order in which they came.
 */
#ifndef EROS_KG_TEXT_PASSES_H
#define EROS_KG_TEXT_PASSES_H

#include "kg/team/link.h"
#include "kg/text/branch.h"

/* All that a pair's logits depend on besides the pair and its vector, as a worker offers it. */
json_object *passes_describe(const struct text_branch *branch, struct error *error);

/* What a leader remembers of a pass that it has sent. */
struct pass_label {
    uint64_t number;
    uint32_t pairs;
};

int pass_send(struct link *worker, const struct text_branch *branch, struct pass_label label,
              const struct pair *pairs, const float *vectors, struct error *error);

/* The arrays point into the message. */
struct pass_question {
    struct pass_label label;
    const struct pair *pairs;
    const float *vectors;
};

/* Fails unless the message is a pass for this branch's entities and graph model. */
int pass_read_question(const struct message *message, const struct text_branch *branch,
                       struct pass_question *question, struct error *error);

/* `logits` points into the message. `was_idle`: the worker had to wait for this pass. */
struct pass_answer {
    const float *logits;
    bool was_idle;
};

/* Fails unless the message has the logits for that pass. */
int pass_read_answer(const struct message *message, const struct text_branch *branch,
                     struct pass_label label, struct pass_answer *answer, struct error *error);

/* A worker's side: waits for the next pass, answers it, and returns its number of pairs or -1. */
int pass_answer_next(struct link *leader, struct text_branch *branch, struct error *error);

#endif
