#include "kernels/check/check.h"

#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>

struct owned {
    struct owned *next;
    void *on_device;
    max_align_t on_host[];
};

struct check {
    struct device *device;
    bool large;
    unsigned short random[3];
    bool compared;
    struct owned *owned;
    struct check_result result;
    jmp_buf leave;
};

#define CASE(name) {#name, check_##name},
const struct check_case check_cases[] = {ALL_OPS(CASE){NULL, NULL}};

static _Noreturn void give_up(struct check *check, const char *why)
{
    snprintf(check->result.failure, sizeof check->result.failure, "%s", why);
    longjmp(check->leave, 1);
}

static void require_device(struct check *check)
{
    if (device_fault(check->device))
        give_up(check, device_fault(check->device));
}

static void run_until_failure(const struct check_case *which, struct check *check)
{
    if (setjmp(check->leave) != 0)
        return;
    which->run(check);
    if (!check->compared)
        give_up(check, "nothing was compared");
}

struct check_result check_run(const struct check_case *which, struct device *device, bool large,
                              uint64_t seed)
{
    struct check check = {
        .device = device, .large = large, .random = {seed >> 32, seed >> 16, seed}};
    run_until_failure(which, &check);
    while (check.owned) {
        struct owned *owned = check.owned;
        check.owned = owned->next;
        device_free(device, owned->on_device);
        free(owned);
    }
    return check.result;
}

double check_round(double number, int bits)
{
    int exponent;
    double fraction = frexp(number, &exponent);
    return ldexp(rint(ldexp(fraction, bits)), exponent - bits);
}

struct device *check_device(const struct check *check)
{
    return check->device;
}

int check_size(const struct check *check, int small, int large)
{
    return check->large ? large : small;
}

double check_uniform(struct check *check)
{
    return erand48(check->random);
}

static struct owned *own(struct check *check, size_t host_bytes)
{
    struct owned *owned = calloc(1, sizeof *owned + host_bytes);
    if (!owned)
        give_up(check, "out of memory");
    owned->next = check->owned;
    return check->owned = owned;
}

void *check_host_memory(struct check *check, size_t count, size_t size)
{
    return own(check, count * size)->on_host;
}

void *check_device_copy(struct check *check, const void *host, size_t count, size_t size)
{
    struct owned *owned = own(check, 0);
    owned->on_device = device_clone(check->device, host, count, size);
    require_device(check);
    return owned->on_device;
}

struct floats check_output(struct check *check, size_t count)
{
    struct floats array = {.count = count};
    array.host = check_host_memory(check, count, sizeof(float));
    array.expected = check_host_memory(check, count, sizeof(double));
    for (size_t i = 0; i < count; i++)
        array.host[i] = NAN;
    array.device = check_device_copy(check, array.host, count, sizeof(float));
    return array;
}

void check_update(struct check *check, struct floats array)
{
    for (size_t i = 0; i < array.count; i++)
        array.expected[i] = array.host[i];
    device_upload(check->device, array.device, array.host, array.count * sizeof(float));
}

struct floats check_input(struct check *check, size_t count, double low, double high)
{
    struct floats array = check_output(check, count);
    for (size_t i = 0; i < count; i++)
        array.host[i] = (float)(low + (high - low) * check_uniform(check));
    check_update(check, array);
    return array;
}

struct indices check_indices(struct check *check, size_t count, int limit)
{
    int32_t *host = check_host_memory(check, count, sizeof *host);
    for (size_t i = 0; i < count; i++)
        host[i] = (int32_t)(check_uniform(check) * limit);
    return (struct indices){host, check_device_copy(check, host, count, sizeof *host)};
}

void check_compare(struct check *check, const char *name, struct floats array, double tolerance)
{
    float *actual = check_host_memory(check, array.count, sizeof *actual);
    device_download(check->device, actual, array.device, array.count * sizeof *actual);
    require_device(check);
    double largest = 1e-30;
    for (size_t i = 0; i < array.count; i++)
        largest = fmax(largest, fabs(array.expected[i]));
    for (size_t i = 0; i < array.count; i++) {
        double error = fabs(actual[i] - array.expected[i]) / largest;
        if (!(error <= tolerance)) {
            char why[256];
            snprintf(why, sizeof why, "%s[%zu] is %.9g, not %.9g", name, i, actual[i],
                     array.expected[i]);
            give_up(check, why);
        }
        check->result.error = fmax(check->result.error, error);
        check->compared = true;
    }
}
