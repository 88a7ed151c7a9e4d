/* The safetensors files of a model's folder: model.safetensors, or the shards that an index lists.
 */
#ifndef EROS_KG_TEXT_SHARDS_H
#define EROS_KG_TEXT_SHARDS_H

#include "kg/safetensors.h"

/* Zeroed, it holds nothing to close. */
struct shards {
    const char *folder;
    struct safetensors **files;
    size_t count;
};

int shards_open(struct shards *shards, const char *folder, struct error *error);
void shards_close(struct shards *shards);

/* Finds `name`, with or without "model." before it, as a matrix, or a vector if `columns` is 0. */
int shards_find(const struct shards *shards, const char *name, int rows, int columns,
                struct frozen *found, struct stored_tensor *tensor, struct error *error);

#endif
