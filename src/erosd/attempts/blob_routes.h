/* What agents may ask of erosd's store of blobs. */
#ifndef EROS_EROSD_ATTEMPTS_BLOB_ROUTES_H
#define EROS_EROSD_ATTEMPTS_BLOB_ROUTES_H

#include "lib/net/server.h"

/* Arguments: the digest and an offset. */
int handle_blob_get(void *context, struct request *request, struct error *error);
/* An upload. Arguments: the digest, the whole size and the offset of this body. */
int handle_blob_put(void *context, struct request *request, struct error *error);
/* Arguments: the digest, an offset and a size. The reply is short if the blob is not all here. */
int handle_blob_range(void *context, struct request *request, struct error *error);
/* Like an upload, but its bytes are those at "offset" and of "size" in the blob "source". */
int handle_blob_splice(void *context, struct request *request, struct error *error);

/* A blob's list of pieces, which erosd keeps without reading it. */
int handle_pieces_get(void *context, struct request *request, struct error *error);
int handle_pieces_put(void *context, struct request *request, struct error *error);

/* The request is an array of digests. */
int handle_bundle_get(void *context, struct request *request, struct error *error);
int handle_bundle_put(void *context, struct request *request, struct error *error);

#endif
