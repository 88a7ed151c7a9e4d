/*
 * What `complex train` and `graph train` do alike, before and after their own work.
 *
 * A command looks at its checkpoint before it reads the data, since a resumed run must split them
 * as it did when it began. It writes metrics.json last, which marks the model as whole.
 */
#ifndef EROS_KG_TRAIN_COMMAND_H
#define EROS_KG_TRAIN_COMMAND_H

#include "kg/checkpoint.h"
#include "kg/compute.h"
#include "kg/dataset.h"

struct train_command {
    struct dataset_options data;
    const char *out;
    int eval_limit;
    struct compute_options compute;
    struct checkpoint checkpoint;
    struct checkpoint_origin saved; /* not an option: train_command_begin() fills it */
};

/* With the options parsed, catches SIGTERM, looks at any checkpoint and opens the device. */
struct device *train_command_begin(struct train_command *command, const char *kind,
                                   struct error *error);

/* Shows the measures with `print`, if there are any, and stores them. */
int train_command_report(const struct train_command *command, json_object *metrics,
                         void (*print)(json_object *metrics), struct error *error);

#endif
