/* The two forms of the table of hypotheses, and the cells that any such table is made of. */
#ifndef EROS_KG_PAIRS_ROWS_H
#define EROS_KG_PAIRS_ROWS_H

#include "kg/lookup.h"
#include "kg/pairs/answers.h"

struct row_labels {
    const char *rung;
    struct lookup entities, relations;
    struct known known;
};

struct ranked_query {
    size_t number; /* from 1 */
    struct pair pair;
    struct pair_scores scores; /* this query's rows */
    const int32_t *relations;  /* best first */
    int count;
};

/* These write a tab first. A label takes two cells, the second for its name. */
void rows_write_cell(FILE *out, const char *text);
void rows_write_label(FILE *out, const struct lookup *lookup, int id);

/* Sets `key`, and `key`_name. */
void rows_set_label(json_object *object, const char *key, const struct lookup *lookup, int id);
/* Sets a number with just the digits of `text`, unless that is empty. */
void rows_set_number(json_object *object, const char *key, const char *text);

void rows_write_heading(FILE *out);
void rows_write_tsv(FILE *out, const struct row_labels *labels, const struct ranked_query *query);
void rows_write_json(FILE *out, const struct row_labels *labels, const struct ranked_query *query);

#endif
