/* Finds nodes of which every two have a link that is good enough for a variant. */
#ifndef EROS_PLAN_CLIQUE_H
#define EROS_PLAN_CLIQUE_H

#include "plan/shape.h"
#include "plan/snapshot.h"

/*
 * Widens the first group that meets the need for as long as another node is linked to all of it, so
 * that Slurm keeps a choice.
 */
bool clique_find(struct nodeset *group, const struct need *need, const struct shape *shape,
                 const struct snapshot *snapshot);

/* Says why there is none. If measuring a link could change that, `unmeasured` gets its two ends. */
void clique_explain(char *reason, size_t size, int unmeasured[2], const struct need *need,
                    const struct shape *shape, const struct snapshot *snapshot);

#endif
