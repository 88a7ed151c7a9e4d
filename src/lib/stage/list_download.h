/*
 * The manifest of a project with an environment has megabytes, and mostly differs from that of the
 * job before in a few lines. So the cache keeps the last one, and only the rest is fetched.
 */
#ifndef EROS_STAGE_LIST_DOWNLOAD_H
#define EROS_STAGE_LIST_DOWNLOAD_H

#include "lib/net/client.h"
#include "lib/stage/cache.h"

/* Like download_blob(). Manifests of one `series`, which is any text, are likely to be alike. */
int download_list(struct client *client, const char *digest, const char *store, struct cache *cache,
                  const char *series, struct error *error);

#endif
