/*
 * The plain split: the graph branch on one node and the text branch on another. The graph node
 * says which model it has. The text node then asks about batches of pairs well ahead of need, which
 * hides the round trip, and the graph node answers each in turn.
 */
#ifndef EROS_KG_TEAM_REMOTE_GRAPH_H
#define EROS_KG_TEAM_REMOTE_GRAPH_H

#include "kg/compute.h"
#include "kg/graph/branch.h"
#include "kg/team/link.h"

/* Loads the model in `folder`, and answers until the text node is done. */
int remote_graph_serve(struct link *link, const char *folder, const struct compute_options *compute,
                       struct error *error);

/* The text node's side. It takes over `link`. */
struct graph_branch *remote_graph_open(struct link *link, struct error *error);

#endif
