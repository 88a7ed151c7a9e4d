/*
 * Random numbers in streams that are named by a seed, a purpose and an index such as the step.
 * A run's position therefore says all there is to know about its generator.
 */
#ifndef EROS_KG_RANDOM_H
#define EROS_KG_RANDOM_H

#include <stddef.h>
#include <stdint.h>

struct random {
    uint64_t state;
};

struct random random_stream(uint64_t seed, const char *purpose, uint64_t index);
uint64_t random_bits(struct random *random);
uint32_t random_below(struct random *random, uint32_t limit);
/* In [0, 1). */
double random_uniform(struct random *random);
void random_normals(struct random *random, float *values, size_t count, double deviation);
/* Fills `order` with 0 to count - 1, shuffled. */
void random_order(struct random *random, int32_t *order, size_t count);

#endif
