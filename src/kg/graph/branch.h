/*
 * The graph branch as the text branch sees it, whether in this process or on another node. Asking
 * and hearing are apart, so that questions can be on their way while the text branch computes.
 */
#ifndef EROS_KG_GRAPH_BRANCH_H
#define EROS_KG_GRAPH_BRANCH_H

#include <errno.h>

#include "kg/graph/scorer.h"

enum {
    GRAPH_BATCH = 128,   /* the most pairs in one question */
    GRAPH_LOST = ENOLINK /* the code of an error */
};

struct graph_branch {
    struct graph_identity identity;
    int depth; /* questions that may await their answers at once */
    /* `pairs` must last until the answer has been heard. */
    int (*ask)(struct graph_branch *branch, enum graph_view view, const struct pair *pairs,
               int count, struct error *error);
    /* Answers the oldest question: a vector for each pair, then a row of logits for each. */
    int (*hear)(struct graph_branch *branch, int count, float *answer, struct error *error);
    /* Whether the other node is still there. NULL in this process. */
    int (*check)(struct graph_branch *branch, struct error *error);
    void (*close)(struct graph_branch *branch, bool succeeded);
    void *state; /* of those functions */
};

static inline size_t graph_answer_floats(const struct graph_identity *identity, size_t pairs)
{
    return pairs * (identity->width + identity->relations);
}

/* Runs the model that 'graph train' wrote to `folder` on `device`. */
struct graph_branch *graph_branch_load(const char *folder, struct device *device,
                                       struct error *error);

#endif
