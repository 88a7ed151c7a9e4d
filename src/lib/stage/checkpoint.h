/*
 * A checkpoint comes back as it was written: with its symbolic links, and with the modes and times
 * of modification of its files and folders.
 *
 * Each node of a job starts from the same checkpoint, the base, and captures a part. A part lists
 * all that is in the node's folder, and marks what is still as in the base as inherited. The parts
 * alone therefore tell who changed what, and can be merged long after the base is gone.
 */
#ifndef EROS_STAGE_CHECKPOINT_H
#define EROS_STAGE_CHECKPOINT_H

#include "lib/stage/tree.h"

/*
 * Copies the tree's files into the store and flushes them. Sockets and pipes are left out, and what
 * cannot be read is an error. `base` may be NULL.
 *
 * A link stays a link, even if it dangles, and one with a full path into the tree will lead into
 * the new tree. Only a link to something else under `scratch` is followed, since that vanishes with
 * the attempt.
 */
int checkpoint_capture(const struct tree *tree, const char *scratch, const struct manifest *base,
                       const char *store, struct manifest *part, struct error *error);

void checkpoint_mark_inherited(struct manifest *part, const struct manifest *base);

/* A folder's time alone is no change, and an empty root is the same as no checkpoint. */
bool checkpoint_is_unchanged(const struct manifest *part, const struct manifest *base);

/*
 * What any part changed or removed is changed or removed. Where two changed one path the earlier
 * part wins, and a change wins over a removal. The result has the first part's note, no inherited
 * marks, and nothing below a file or a link.
 */
int checkpoint_merge(struct manifest *merged, const struct manifest *parts, size_t count,
                     struct error *error);

/* The first file that the part has changed and that has lost in the merge, or NULL. */
const struct entry *checkpoint_find_overruled(const struct manifest *merged,
                                              const struct manifest *part);

/*
 * Once the files and folders are in the tree, makes the links and then sets modes and times. It
 * never goes through a link below the root, and may be repeated.
 */
int checkpoint_restore(const struct tree *tree, const struct manifest *manifest,
                       struct error *error);

/* What the link of this entry says in a tree whose root has this full path. */
int checkpoint_link_text(char text[PATH_MAX], const struct entry *entry, const char *root,
                         struct error *error);

#endif
