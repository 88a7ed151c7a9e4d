/*
 * The steps that fine-tune the adapters, the head and the graph's projection. A step's number alone
 * decides its lessons and its learning rate, so any node can take any step.
 */
#ifndef EROS_KG_TEXT_TRAINING_TRAINER_H
#define EROS_KG_TEXT_TRAINING_TRAINER_H

#include "kg/text/branch.h"
#include "kg/training.h"

struct text_schedule {
    int epochs, batch, pairs, seed;
    double rate;
};

/* Zeroed, it holds nothing to free. */
struct text_trainer {
    struct text_branch *branch;
    struct text_schedule schedule;
    struct training training;
    struct pairs lessons;
    int64_t ordered_epoch, fed_epoch; /* from 1 */
    /* Other nodes may take some steps, so the graph branch is not asked ahead. Never set it again
     * once a step was taken without it. */
    bool skips_steps;
    int32_t *order;
    struct pair *ordered;
    struct tensor saved[4];
    float *targets, *device_targets;
};

/* Resumes from a checkpoint, or else gives the parameters their first values. */
int text_trainer_start(struct text_trainer *trainer, struct text_branch *branch,
                       const struct text_schedule *schedule, const struct dataset *dataset,
                       struct checkpoint *checkpoint, json_object *settings, struct error *error);
void text_trainer_free(struct text_trainer *trainer);

/* The `step` of struct training: a gradient, then Adam. */
int text_trainer_step(void *trainer, int64_t step, struct error *error);

int text_trainer_batch_size(const struct text_trainer *trainer, int64_t step);
/* Adds to the parameters' gradients, and to `losses`, which has BATCH_MOST_PAIRS sums. */
int text_trainer_add_gradient(struct text_trainer *trainer, int64_t step,
                              const struct tensor *losses, struct error *error);

#endif
