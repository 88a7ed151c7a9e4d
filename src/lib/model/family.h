/*
 * The families of dense decoders, by the model_type in Hugging Face's config.json. That file may
 * leave a field out, and transformers then takes a value that depends on the family.
 */
#ifndef EROS_MODEL_FAMILY_H
#define EROS_MODEL_FAMILY_H

#include "lib/base/json.h"

struct family {
    const char *name;
    int key_heads, head_size; /* at 0 they follow from the other sizes */
    bool tied;                /* the output head is the embedding */
};

const struct family *family_of(const json_object *config, struct error *error);

/* Reads a size that is `usual` where the field is missing. It is `derived` where the field is
 * null, or where `usual` is 0. */
int family_size(const json_object *config, const char *key, int usual, int derived, int most,
                int *size, struct error *error);

#endif
