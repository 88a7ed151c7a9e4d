/* The graph, text and fused scores on the validation and test pairs, side by side. */
#ifndef EROS_KG_TEXT_EVALUATE_H
#define EROS_KG_TEXT_EVALUATE_H

#include "kg/text/branch.h"

enum {
    TEXT_EVAL_LIMIT = 5000
};

#define TEXT_EVAL_OPTION(limit)                                                                    \
    OPTION_INTEGER("eval-limit", limit, 1, 1e8, "pairs of each split to measure on, at most")

/* With `fit_mix`, it first fits the mix on the validation pairs. SIGTERM gives ERROR_STOPPED. */
int text_evaluate(struct text_branch *branch, const struct dataset *dataset, int limit,
                  bool fit_mix, json_object *metrics, struct error *error);

void text_print_metrics(json_object *metrics);

#endif
