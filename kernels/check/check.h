/*
 * Holds each operation against a float64 reference. The tests and `eros-kg selftest` run these.
 *
 * check_NAME makes arrays, runs op_NAME on their `device` sides, computes what is `expected` from
 * their `host` sides, and compares. What it makes is freed for it.
 */
#ifndef EROS_KERNELS_CHECK_CHECK_H
#define EROS_KERNELS_CHECK_CHECK_H

#include <math.h>

#include "kernels/ops.h"

struct check;

struct check_case {
    const char *name;
    void (*run)(struct check *check);
};

struct check_result {
    double error;      /* the largest, as a share of the largest expected value */
    char failure[640]; /* empty if it passed */
};

/* One for each operation, ending with a NULL name. */
extern const struct check_case check_cases[];

/* Small shapes suit the emulator and a quick test of health; large ones fill a card. */
struct check_result check_run(const struct check_case *which, struct device *device, bool large,
                              uint64_t seed);

struct floats {
    float *host, *device;
    double *expected;
    size_t count;
};

struct indices {
    int32_t *host, *device;
};

/* What FP32 sums of a few thousand terms stay within. */
#define CHECK_FP32 2e-5

/* Significant bits. */
enum {
    FP8_BITS = 4,
    BF16_BITS = 8,
};

/* To the nearest number of that many significant bits, ties to even. */
double check_round(double number, int bits);

struct device *check_device(const struct check *check);
int check_size(const struct check *check, int small, int large);
/* Uniform in [0, 1). */
double check_uniform(struct check *check);

/* These leave the check at once, as failed, without memory. */
void *check_host_memory(struct check *check, size_t count, size_t size); /* zeroed */
void *check_device_copy(struct check *check, const void *host, size_t count, size_t size);
/* Uniform in [low, high). `expected` starts as the same values, for operations that work in place.
 */
struct floats check_input(struct check *check, size_t count, double low, double high);
/* NaN on the device, so that an element left unwritten fails. `expected` starts as zeros. */
struct floats check_output(struct check *check, size_t count);
/* Uniform in [0, limit). */
struct indices check_indices(struct check *check, size_t count, int limit);
/* Sends changes made to `host` to the device and to `expected`. */
void check_update(struct check *check, struct floats array);

/* Fails on NaN, or if an element is off by more than `tolerance` times the largest expected. */
void check_compare(struct check *check, const char *name, struct floats array, double tolerance);

#define DECLARE_CHECK(name) void check_##name(struct check *check);
ALL_OPS(DECLARE_CHECK)

#endif
