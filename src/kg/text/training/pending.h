/*
 * The rounds that are planned but not yet merged into the agreed state, and the gradients that have
 * come for them. Every node keeps this table. The leader's plans and all gradients are checked as
 * they enter it, so that no step can be skipped or counted twice.
 */
#ifndef EROS_KG_TEXT_TRAINING_PENDING_H
#define EROS_KG_TEXT_TRAINING_PENDING_H

#include "kg/text/training/payload.h"
#include "kg/text/training/replica.h"
#include "kg/text/training/rounds.h"

enum {
    PENDING_MOST_ROUNDS = 8 /* the leader plans 3 ahead, and may be 2 ahead of a worker */
};

/* One node's consecutive steps in a round. */
struct run {
    int64_t round, first;
    int node, steps;
    uint16_t *gradient;           /* NULL until it has come */
    float losses[RUN_MOST_STEPS]; /* of each step, summed over its lessons */
    /* As its node measured them: one step, and the last gradients that it got. 0 is unknown. */
    double step_seconds, receiving_seconds;
};

/* Zeroed, it holds nothing to free. */
struct pending_rounds {
    int nodes;
    int64_t planned_rounds, merged_rounds;
    int64_t planned_steps, merged_steps, total_steps;
    struct run *runs;
};

int pending_open(struct pending_rounds *pending, int nodes, int64_t steps_done, int64_t total_steps,
                 struct error *error);
/* The leader tells a worker its `rank` and where the table begins, and the worker opens its own. */
json_object *pending_start_header(const struct pending_rounds *pending, int rank);
int pending_open_as_told(struct pending_rounds *pending, const json_object *header,
                         int64_t total_steps, int *rank, struct error *error);
void pending_free(struct pending_rounds *pending);

/* `round` must be planned and not merged. */
struct run *pending_run(const struct pending_rounds *pending, int64_t round, int node);
/* The first run of the oldest round whose gradient has not come, or NULL. */
struct run *pending_missing(const struct pending_rounds *pending);
/* Whether any round lacks the gradient of this node. */
bool pending_awaits(const struct pending_rounds *pending, int node);
/* Forgets the oldest round. */
void pending_retire(struct pending_rounds *pending);

/* The header of a plan in which each node takes its `steps`. */
json_object *pending_plan_header(const struct pending_rounds *pending, const int *steps);
int pending_enter_plan(struct pending_rounds *pending, const struct payload *payload,
                       struct error *error);

/* The header that goes with a run's gradient. */
json_object *pending_run_header(const struct run *run);
/* Takes over the payload's bytes. `sender` is the only node whose run it may be, or -1 for any. */
struct run *pending_enter_run(struct pending_rounds *pending, const struct replica *replica,
                              struct payload *payload, int sender, struct error *error);

#endif
