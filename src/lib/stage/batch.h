/* Drafts that are committed together, so that they share their flushes to disk. */
#ifndef EROS_STAGE_BATCH_H
#define EROS_STAGE_BATCH_H

#include <stdint.h>

#include "lib/base/file.h"
#include "lib/stage/identity.h"

#define BATCH_FILES_MAX 128
/* It ends at this size, so a file as large gains nothing from it. */
#define BATCH_BYTES (8 << 20)

/* A zeroed batch is ready. */
struct batch {
    const struct identity *user; /* whose drafts they are, unless the daemon's */
    struct draft *drafts;
    int count;
    int64_t bytes;
};

#define AUTO_BATCH AUTO(batch_discard)

/* Takes over a draft that is written, and commits the batch if it is then full. */
int batch_add(struct batch *batch, struct draft *draft, int64_t size, struct error *error);
/* Each file appears whole, in order. After a failure the rest do not. */
int batch_commit(struct batch *batch, struct error *error);
void batch_discard(struct batch *batch);

#endif
