#include "kg/text/training/replica.h"

#include <math.h>
#include <string.h>
#include <sys/param.h>

#include "kg/memory.h"

enum {
    STATE_ARRAYS = 3,
    VARIANCES = 2
};

static struct device *device_of(const struct replica *replica)
{
    return replica->training->contents.device;
}

static size_t array_bytes(const struct replica *replica)
{
    return replica->parameters->floats * sizeof(float);
}

size_t replica_state_bytes(const struct replica *replica)
{
    return STATE_ARRAYS * array_bytes(replica);
}

size_t replica_gradient_bytes(const struct replica *replica)
{
    return replica->parameters->floats * sizeof(uint16_t);
}

int replica_open(struct replica *replica, const struct parameters *parameters,
                 const struct training *training, double rate, struct error *error)
{
    *replica = (struct replica){parameters, training, .rate = rate};
    if (!(replica->agreed = NEW(float, STATE_ARRAYS * parameters->floats, error)) ||
        !(replica->gradient = NEW(float, parameters->floats, error)) ||
        !(replica->sum = NEW(float, parameters->floats, error)))
        return -1;
    replica_agree(replica);
    return 0;
}

void replica_free(struct replica *replica)
{
    free(replica->agreed);
    free(replica->gradient);
    free(replica->sum);
}

void replica_agree(struct replica *replica)
{
    struct tensor state[STATE_ARRAYS];
    parameters_state(replica->parameters, state);
    for (size_t i = 0; i < STATE_ARRAYS; i++)
        device_download(device_of(replica), replica->agreed + i * state[i].rows, state[i].data,
                        array_bytes(replica));
    replica->guessing = false;
}

static void upload_agreed(struct replica *replica)
{
    struct tensor state[STATE_ARRAYS];
    parameters_state(replica->parameters, state);
    for (size_t i = 0; i < STATE_ARRAYS; i++)
        device_upload(device_of(replica), state[i].data, replica->agreed + i * state[i].rows,
                      array_bytes(replica));
    replica->guessing = false;
}

void replica_restore(struct replica *replica)
{
    if (replica->guessing)
        upload_agreed(replica);
}

int replica_adopt(struct replica *replica, const float *state, struct error *error)
{
    size_t floats = replica->parameters->floats;
    for (size_t i = 0; i < STATE_ARRAYS * floats; i++)
        if (!isfinite(state[i]) || (i >= VARIANCES * floats && state[i] < 0))
            return fail(error, "it sent parameters that training cannot have made");
    memcpy(replica->agreed, state, replica_state_bytes(replica));
    upload_agreed(replica);
    return 0;
}

static float from_bf16(uint16_t half)
{
    uint32_t bits = (uint32_t)half << 16;
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

/* To the nearest, and ties to even. The errors have no bias, so none is carried to the next run. */
static uint16_t to_bf16(float value)
{
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return (uint16_t)((bits + 0x7fff + (bits >> 16 & 1)) >> 16);
}

static int adam_number(int64_t step)
{
    return (int)MIN(step + 1, INT32_MAX);
}

static double rate_at(const struct replica *replica, int64_t step)
{
    return replica->rate * training_pace(replica->training, step);
}

static void upload_gradient(const struct replica *replica)
{
    device_upload(device_of(replica), replica->parameters->gradients, replica->gradient,
                  array_bytes(replica));
}

static void take_step(struct replica *replica, int64_t step)
{
    parameters_step_unclipped(replica->parameters, device_of(replica), adam_number(step),
                              rate_at(replica, step));
    replica->guessing = true;
}

void replica_replay(struct replica *replica, int64_t first, int steps, const uint16_t *gradient,
                    float scale)
{
    size_t floats = gradient ? replica->parameters->floats : 0;
#pragma omp simd
    for (size_t i = 0; i < floats; i++)
        replica->gradient[i] = scale * from_bf16(gradient[i]);
    for (int64_t step = first; step < first + steps; step++) {
        if (gradient && step == first + (steps - 1) / 2)
            upload_gradient(replica);
        take_step(replica, step);
    }
}

bool replica_collect(struct replica *replica)
{
    size_t floats = replica->parameters->floats;
    float *gradient = replica->gradient, *sum = replica->sum;
    device_download(device_of(replica), gradient, replica->parameters->gradients,
                    array_bytes(replica));
    double squares = 0;
#pragma omp simd reduction(+ : squares)
    for (size_t i = 0; i < floats; i++)
        squares += (double)gradient[i] * gradient[i];
    float scale = (float)(PARAMETERS_LARGEST_NORM / fmax(PARAMETERS_LARGEST_NORM, sqrt(squares)));
#pragma omp simd
    for (size_t i = 0; i < floats; i++) {
        gradient[i] *= scale;
        sum[i] += gradient[i];
    }
    return isfinite(squares);
}

void replica_step(struct replica *replica, int64_t step, int times)
{
    for (int i = 0; i < times; i++) {
        upload_gradient(replica);
        take_step(replica, step);
    }
}

uint16_t *replica_finish_run(struct replica *replica, struct error *error)
{
    size_t floats = replica->parameters->floats;
    uint16_t *gradient = NEW(uint16_t, floats, error);
    if (!gradient)
        return NULL;
#pragma omp simd
    for (size_t i = 0; i < floats; i++)
        gradient[i] = to_bf16(replica->sum[i]);
    memset(replica->sum, 0, array_bytes(replica));
    device_zero(device_of(replica), replica->parameters->gradients, array_bytes(replica));
    return gradient;
}

bool replica_is_plausible(const struct replica *replica, const uint16_t *gradient, int steps)
{
    size_t floats = replica->parameters->floats;
    double squares = 0, room_for_rounding = 1.01;
#pragma omp simd reduction(+ : squares)
    for (size_t i = 0; i < floats; i++)
        squares += (double)from_bf16(gradient[i]) * from_bf16(gradient[i]);
    return sqrt(squares) <= room_for_rounding * steps * PARAMETERS_LARGEST_NORM;
}
