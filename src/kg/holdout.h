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

/*
 * The way back may have the same relation or its inverse, so all triples of two entities that are
 * linked both ways take the time of one of them. It leaves the triples in the order of their times.
 */
void holdout_join_directions(struct triples *all);

#endif
