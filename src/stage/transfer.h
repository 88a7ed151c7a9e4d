/* Moves trees between a node and erosd. Each call goes on from where an earlier one broke off. */
#ifndef EROS_STAGE_TRANSFER_H
#define EROS_STAGE_TRANSFER_H

#include "net/client.h"
#include "stage/tree.h"

/* In erosd's list of what it lacks, this stands for the manifest itself. */
#define MISSING_MANIFEST (-1)

/* Copies one of erosd's blobs, such as a manifest, into a local store. */
int transfer_fetch_blob(struct client *client, const char *digest, const char *store,
                        struct error *error);

/* Makes the tree hold every file of the manifest, each checked against its digest. */
int transfer_fetch_tree(struct client *client, const struct manifest *manifest,
                        const struct tree *tree, struct error *error);

/*
 * Posts `offer`, whose "manifest" names a blob in `store`, and uploads whatever erosd lacks until
 * it accepts. Files come from `tree` or, without one, from the store.
 */
int transfer_offer(struct client *client, const char *route, json_object *offer, const char *store,
                   const struct tree *tree, struct error *error);

#endif
