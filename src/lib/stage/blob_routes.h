/*
 * The routes by which other hosts read and fill this process's store of blobs. erosd serves them to
 * agents, and agents to their peers. The handlers ignore their `context`.
 */
#ifndef EROS_STAGE_BLOB_ROUTES_H
#define EROS_STAGE_BLOB_ROUTES_H

#include "lib/net/server.h"

/*
 * Call before serving. `on_damage`, unless NULL, runs in a connection's thread whenever a check
 * finds a blob wrong or missing.
 */
void blob_routes_use(const char *store, void (*on_damage)(void *argument), void *argument);

/* Arguments: the digest and an offset. */
int handle_blob_get(void *context, struct request *request, struct error *error);
/* An upload. Arguments: the digest, the whole size and the offset of this body. */
int handle_blob_put(void *context, struct request *request, struct error *error);
/* Arguments: the digest, an offset and a size. The reply is short if the blob is not all here. */
int handle_blob_range(void *context, struct request *request, struct error *error);
/* Like an upload, but its bytes are those at "offset" and of "size" in the blob "source". */
int handle_blob_splice(void *context, struct request *request, struct error *error);

/* Digests the blob that the argument names, as blobs_check() does, and replies "is_damaged". */
int handle_blob_check(void *context, struct request *request, struct error *error);

/* A blob's list of pieces, which is kept without being read. */
int handle_pieces_get(void *context, struct request *request, struct error *error);
int handle_list_pieces(void *context, struct request *request, struct error *error);
int handle_pieces_put(void *context, struct request *request, struct error *error);

/* The request is an array of digests. */
int handle_bundle_get(void *context, struct request *request, struct error *error);
int handle_bundle_put(void *context, struct request *request, struct error *error);

#endif
