/*
 * Data-parallel fine-tuning: several nodes, each with the whole model.
 *
 * The steps are those of one node: the same lessons in the same order, at the same learning rates.
 * The leader deals them out in rounds. In a round each node takes a run of consecutive steps, and
 * sends the others its gradient. While that travels the node takes its run of the next round, and
 * only then merges the earlier round into the agreed state:
 *
 *     leader    run 0 | run 1, merge 0 | run 2, merge 1 | ...
 *     links           | gradients 0    | gradients 1    | ...
 *     worker    run 0 | run 1, merge 0 | run 2, merge 1 | ...
 *
 * The agreed state is an ordinary position of struct training, with every earlier step in it once.
 * The leader saves only that, so any number of nodes can resume it, and a stop loses no more than
 * the two rounds under way. The leader itself takes the runs of a worker that is lost, or so slow
 * that it was dropped. With no worker left, it goes on as one node does.
 *
 * replica.h has the arithmetic, rounds.h the length of a round, and peers.h the messages.
 */
#ifndef EROS_KG_TEXT_TRAINING_PARALLEL_H
#define EROS_KG_TEXT_TRAINING_PARALLEL_H

#include "kg/text/training/peers.h"
#include "kg/text/training/trainer.h"

/* Zeroed, it holds nothing to free. */
struct parallel_training {
    struct text_trainer *trainer;
    struct replica replica;
    struct pending_rounds pending;
    struct peers peers;
    struct tensor step_losses;
    int64_t worked_rounds;
    int interval; /* steps of each node in a round, or 0 to go by measurements */

    /* The rest is the leader's. */
    double gather_until;     /* it trains alone while workers load; 0 once that is over */
    double straggling_since; /* or 0 */
    int64_t straggling_from_round;
    /* Of the round merged last. */
    int64_t first_step;
    float losses[ROUND_MOST_NODES * RUN_MOST_STEPS];
};

/* Makes training_run() share the trainer's steps with the team's workers. */
void parallel_lead(struct parallel_training *training, struct text_trainer *trainer,
                   struct team *team, int interval);
/* Adds `parallel` to the metrics, if any worker joined. */
void parallel_record(const struct parallel_training *training, json_object *metrics);

/* A worker's whole training. It ends with the leader's parameters. */
int parallel_follow(struct parallel_training *training, struct text_trainer *trainer,
                    struct team *team, int interval, struct error *error);

void parallel_free(struct parallel_training *training);

#endif
