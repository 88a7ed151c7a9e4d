/*
 * Python environments among a job's inputs. They are large, have many files and seldom change, so a
 * node does not copy them for each job. It keeps one folder of the cache with all of a job's
 * environments, at their full paths, and the job sees that through an overlay.
 *
 * Such a folder never changes once it is complete. When an environment does, its next folder takes
 * the files that are the same by hard links.
 */
#ifndef EROS_STAGE_ENVIRONMENTS_H
#define EROS_STAGE_ENVIRONMENTS_H

#include "lib/stage/fetch.h"

#define ENVIRONMENTS_MAX 64 /* of one job; further ones are copied like other inputs */

/*
 * Sorts the inputs, whose root has this full path, into two. What lies in one of the `apart` paths
 * is among the `rest`, and so is each environment's own folder.
 */
int environments_split(const struct manifest *inputs, const char *root, const json_object *apart,
                       struct manifest *environments, struct manifest *rest, struct error *error);

/*
 * Has the cache hold these environments for this user, and pins their folder, whose name it gives.
 * Returns 1 if the cache has no room for them. Each call goes on where one broke off.
 */
int environments_provide(struct fetch *fetch, const struct manifest *environments,
                         const struct identity *user, const char *pin, char name[DIGEST_SIZE],
                         struct error *error);

#endif
