/*
 * Folders in which a daemon works as root, by name. A user who could write to one, or put another
 * in its place, could lead those writes anywhere with a link.
 */
#ifndef EROS_BASE_ROOT_FOLDER_H
#define EROS_BASE_ROOT_FOLDER_H

#include <sys/types.h>

#include "lib/base/error.h"

/*
 * Fails with EPERM unless only root can change the folder, and each folder and link on the way to
 * it. `path` is absolute. The part of it that does not exist yet passes.
 */
int root_folder_check(const char *path, struct error *error);

/* Creates the folder and its missing parents, if they pass that check. */
int root_folder_create(const char *path, mode_t mode, struct error *error);

#endif
