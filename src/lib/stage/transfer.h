/*
 * Sends a tree to erosd or a peer, whose half is offer.h. Each call goes on from where an earlier
 * one broke off, and waits for as long as bytes move or the receiver is at work on them.
 */
#ifndef EROS_STAGE_TRANSFER_H
#define EROS_STAGE_TRANSFER_H

#include "lib/net/client.h"
#include "lib/stage/tree.h"

/* In bytes, for another thread to read. Both start afresh with each reply of the receiver's. */
struct progress {
    _Atomic int64_t total; /* what the receiver lacked */
    _Atomic int64_t done;  /* what of that has since been sent, spliced or found to be there */
};

/*
 * Posts `offer`, whose "manifest" names a blob in `store`, and uploads whatever the receiver lacks
 * until it accepts. Files come from `tree` or, without one, from the store. If the receiver names
 * "earlier" files, the pieces that they have are not sent. `progress` may be NULL.
 *
 * Fails with ENODATA if a file here is missing or has another digest, and otherwise as client.h
 * says.
 */
int transfer_offer(struct client *client, const char *route, json_object *offer, const char *store,
                   const struct tree *tree, struct progress *progress, struct error *error);

#endif
