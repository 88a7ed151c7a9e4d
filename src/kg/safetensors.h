/*
 * Hugging Face's safetensors format: the size of a JSON header, the header, then raw arrays.
 *
 * A file is mapped, and opening it checks that the arrays fill it exactly, so no later read can
 * leave the map. Tensors are saved in small chunks, so the host never holds a second copy of a
 * model.
 */
#ifndef EROS_KG_SAFETENSORS_H
#define EROS_KG_SAFETENSORS_H

#include "kg/tensor.h"
#include "lib/base/json.h"

enum {
    TENSOR_MAX_DIMENSIONS = 8
};

/* An array in an open file. `data` need not be aligned. */
struct stored_tensor {
    const char *type; /* "F32", "BF16", ... */
    int dimensions;
    int64_t shape[TENSOR_MAX_DIMENSIONS];
    size_t count, bytes;
    const void *data;
};

struct safetensors;

#define AUTO_SAFETENSORS AUTO(release_safetensors)
void release_safetensors(struct safetensors **file);

/* Maps the file and checks its layout. Its data is read only when it is touched. */
struct safetensors *safetensors_open(const char *path, struct error *error);
void safetensors_close(struct safetensors *file);

/* An object of strings, or NULL. */
json_object *safetensors_metadata(const struct safetensors *file);
/* A format version in the metadata, where it is text. It reads as 0 if it is anything else. */
int safetensors_version(const struct safetensors *file, const char *key);
void safetensors_set_version(json_object *metadata, const char *key, int version);
bool safetensors_has(const struct safetensors *file, const char *name);
int safetensors_find(const struct safetensors *file, const char *name, struct stored_tensor *tensor,
                     struct error *error);
/* Lets go of the memory that reading a tensor took. It can still be read again. */
void safetensors_evict(const struct stored_tensor *tensor);

/* Fills each tensor from the one of its name, which must be F32 and have its shape. */
int safetensors_load(const struct safetensors *file, struct device *device,
                     const struct tensor *tensors, size_t count, struct error *error);

/* Replaces `path` whole. `metadata`, an object of strings, may be NULL. */
int safetensors_save(const char *path, struct device *device, const struct tensor *tensors,
                     size_t count, json_object *metadata, struct error *error);

/* A matrix of I32 on the host. */
struct integer_table {
    const char *name;
    const void *values;
    size_t rows, columns;
};

int safetensors_save_integers(const char *path, const struct integer_table *tables, size_t count,
                              struct error *error);
/* A copy, for the caller to free, of an I32 tensor that must have `count` values. */
void *safetensors_integers(const struct safetensors *file, const char *name, size_t count,
                           struct error *error);

#endif
