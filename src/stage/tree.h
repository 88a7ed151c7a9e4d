/* Reads and writes a user's files, always with that user's rights. */
#ifndef EROS_STAGE_TREE_H
#define EROS_STAGE_TREE_H

#include "stage/identity.h"
#include "stage/manifest.h"

#define TREE_DEPTH_MAX 64

struct tree {
    const struct identity *user;
    const char *root;
    /*
     * If set, what cannot be read is noted here and left out, instead of being an error. A limit is
     * still an error, but the manifest gets all that fits.
     */
    char *skipped;
    size_t skipped_size;
};

/*
 * Adds everything at or below `path` to the manifest, following symbolic links.
 * With a `store` the files are copied into it; without, they are only digested.
 */
int tree_capture(const struct tree *tree, const char *path, const char *store,
                 struct manifest *manifest, struct error *error);

int tree_open(const struct tree *tree, const char *path, int flags, mode_t mode,
              struct error *error);
/* Creates the entry if it is a folder, else the folders above it. */
int tree_make_room(const struct tree *tree, const struct entry *entry, struct error *error);
/* Puts a stored file in place by rename, so that a reader sees the old one or the new. */
int tree_publish(const struct tree *tree, const struct entry *entry, const char *store,
                 struct error *error);

#endif
