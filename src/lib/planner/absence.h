/* Names the nodes that a variant lacks, and why, within a bounded text. */
#ifndef EROS_PLANNER_ABSENCE_H
#define EROS_PLANNER_ABSENCE_H

#include "lib/config/snapshot.h"

/*
 * Appends " (a and b are off; c is drained)". `states` has a word, or NULL, for each node of the
 * snapshot. Nodes for whose names there is no room are counted.
 */
void absences_append(char *text, size_t size, const char *const *states,
                     const struct snapshot *snapshot);

#endif
