/* Paths and the folders that they lie in. These look only at the text. */
#ifndef EROS_BASE_PATH_H
#define EROS_BASE_PATH_H

#include <limits.h>
#include <stdbool.h>

/* Drops "." and repeated or final slashes. False if it is empty, absolute, too long or has "..". */
bool path_normalise(char normal[PATH_MAX], const char *path);

/* Whether a normalised path is `folder` or lies below it. Everything lies below ".". */
bool path_is_within(const char *path, const char *folder);

/* What is left of a full path after a full `folder`: "." for the folder itself, NULL if outside. */
const char *path_below(const char *path, const char *folder);

/* Joins a full folder and a normalised path. False if that is too long. */
bool path_join(char full[PATH_MAX], const char *folder, const char *path);

/*
 * Drops "." and spare slashes from a full path, and takes ".." as a shell's cd does. False, with
 * `tidy` empty, if the path is NULL, relative or too long.
 */
bool path_tidy_full(char tidy[PATH_MAX], const char *path);

/* Cuts the last name off a tidy full path. "/" stays as it is. */
void path_to_parent(char *full);

#endif
