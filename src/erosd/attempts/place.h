/*
 * Puts the nodes' outputs among the user's files. What must not be replaced keeps its name: the
 * job's log, another node's output, and the user's own work, as conflict.h tells it.
 * The job's copy then gets a suffix, and the log says so.
 */
#ifndef EROS_EROSD_ATTEMPTS_PLACE_H
#define EROS_EROSD_ATTEMPTS_PLACE_H

#include "erosd/attempts/context.h"
#include "lib/stage/conflict.h"

/* A zeroed one may be released. */
struct placing {
    const struct attempt_context *context;
    struct tree tree;
    struct destination destination;
    struct manifest inputs;
    struct manifest seen; /* what the nodes before this one delivered */
    struct batch batch;
    int renamed_count;
};

int placing_begin(struct placing *placing, const struct attempt_context *context,
                  struct error *error);
/* If a file fails, those before it are delivered all the same. */
int place_outputs(struct placing *placing, const char *node, const struct manifest *outputs,
                  struct error *error);
/* Counts a node's outputs as delivered, now or earlier, so that the next node's give way. */
int placing_remember(struct placing *placing, const struct manifest *outputs, struct error *error);
void placing_release(struct placing *placing);

#endif
