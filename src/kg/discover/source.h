/*
 * A model's folder as discovery reads it: the triples, a model that says how a pair is related, and
 * the forecaster. The forecaster and the domains' names are in discover.json, with the settings of
 * the training that they belong to. Where that has no forecaster, one is fitted.
 */
#ifndef EROS_KG_DISCOVER_SOURCE_H
#define EROS_KG_DISCOVER_SOURCE_H

#include "kg/complex/model.h"
#include "kg/discover/forecaster.h"
#include "kg/graph/model.h"

/* Zeroed, it can be freed. It must not move once opened. */
struct source {
    /* Its labels, settings, timeline and domains serve ComplEx too, but without the network. */
    struct graph_model graph;
    struct complex_model complex;
    struct relation_model model;
    struct forecaster forecaster;
    bool is_fitted;
};

/* Opens a graph or ComplEx model. Any `data` must be that of training, and gives what it lacks. */
int source_open(struct source *source, const char *folder, struct dataset_options data,
                struct device *device, struct error *error);
void source_free(struct source *source);

int source_fit(struct source *source, int threads, struct error *error);
/* Writes all that source_open would otherwise have to read from `data`, and the forecaster. */
int source_store(const struct source *source, const char *folder, struct error *error);

#endif
