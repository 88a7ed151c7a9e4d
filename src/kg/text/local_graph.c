/* eros-kg text: the graph branch, if there is one, runs in the same process. */
#include "kg/memory.h"
#include "kg/text/commands.h"

struct local_branch {
    struct graph_branch branch;
    struct graph_model *model;
    enum graph_view view;
    const struct pair *pairs;
};

static int ask(struct graph_branch *branch, enum graph_view view, const struct pair *pairs,
               int count, struct error *error)
{
    (void)count, (void)error;
    struct local_branch *local = (struct local_branch *)branch;
    local->view = view;
    local->pairs = pairs;
    return 0;
}

static int hear(struct graph_branch *branch, int count, float *answer, struct error *error)
{
    const struct local_branch *local = (struct local_branch *)branch;
    float *logits = answer + (size_t)count * branch->identity.width;
    return graph_answer(local->model, local->view, local->pairs, count, answer, logits, error);
}

static void close_local(struct graph_branch *branch, bool succeeded)
{
    (void)succeeded;
    graph_close(((struct local_branch *)branch)->model);
    free(branch);
}

struct graph_branch *graph_branch_load(const char *folder, struct device *device,
                                       struct error *error)
{
    struct local_branch *local = NEW(struct local_branch, 1, error);
    if (!local)
        return NULL;
    local->branch =
        (struct graph_branch){.depth = 1, .ask = ask, .hear = hear, .close = close_local};
    if ((local->model = graph_open(folder, device, error)) &&
        graph_identify(local->model, &local->branch.identity, error) == 0)
        return &local->branch;
    close_local(&local->branch, false);
    return NULL;
}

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
        "text",
        {OPTION_TEXT("graph", "DIR", &folder, "what 'graph train' wrote, to fuse with")},
        open_local,
        &folder};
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
