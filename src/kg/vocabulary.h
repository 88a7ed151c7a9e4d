/*
 * Labels, numbered from 0. An array gives an id's label, and an open hash table that is at most
 * half full gives a label's id. Labels are opaque: they match only byte for byte.
 */
#ifndef EROS_KG_VOCABULARY_H
#define EROS_KG_VOCABULARY_H

#include <stdint.h>

#include "lib/base/error.h"

enum {
    VOCABULARY_MAX_LABELS = 100000000
};

/* Zeroed, it is empty. */
struct vocabulary {
    char **labels;
    int count;
    int32_t *slots; /* a hash table of ids plus one */
    int slot_count;
};

void vocabulary_free(struct vocabulary *vocabulary);

/* The label's id, or -1. */
int vocabulary_find(const struct vocabulary *vocabulary, const char *label);
/* The label's id, new if need be. */
int vocabulary_add(struct vocabulary *vocabulary, const char *label, struct error *error);
/* Renumbers in natural order ("9" before "10"). The caller frees the map from old id to new. */
int32_t *vocabulary_sort(struct vocabulary *vocabulary, struct error *error);

/* One label a line, in `folder`/`name`. */
int vocabulary_save(const struct vocabulary *vocabulary, const char *folder, const char *name,
                    struct error *error);
int vocabulary_load(struct vocabulary *vocabulary, const char *folder, const char *name,
                    struct error *error);

#endif
