/*
 * Measures a ComplEx model in two ways. Each held-out triple asks for its object and for its
 * subject, and the right entity is ranked among all. The other true answers are left out of that
 * rank, since they are no mistakes. Then the relations of held-out pairs are ranked, as for the
 * other models, so that all can be compared.
 */
#ifndef EROS_KG_COMPLEX_EVALUATE_H
#define EROS_KG_COMPLEX_EVALUATE_H

#include "kg/complex/model.h"

enum {
    COMPLEX_EVAL_LIMIT = 50000
};

#define COMPLEX_EVAL_OPTION(limit)                                                                 \
    OPTION_INTEGER("eval-limit", limit, 1, 1e7, "rank a fixed sample of a larger split")

/* Gives a model that has no prior as yet the one that suits the validation pairs. */
int complex_fit_prior(struct complex_model *model, const struct dataset *dataset, int limit,
                      struct error *error);

/* Adds "valid" and "test" to `metrics`. Fails with ERROR_STOPPED if SIGTERM has been caught. */
int complex_evaluate(const struct complex_model *model, const struct dataset *dataset, int limit,
                     json_object *metrics, struct error *error);

void complex_print_metrics(json_object *metrics);

#endif
