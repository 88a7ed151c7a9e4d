#include "kg/graph/branch.h"

#include "kg/memory.h"

struct local_branch {
    struct graph_model *model;
    enum graph_view view;
    const struct pair *pairs;
};

static int ask(struct graph_branch *branch, enum graph_view view, const struct pair *pairs,
               int count, struct error *error)
{
    (void)count, (void)error;
    struct local_branch *local = branch->state;
    local->view = view;
    local->pairs = pairs;
    return 0;
}

static int hear(struct graph_branch *branch, int count, float *answer, struct error *error)
{
    const struct local_branch *local = branch->state;
    float *logits = answer + (size_t)count * branch->identity.width;
    return graph_answer(local->model, local->view, local->pairs, count, answer, logits, error);
}

static void close_local(struct graph_branch *branch, bool succeeded)
{
    (void)succeeded;
    struct local_branch *local = branch->state;
    graph_close(local->model);
    free(local);
    free(branch);
}

struct graph_branch *graph_branch_load(const char *folder, struct device *device,
                                       struct error *error)
{
    struct local_branch *local = NEW(struct local_branch, 1, error);
    struct graph_branch *branch = local ? NEW(struct graph_branch, 1, error) : NULL;
    if (!branch) {
        free(local);
        return NULL;
    }
    *branch = (struct graph_branch){
        .depth = 1, .ask = ask, .hear = hear, .close = close_local, .state = local};
    if ((local->model = graph_open(folder, device, error)) &&
        graph_identify(local->model, &branch->identity, error) == 0)
        return branch;
    close_local(branch, false);
    return NULL;
}
