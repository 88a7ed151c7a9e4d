#ifndef EROS_KERNELS_OPS_RANK_H
#define EROS_KERNELS_OPS_RANK_H

#include <stdint.h>

#define RANK_OPS(X) X(filtered_rank)

/*
 * The place of each row's target, from 1, once its other right answers are set aside. Ties and NaN
 * count against the target.
 */
struct filtered_rank {
    const float *scores;
    const int32_t *targets;
    /* Row i's right answers, each once and its target too: answers[begins[i]] up to ends[i]. */
    const int32_t *answers, *begins, *ends;
    float *ranks;
    int rows, columns;
};

#endif
