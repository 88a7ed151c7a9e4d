#include "kg/train_command.h"

#include "kg/model_folder.h"

struct device *train_command_begin(struct train_command *command, const char *kind,
                                   struct error *error)
{
    if (checkpoint_begin(&command->checkpoint, error) < 0 ||
        checkpoint_peek(&command->checkpoint, kind, &command->saved, error) < 0)
        return NULL;
    command->data.trained_on = command->saved.data;
    return compute_open(&command->compute, error);
}

int train_command_report(const struct train_command *command, json_object *metrics,
                         void (*print)(json_object *metrics), struct error *error)
{
    if (metrics_check_measured(metrics))
        print(metrics);
    return metrics_save(command->out, metrics, error);
}
