/* Sends trees from a node to erosd. Each call goes on from where an earlier one broke off. */
#ifndef EROS_STAGE_TRANSFER_H
#define EROS_STAGE_TRANSFER_H

#include "lib/net/client.h"
#include "lib/stage/tree.h"

/* In erosd's list of what it lacks, this stands for the manifest itself. */
#define MISSING_MANIFEST (-1)

/*
 * Posts `offer`, whose "manifest" names a blob in `store`, and uploads whatever erosd lacks until
 * it accepts. Files come from `tree` or, without one, from the store. If erosd names "earlier"
 * files, the pieces that they have are not sent.
 */
int transfer_offer(struct client *client, const char *route, json_object *offer, const char *store,
                   const struct tree *tree, struct error *error);

#endif
