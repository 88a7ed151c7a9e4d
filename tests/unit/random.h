/* Seeded random numbers, the same on every machine. */
#ifndef EROS_TESTS_UNIT_RANDOM_H
#define EROS_TESTS_UNIT_RANDOM_H

#include <stdbool.h>
#include <stdlib.h>

static inline void seed_random(int seed)
{
    /* Neighbouring seeds would start alike. */
    srand48((long)seed * 2654435761L);
    drand48();
}

static inline double between(double least, double most)
{
    return least + (most - least) * drand48();
}

static inline int one_of(int count)
{
    return (int)between(0, count);
}

static inline bool happens(double chance)
{
    return drand48() < chance;
}

#endif
