/*
 * The few highest of many scores. One pass keeps them in a heap whose root is the worst so far, so
 * most scores cost one comparison.
 */
#ifndef EROS_KG_BEST_H
#define EROS_KG_BEST_H

#include <stdint.h>

/* Writes the places of the `top` highest of `count` scores, best first: ties by place, NaN last. */
void best_scores(const float *scores, int count, int32_t *places, int top);

#endif
