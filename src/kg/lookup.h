/*
 * Finds the entity or relation that a user means. An exact label comes first, then an exact name,
 * then a name without regard to letter case, or to whether spaces, '_' or '-' part its words. If
 * several fit equally well, none is chosen, and the error lists them. Labels stay opaque, since
 * TP53 and Tp53 are different genes.
 */
#ifndef EROS_KG_LOOKUP_H
#define EROS_KG_LOOKUP_H

#include "kg/names.h"
#include "kg/table.h"

enum {
    LOOKUP_SKIPPED = -2
};

/* Zeroed, it can be freed. */
struct lookup {
    const char *what; /* "entity" or "relation" */
    const struct vocabulary *labels;
    struct names names;
    struct spelling *spellings; /* of labels and names, sorted; made when first needed */
    size_t spelling_count;
    struct vocabulary listed; /* the cells that the log has listed as skipped */
};

/* Keeps `labels`. `names` is --entity-text or --relation-text, if `what` has been given one. */
int lookup_open(struct lookup *lookup, const char *what, const struct vocabulary *labels,
                struct table_file names, struct error *error);
void lookup_free(struct lookup *lookup);

/* The id for an option's value, or -1 with an error that lists the candidates or near misses. */
int lookup_typed(struct lookup *lookup, const char *typed, struct error *error);
/* The same, without the search for near misses. */
int lookup_try(struct lookup *lookup, const char *typed);

/*
 * The id for a cell in the last row of `table`, if that is not NULL. One that is unknown or
 * ambiguous is listed in the log, once, and gives LOOKUP_SKIPPED. Any other failure gives -1.
 */
int lookup_cell(struct lookup *lookup, const struct table *table, const char *cell,
                struct error *error);

const char *lookup_label(const struct lookup *lookup, int id);
/* The name, or without one the label. */
const char *lookup_name(const struct lookup *lookup, int id);

#endif
