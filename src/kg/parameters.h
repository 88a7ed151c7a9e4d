/* Everything that is trained, in one array, so that one operation updates it all. */
#ifndef EROS_KG_PARAMETERS_H
#define EROS_KG_PARAMETERS_H

#include "kg/tensor.h"

struct parameter {
    char name[96];
    size_t rows, columns, offset;
    double deviation; /* of its first values; 0 leaves them as they are */
    bool ones;        /* they begin as 1 */
};

/* Zeroed, it is empty. The device owns the arrays. */
struct parameters {
    struct parameter *list;
    int count;
    bool out_of_memory;
    size_t floats;
    struct tensor *tensors; /* of the values, one for each in the list */
    float *values, *gradients, *means, *variances, *scratch;
};

/* Returns the new matrix's offset, which holds in the values and the gradients alike. */
size_t parameters_add(struct parameters *parameters, const char *name, size_t rows, size_t columns,
                      double deviation);
size_t parameters_add_ones(struct parameters *parameters, const char *name, size_t count);
/* Ends the adding. */
int parameters_allocate(struct parameters *parameters, struct device *device, bool training,
                        struct error *error);
void parameters_free(struct parameters *parameters);

/* What a checkpoint needs: the values, and AdamW's means and variances. */
void parameters_state(const struct parameters *parameters, struct tensor state[3]);

int parameters_randomise(const struct parameters *parameters, struct device *device, int seed,
                         struct error *error);

/* A longer gradient is scaled down to this length. */
#define PARAMETERS_LARGEST_NORM 1.0f

/* One AdamW step, counted from 1, which leaves the gradients zero. */
void parameters_step(const struct parameters *parameters, struct device *device, int step,
                     double rate, double decay);
/* The same without decay, for gradients that are already clipped. */
void parameters_step_unclipped(const struct parameters *parameters, struct device *device, int step,
                               double rate);

#endif
