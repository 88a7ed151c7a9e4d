/* A file of pair queries, as one model can answer it. */
#ifndef EROS_KG_PAIRS_QUERIES_H
#define EROS_KG_PAIRS_QUERIES_H

#include "kg/lookup.h"
#include "kg/pairs/pairs.h"

enum {
    QUERIES_MOST = 100000000
};

/* Zeroed, it is empty. */
struct queries {
    struct pair *pairs; /* in the file's order, less those with an entity that cannot be found */
    int32_t *numbers;   /* of each in the file, from 1 */
    size_t count, rows;
    /* Of all rows as they are written, since each rung's model may know other entities. */
    char digest[DIGEST_TEXT_SIZE];
};

/* Reads rows of subject and object. It lists what it skips in the log, and fails if that is all. */
int queries_read(struct queries *queries, struct table_file file, struct lookup *entities,
                 struct error *error);
void queries_free(struct queries *queries);

#endif
