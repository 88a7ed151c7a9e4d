/*
 * Finds or makes the folder on which one of a job's folders is mounted.
 *
 * The job can write to what is mounted, and slurmstepd and set-user-id programs share its
 * namespace. So nothing may appear among the node's own programs, and only such a folder may be
 * covered as is empty, or as the user could change anyway.
 *
 * A missing folder is really made where the user may make it, as in /tmp or a home of their own, so
 * that the rest of its parent works as ever. The agent removes it later. Any other parent is
 * covered with a copy of itself that has the new folder too.
 */
#ifndef EROS_PLUGINS_SPANK_MOUNT_POINT_H
#define EROS_PLUGINS_SPANK_MOUNT_POINT_H

#include <sys/stat.h>

#include "lib/base/json.h"
#include "lib/config/config.h"
#include "plugins/spank/job_user.h"

/* Returns a descriptor. Each folder that it really makes goes into `made`: "path", "uid", "gid". */
int mount_point_open(const char *path, const struct job_user *user, const struct config *config,
                     json_object *made, struct error *error);

/* As /tmp is. */
bool folder_is_everybodys(const struct stat *status);
bool folder_is_empty(const char *folder);

#endif
