/* Questions about whole trees whose manifests are in a store. */
#ifndef EROS_STAGE_STORED_H
#define EROS_STAGE_STORED_H

#include "lib/stage/manifest.h"

/* Whether the manifest is rotten, or it or one of its files is missing. It reads no file. */
bool stored_tree_is_lost(const char *store, const char *digest);

/* checkpoint_merge() for the parts in an array of digests. None make an empty checkpoint. */
int stored_parts_merge(struct manifest *merged, const char *store, const json_object *digests,
                       struct error *error);

#endif
