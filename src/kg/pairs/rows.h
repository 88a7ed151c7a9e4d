/* The two forms of the table of hypotheses. */
#ifndef EROS_KG_PAIRS_ROWS_H
#define EROS_KG_PAIRS_ROWS_H

#include "kg/pairs/answers.h"

struct row_labels {
    const char *rung;
    const struct vocabulary *entities, *relations;
    struct names entity_names, relation_names;
};

struct ranked_query {
    size_t number; /* from 1 */
    struct pair pair;
    struct pair_scores scores; /* this query's rows */
    const int32_t *relations;  /* best first */
    int count;
};

void rows_write_heading(FILE *out);
void rows_write_tsv(FILE *out, const struct row_labels *labels, const struct ranked_query *query);
void rows_write_json(FILE *out, const struct row_labels *labels, const struct ranked_query *query);

#endif
