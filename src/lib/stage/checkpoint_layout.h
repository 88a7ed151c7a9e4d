/*
 * Where a checkpoint lies on a node: in its own folder, and in the places of the work folder that
 * `#EROS checkpoint` names. It is stored as one tree. The own folder is at the top, and each place
 * has a name in it, as a mounted disk would. So a job that lacks one of the places finds those
 * files in its own folder, as `eros fetch` shows them.
 */
#ifndef EROS_STAGE_CHECKPOINT_LAYOUT_H
#define EROS_STAGE_CHECKPOINT_LAYOUT_H

#include "lib/stage/tree.h"

struct checkpoint_layout {
    struct tree own;
    struct tree work;
    const char *scratch; /* as in checkpoint_capture(), for the own folder */
    json_object *places; /* for each name, a path in `work`. None lies in another */
};

/* Gives the path of what has this name in the checkpoint, and returns the tree that it is in. */
const struct tree *layout_locate(char path[PATH_MAX], const struct checkpoint_layout *layout,
                                 const char *name);

/* All that a commit would take, by name and sorted, without digests. */
int layout_list(struct manifest *listed, const struct checkpoint_layout *layout,
                struct error *error);

/*
 * As checkpoint_capture(). In a place every link stays a link, and a place need not exist. If there
 * are places, the part's note lists their names.
 */
int layout_capture(const struct checkpoint_layout *layout, const struct manifest *base,
                   const char *store, struct manifest *part, struct error *error);

/* Sorts entries by the tree that they belong in, and gives them their paths there. */
int layout_split(struct manifest *own, struct manifest *work,
                 const struct checkpoint_layout *layout, const struct manifest *checkpoint,
                 struct error *error);

/* Whether the checkpoint says what every place holds. */
bool layout_is_covered(const struct checkpoint_layout *layout, const struct manifest *checkpoint);
/* Takes the inputs out of the places that it does cover. Folders that it has stay. */
int layout_clear(const struct checkpoint_layout *layout, const struct manifest *checkpoint,
                 struct error *error);

/* As checkpoint_restore(). */
int layout_restore(const struct checkpoint_layout *layout, const struct manifest *checkpoint,
                   struct error *error);

#endif
