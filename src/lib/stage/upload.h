/* A blob on its way into a store. What has arrived outlasts a broken connection. */
#ifndef EROS_STAGE_UPLOAD_H
#define EROS_STAGE_UPLOAD_H

#include <stddef.h>
#include <stdint.h>

#include "lib/base/error.h"

struct upload;

/* The data will start at `offset`. Several senders of one blob may be at work at once. */
struct upload *upload_create(const char *store, const char *digest, int64_t total, int64_t offset,
                             struct error *error);
int upload_write(struct upload *upload, const char *data, size_t size, struct error *error);
/* Takes the next bytes from another blob of the store. */
int upload_splice(struct upload *upload, const char *source, int64_t offset, int64_t size,
                  struct error *error);
/*
 * Returns how much is here, which is where to go on from. The blob appears once it is complete and
 * its digest is right.
 */
int64_t upload_finish(struct upload *upload, struct error *error);
void upload_destroy(void *upload);

/* How much of an unfinished upload is here. */
int64_t upload_progress(const char *store, const char *digest);

#endif
