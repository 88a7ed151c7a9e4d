/* Many small blobs in one request: each is its length, in 4 bytes from the least, and its bytes. */
#ifndef EROS_STAGE_BUNDLE_H
#define EROS_STAGE_BUNDLE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "lib/base/cleanup.h"

#define SMALL_FILE_BYTES (256 << 10)
#define BUNDLE_FILES_MAX 1024
#define BUNDLE_BYTES_MAX (4U << 20)

/* A zeroed bundle is a valid, empty one. */
struct bundle {
    char *data;
    size_t size;
    int count;
};

#define AUTO_BUNDLE AUTO(bundle_release)
void bundle_release(struct bundle *bundle);

/* Counts a blob of this size in, unless the bundle would then be too large. */
bool bundle_plan(struct bundle *plan, int64_t size);

/* Appends a file's first `size` bytes and returns them, or NULL if they cannot be had or held. */
const char *bundle_add(struct bundle *bundle, int fd, int64_t size);

/* Takes the next blob off a bundle's bytes. False at their end, or if they are cut short. */
bool bundle_next(const char **rest, size_t *rest_size, const char **blob, size_t *size);

#endif
