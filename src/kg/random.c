#include "kg/random.h"

#include <math.h>

/* SplitMix64, by Steele, Lea and Flood. */
uint64_t random_bits(struct random *random)
{
    uint64_t bits = random->state += 0x9e3779b97f4a7c15;
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
    return bits ^ (bits >> 31);
}

static void absorb(struct random *random, uint64_t value)
{
    random->state = random_bits(random) ^ value;
}

struct random random_stream(uint64_t seed, const char *purpose, uint64_t index)
{
    struct random random = {seed};
    while (*purpose)
        absorb(&random, (unsigned char)*purpose++);
    absorb(&random, index);
    absorb(&random, 0);
    return random;
}

uint32_t random_below(struct random *random, uint32_t limit)
{
    return (uint32_t)(((__uint128_t)random_bits(random) * limit) >> 64);
}

double random_uniform(struct random *random)
{
    return (double)(random_bits(random) >> 11) * 0x1p-53;
}

void random_normals(struct random *random, float *values, size_t count, double deviation)
{
    for (size_t i = 0; i < count; i += 2) {
        float radius = (float)deviation * sqrtf(-2 * logf((float)(1 - random_uniform(random))));
        float angle = (float)(2 * M_PI * random_uniform(random));
        values[i] = radius * cosf(angle);
        if (i + 1 < count)
            values[i + 1] = radius * sinf(angle);
    }
}

void random_order(struct random *random, int32_t *order, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        size_t other = random_below(random, i + 1);
        if (other != i)
            order[i] = order[other];
        order[other] = (int32_t)i;
    }
}
