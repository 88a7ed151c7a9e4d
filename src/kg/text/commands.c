/* eros-kg text: the graph branch, if there is one, runs in the same process. */
#include "kg/text/commands.h"

#include "kg/command.h"

static int open_local(const struct graph_access *access, struct device *device,
                      struct graph_branch **branch, struct error *error)
{
    const char *folder = *(const char *const *)access->settings;
    return folder && !(*branch = graph_branch_load(folder, device, error)) ? -1 : 0;
}

static int run_here(text_command *command, int argc, char **argv, struct error *error)
{
    const char *folder = NULL;
    struct graph_access access = {
        .variant = "text",
        .options = {OPTION_TEXT("graph", "DIR", &folder, "what 'graph train' wrote, to fuse with")},
        .open = open_local,
        .settings = &folder};
    return command(argc, argv, &access, error);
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
