/*
 * The names in a user's tree. The tree may be huge, loop or change meanwhile, so the walk counts
 * each name against the limits as it reads it, and takes a file that has vanished for none.
 */
#ifndef EROS_STAGE_LISTING_H
#define EROS_STAGE_LISTING_H

#include "lib/stage/travel.h"

/*
 * Fills `found` with the paths and modes at or below `path`, following symbolic links. What
 * `earlier` holds counts towards the limits.
 */
int listing_make(struct manifest *found, const struct tree *tree, const char *path,
                 const struct manifest *earlier, struct error *error);
/* The same with links and times, as checkpoint.h describes. */
int listing_make_exact(struct manifest *found, const struct tree *tree, const char *path,
                       const char *scratch, struct error *error);
/* Lists what travels of a job's named paths, as travel.h describes. It is not sorted. */
int listing_make_travelling(struct manifest *found, struct travel *travel, struct error *error);

/* How much of the limits is used. A zeroed one is ready. */
struct listing_size {
    size_t count;
    size_t text_bytes;
};

/* Counts a path in, and fails if that is one too many. */
int listing_count(struct listing_size *size, const char *path, struct error *error);

/* The path as a message should have it. */
const char *listing_shown(char shown[PATH_MAX], const struct tree *tree, const char *path);
/* Notes that a path is left out or, if the tree takes no notes, fails. */
int listing_skip(const struct tree *tree, const char *path, const char *cause, struct error *error);
/* The same for a path that could not be read, with errno's value. */
int listing_skip_unreadable(const struct tree *tree, const char *path, int code,
                            struct error *error);

void listing_set_time(struct entry *entry, const struct stat *status);

#endif
