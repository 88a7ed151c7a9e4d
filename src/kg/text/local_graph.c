/* eros-kg text, without a graph branch. */
#include "kg/text/commands.h"

static int open_none(const struct graph_access *access, struct device *device,
                     struct graph_branch **branch, struct error *error)
{
    (void)access, (void)device, (void)error;
    *branch = NULL;
    return 0;
}

static int run_here(text_command *command, int argc, char **argv, struct error *error)
{
    return command(argc, argv, &(struct graph_access){.rung = "text", .open = open_none}, error);
}

int command_text_train(int argc, char **argv, struct error *error)
{
    return run_here(text_train, argc, argv, error);
}

int command_text_eval(int argc, char **argv, struct error *error)
{
    return run_here(text_eval, argc, argv, error);
}

int command_text_predict(int argc, char **argv, struct error *error)
{
    return run_here(text_predict, argc, argv, error);
}
