/*
 * Measures the graph branch on the validation and test pairs, each with only the triples before its
 * split as the past. The counting baselines answer the same questions from the same past, which
 * shows what the network adds.
 */
#ifndef EROS_KG_GRAPH_EVALUATE_H
#define EROS_KG_GRAPH_EVALUATE_H

#include "kg/graph/model.h"

enum {
    GRAPH_EVAL_LIMIT = 50000
};

#define GRAPH_EVAL_OPTION(limit)                                                                   \
    OPTION_INTEGER("eval-limit", limit, 1, 1e9, "pairs measured in each split, at most")

/* Adds `valid` and `test`, each with its `baselines`. After SIGTERM it fails with ERROR_STOPPED. */
int graph_evaluate(struct graph_model *model, int limit, json_object *metrics, struct error *error);

void graph_print_metrics(json_object *metrics);

#endif
