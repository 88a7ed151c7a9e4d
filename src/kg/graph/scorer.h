/*
 * A trained graph branch, as the other workloads use it. They name a view with each question, which
 * says what part of the graph is the past. So a model that learns on top of this one, or is
 * measured with it, cannot be shown its own answers.
 */
#ifndef EROS_KG_GRAPH_SCORER_H
#define EROS_KG_GRAPH_SCORER_H

#include "kg/digest.h"
#include "kg/model_folder.h"
#include "kg/pairs/pairs.h"

/* What the graph branch may know of the data when it looks at a pair. */
enum graph_view {
    VIEW_TRAIN, /* the training triples, less graph_lessons() */
    VIEW_VALID, /* all training triples */
    VIEW_TEST,  /* and the validation triples */
    VIEW_ALL,
    VIEW_COUNT,
};

struct graph_identity {
    int width; /* of a pair's vector */
    int entities, relations;
    char model[DIGEST_TEXT_SIZE], data[DIGEST_TEXT_SIZE]; /* `data` is the dataset's digest */
    char settings[4096]; /* as JSON, which says how to read that dataset */
};

struct graph_model;

/* Reads what 'graph train' wrote, graph and all. Close it before the device. */
struct graph_model *graph_open(const char *folder, struct device *device, struct error *error);
/* Takes NULL. */
void graph_close(struct graph_model *model);

int graph_identify(const struct graph_model *model, struct graph_identity *identity,
                   struct error *error);
const struct model_labels *graph_labels(const struct graph_model *model);

/*
 * Fills [count, width] vectors, unless that is NULL, and [count, relations] logits, on the host.
 * The ids must be the model's. Beyond rounding, a pair's answer does not depend on the other pairs.
 */
int graph_score(struct graph_model *model, enum graph_view view, const struct pair *pairs,
                size_t count, float *vectors, float *logits, struct error *error);
/* The same, but the logits are those to rank by: they favour rare relations, as ranking.h says. */
int graph_answer(struct graph_model *model, enum graph_view view, const struct pair *pairs,
                 size_t count, float *vectors, float *logits, struct error *error);

/*
 * The training triples that VIEW_TRAIN hides, from which a model on top of this one can learn: the
 * latest quarter, or without times a fixed random quarter. The caller frees `lessons->items`.
 */
int graph_lessons(const struct dataset *dataset, struct triples *lessons, struct error *error);

#endif
