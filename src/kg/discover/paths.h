/*
 * The evidence for a hypothesis: the paths from its subject to its object that support it most.
 *
 * A path's kind is its relations, each with its direction. A kind is read as a rule, "pairs that
 * are joined so also have this relation", and the rule's confidence is measured on the graph
 * itself, by random walks of that kind. A path through a hub says little about its two ends, so its
 * weight is that confidence times degree^-0.4 for each entity on the way. The paths that are kept
 * differ both in kind and in the entities on the way.
 *
 * This is what the graph holds in favour of a hypothesis, not a trace of the model's reasoning.
 * Every search and sample has a fixed bound, so a hub costs no more than any busy entity. The
 * paths of one hypothesis do not depend on the other hypotheses, or on the number of threads.
 */
#ifndef EROS_KG_DISCOVER_PATHS_H
#define EROS_KG_DISCOVER_PATHS_H

#include "kg/discover/hypothesis.h"
#include "kg/graph/timeline.h"

/*
 * Fills each hypothesis's paths from the triples in `past`. `timeline` must be indexed. It first
 * reads every edge once, so pass all the hypotheses that will be shown in one call. After SIGTERM
 * it fails with ERROR_STOPPED.
 */
int paths_find(const struct timeline *timeline, struct past past, struct hypothesis *hypotheses,
               size_t count, struct error *error);

#endif
