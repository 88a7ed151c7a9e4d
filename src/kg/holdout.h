/*
 * Sets triples aside for validation and test: by time where they have times, and else at random.
 * Either way they are put in order and cut between groups, each of which is one time, or triples
 * that would give each other away.
 */
#ifndef EROS_KG_HOLDOUT_H
#define EROS_KG_HOLDOUT_H

#include "kg/dataset.h"

/* Orders `dataset->all`, and sets the splits' counts. `path` is for messages. */
int holdout_choose(struct dataset *dataset, const char *path, const struct dataset_options *options,
                   struct error *error);

#endif
