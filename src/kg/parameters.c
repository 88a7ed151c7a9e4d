#include "kg/parameters.h"

#include <sys/param.h>

#include "kg/memory.h"
#include "lib/base/text.h"

/* cuBLAS has faster kernels for aligned matrices. */
enum {
    ALIGNED_FLOATS = 64
};

size_t parameters_add(struct parameters *parameters, const char *name, size_t rows, size_t columns,
                      double deviation)
{
    struct parameter *list = reallocarray(parameters->list, parameters->count + 1, sizeof *list);
    if (!list) {
        parameters->out_of_memory = true;
        return 0;
    }
    parameters->list = list;
    struct parameter *added = &list[parameters->count++];
    *added = (struct parameter){"", rows, columns, parameters->floats, deviation, false};
    TEXT_PUT(added->name, "%s", name);
    parameters->floats += roundup(rows * MAX(columns, 1), ALIGNED_FLOATS);
    return added->offset;
}

size_t parameters_add_ones(struct parameters *parameters, const char *name, size_t count)
{
    size_t offset = parameters_add(parameters, name, count, 0, 0);
    if (!parameters->out_of_memory)
        parameters->list[parameters->count - 1].ones = true;
    return offset;
}

int parameters_allocate(struct parameters *parameters, struct device *device, bool training,
                        struct error *error)
{
    parameters->values = DEVICE_NEW(device, float, parameters->floats);
    if (training) {
        parameters->gradients = DEVICE_NEW(device, float, parameters->floats);
        parameters->means = DEVICE_NEW(device, float, parameters->floats);
        parameters->variances = DEVICE_NEW(device, float, parameters->floats);
        parameters->scratch = DEVICE_NEW(device, float, ADAMW_SCRATCH);
    }
    parameters->tensors = NEW(struct tensor, parameters->count, error);
    if (!parameters->tensors || parameters->out_of_memory)
        return fail_memory(error);
    for (int i = 0; i < parameters->count; i++) {
        const struct parameter *p = &parameters->list[i];
        parameters->tensors[i] =
            (struct tensor){p->name, parameters->values + p->offset, p->rows, p->columns};
    }
    return 0;
}

void parameters_free(struct parameters *parameters)
{
    free(parameters->list);
    free(parameters->tensors);
}

static int fill_with_ones(struct device *device, const struct tensor *tensor, struct error *error)
{
    AUTO_FREE float *ones = NEW(float, tensor_count(tensor), error);
    if (!ones)
        return -1;
    for (size_t i = 0; i < tensor_count(tensor); i++)
        ones[i] = 1;
    device_upload(device, tensor->data, ones, tensor_count(tensor) * sizeof *ones);
    return 0;
}

int parameters_randomise(const struct parameters *parameters, struct device *device, int seed,
                         struct error *error)
{
    for (int i = 0; i < parameters->count; i++) {
        const struct parameter *p = &parameters->list[i];
        const struct tensor *tensor = &parameters->tensors[i];
        if ((p->ones && fill_with_ones(device, tensor, error) < 0) ||
            (p->deviation > 0 && tensor_randomise(device, tensor, seed, p->deviation, error) < 0))
            return -1;
    }
    return 0;
}

void parameters_state(const struct parameters *parameters, struct tensor state[3])
{
    state[0] = (struct tensor){"values", parameters->values, .rows = parameters->floats};
    state[1] = (struct tensor){"means", parameters->means, .rows = parameters->floats};
    state[2] = (struct tensor){"variances", parameters->variances, .rows = parameters->floats};
}

void parameters_step(const struct parameters *parameters, struct device *device, int step,
                     double rate, double decay)
{
    op_adamw(device, &(struct adamw){parameters->values, parameters->gradients, parameters->means,
                                     parameters->variances, parameters->floats, step, (float)rate,
                                     (float)decay, PARAMETERS_LARGEST_NORM, parameters->scratch});
}

void parameters_step_unclipped(const struct parameters *parameters, struct device *device, int step,
                               double rate)
{
    op_adamw(device,
             &(struct adamw){parameters->values, parameters->gradients, parameters->means,
                             parameters->variances, parameters->floats, step, .rate = (float)rate});
}
