/* The steps that fine-tune the adapters, the head and the graph's projection. */
#ifndef EROS_KG_TEXT_TRAINER_H
#define EROS_KG_TEXT_TRAINER_H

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
    int64_t ordered_epoch; /* from 1 */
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

#endif
