/*
 * Mounts in the step's own namespace. They go by descriptors, since a user could swap a path for a
 * link between our look at it and the mount.
 */
#ifndef EROS_PLUGINS_SPANK_MOUNTS_H
#define EROS_PLUGINS_SPANK_MOUNTS_H

#include <stdbool.h>
#include <sys/stat.h>

#include "lib/base/error.h"

/* Opens a folder without following a link in any part of its path. Sets errno. */
int open_folder_exactly(int from, const char *path, int flags);

/* Each returns -1 with errno set. */
int mount_bind(int source, int target);
int mount_empty(int target);
/* Shows `lower` through the folder `upper`, which takes all changes. */
int mount_overlay(int upper, int lower, int work);

struct entry_filter {
    bool (*keeps)(const void *context, const char *name, const struct stat *status);
    const void *context;
};

/*
 * Covers the readable `folder`, which is at `path`, with one in memory that only root can write to.
 * That shows the same entries, or those that pass a filter. Returns a descriptor of it.
 */
int mount_cover(int folder, const char *path, const struct entry_filter *filter,
                struct error *error);

#endif
