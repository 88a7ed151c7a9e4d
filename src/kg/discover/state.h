/*
 * How far a discovery has come, and its checkpoint: a line of JSON, then the three lists. Chances
 * mean the same on every rung, so any rung continues any other's work.
 */
#ifndef EROS_KG_DISCOVER_STATE_H
#define EROS_KG_DISCOVER_STATE_H

#include "kg/checkpoint.h"
#include "kg/discover/request.h"

/* Zeroed, it is at the beginning. */
struct discovery_state {
    size_t done;             /* questions */
    struct findings answers; /* to those */
    int scanned;             /* subjects of the whole graph */
    struct findings shortlist;
    size_t drafted;         /* questions: those that are done, and those that `drafts` is for */
    struct findings drafts; /* grouped, for the text branch */
    size_t reranked;        /* of the drafts */

    json_object *settings, *models;
    char *path;
};

/* Resumes, if there is a checkpoint. `model` is the folder of this rung's own model. */
int discovery_state_open(struct discovery_state *state, const struct checkpoint *checkpoint,
                         const struct request *request, enum rung rung, const char *model,
                         struct error *error);
void discovery_state_free(struct discovery_state *state);

/* Does nothing without a folder. It fails as checkpoint_commit does. */
int discovery_state_save(const struct discovery_state *state, struct checkpoint *checkpoint,
                         struct error *error);

#endif
