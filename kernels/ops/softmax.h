/*
 * Softmax, cross-entropy and its gradient in one pass over the scores. Each row's loss is added to
 * `losses`, and its scores are replaced by `scale` times their gradient.
 */
#ifndef EROS_KERNELS_OPS_SOFTMAX_H
#define EROS_KERNELS_OPS_SOFTMAX_H

#include <stdint.h>

#define SOFTMAX_OPS(X) X(softmax_loss) X(soft_target_loss) X(sampled_softmax_loss)

struct softmax_loss {
    float *scores;
    const int32_t *targets; /* the right column of each row */
    float *losses;
    int rows, columns;
    float scale;
};

/* For rows with several right answers. */
struct soft_target_loss {
    float *scores;
    const float *targets; /* shaped as the scores; a row's sum is its weight */
    float *losses;
    int rows, columns;
    float scale;
};

/*
 * The right answer, whose score is queries[i] . table[targets[i]], against a sample that all rows
 * share. A sample that is the row's own target is left out.
 */
struct sampled_softmax_loss {
    float *scores; /* a column for each sample */
    const float *queries, *table;
    const int32_t *targets, *samples;
    float *d_targets; /* the gradient of each right answer's score */
    float *losses;
    int rows, columns, width;
    float offset; /* added to a sample's score: the log of how many it stands for */
    float scale;
};

#endif
