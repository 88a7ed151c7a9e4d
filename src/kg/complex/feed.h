/*
 * Gives ComplEx its batches. An epoch is a shuffle of every triple and its reciprocal. The shuffle
 * comes from the seed and the epoch, and the negatives from the seed and the step, so a resumed run
 * needs no state but its step. Each batch goes to the same place on the device, which lets a card
 * replay the step.
 */
#ifndef EROS_KG_COMPLEX_FEED_H
#define EROS_KG_COMPLEX_FEED_H

#include "kernels/ops.h"
#include "kg/dataset.h"

struct complex_feed {
    /* The caller sets these. */
    struct device *device;
    const struct triples *triples;
    int entities, relations, batch, negatives, seed;

    int64_t epoch_steps;
    int64_t ordered_epoch;
    int32_t *order;
    int32_t *indices, *device_indices; /* of one step */
};

/* On the device. Subjects, objects and negatives lie end to end. */
struct complex_batch {
    const int32_t *subjects, *objects, *negatives, *relations;
    int count;
};

/* Lowers `batch` to the size of an epoch if it is larger. */
int complex_feed_start(struct complex_feed *feed, struct error *error);
void complex_feed_free(struct complex_feed *feed);

/* Depends only on the seed and the step. Batches of one size lie at the same addresses. */
struct complex_batch complex_feed_batch(struct complex_feed *feed, int64_t step);

#endif
