/* Relative paths that stay inside their folder. These look only at the text. */
#ifndef EROS_BASE_PATH_H
#define EROS_BASE_PATH_H

#include <limits.h>
#include <stdbool.h>

/* Drops "." and repeated or final slashes. False if it is empty, absolute, too long or has "..". */
bool path_normalise(char normal[PATH_MAX], const char *path);

/* Whether a normalised path is `folder` or lies below it. Everything lies below ".". */
bool path_is_within(const char *path, const char *folder);

#endif
