/*
 * Fills a tree on a node. Each file comes from the node's own store, else from its cache, else from
 * erosd or a peer by way of the cache. Each call goes on where one broke off.
 */
#ifndef EROS_STAGE_FETCH_H
#define EROS_STAGE_FETCH_H

#include "lib/net/client.h"
#include "lib/stage/cache.h"
#include "lib/stage/tree.h"

struct fetch {
    struct client *client; /* optional; its `abandon` must be set */
    struct cache *cache;
    const json_object *earlier; /* digests of files here that may share pieces with these */
    int64_t kept_bytes;         /* a result: how much of the tree went through the cache */
    const char *store;          /* optional */
};

/*
 * Makes the tree hold every file and folder of the manifest, each file checked against its digest.
 * Fails with ENODATA if the source has lost one, or if one is not here and there is no client.
 */
int fetch_tree(struct fetch *fetch, const struct manifest *manifest, const struct tree *tree,
               struct error *error);

/* Fills the cache with files that erosd is still taking in, for as long as `is_over` is false. */
int fetch_ahead(struct fetch *fetch, const struct manifest *manifest, const atomic_bool *is_over,
                struct error *error);

#endif
