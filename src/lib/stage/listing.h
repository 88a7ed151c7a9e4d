/* The names in a user's tree, within the limits. */
#ifndef EROS_STAGE_LISTING_H
#define EROS_STAGE_LISTING_H

#include "lib/stage/tree.h"

/*
 * Fills `found` with the paths and modes at or below `path`, following symbolic links. What
 * `earlier` holds counts towards the limits.
 */
int listing_make(struct manifest *found, const struct tree *tree, const char *path,
                 const struct manifest *earlier, struct error *error);

/* Notes that a path is left out or, if the tree takes no notes, fails. */
int listing_skip(const struct tree *tree, const char *path, const char *cause, struct error *error);

#endif
