/*
 * ComplEx: entities and relations are complex vectors, and a triple scores Re(sum of subject *
 * relation * conj(object)). A row holds the real half, then the imaginary half. The score is then
 * the plain dot product of a query, subject * relation, with the object's row, so one matrix
 * product scores many queries against every entity.
 */
#ifndef EROS_KG_COMPLEX_MODEL_H
#define EROS_KG_COMPLEX_MODEL_H

#include "kg/complex/prior.h"
#include "kg/model_folder.h"
#include "kg/pairs/pairs.h"

enum {
    COMPLEX_MAX_RANK = 8192
};

/* Zeroed, it can be freed. */
struct complex_model {
    struct device *device;
    struct model_labels labels;
    int rank;
    json_object *settings; /* that it was trained with, if it was loaded and has any */
    /* Of R relations, r + R is the reciprocal of r: it leads from the object to the subject. */
    struct tensor entities, relations;
    struct prior prior;
};

/* Makes the tensors for the labels that the model already has. */
void complex_model_allocate(struct complex_model *model, struct device *device, int rank);
int complex_model_randomise(struct complex_model *model, int seed, struct error *error);
void complex_model_free(struct complex_model *model);

int complex_model_save(const struct complex_model *model, const char *folder, json_object *settings,
                       struct error *error);
int complex_model_load(struct complex_model *model, struct device *device, const char *folder,
                       struct error *error);

/* How many queries to score against every entity at once, so that the scores stay bounded. */
int complex_rows_at_once(const struct complex_model *model, int wanted);

/* On the device: queries[i] = subjects[i] * relations[i]. */
void complex_make_queries(const struct complex_model *model, const int32_t *subjects,
                          const int32_t *relations, int count, float *queries);
/* On the device: scores[i, j] = queries[i] . candidates[j]. */
void complex_score(const struct complex_model *model, const float *queries, int count,
                   const float *candidates, int candidate_count, float *scores);

/* On the host: every relation's score for each pair, the mean of its two directions plus the prior.
 */
int complex_score_pairs(const struct complex_model *model, const struct pair *pairs, int count,
                        float *scores, struct error *error);

#endif
