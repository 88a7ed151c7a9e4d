/* The parts that `eros status` and `eros why` both print. */
#ifndef EROS_CLI_SHOW_H
#define EROS_CLI_SHOW_H

#include "lib/base/json.h"

/* More nodes than this are shown a row for each state. */
#define NODE_ROWS_MAX 8

/* Its state, or "asleep" for a node that its owner has suspended. */
const char *node_state_of(const json_object *node);

/* An array of arrays: the nodes that share a state and, if `key` is not NULL, that field. */
json_object *group_nodes(const json_object *nodes, const char *key);
/* The names of nodes or of their descriptions, as "a[1-3],b", for the caller to free. */
char *name_nodes(const json_object *nodes);

#define AGES_SIZE 48
/* For how long a group's nodes have been in their state: "5m" or "5m-2d". Returns `text`. */
const char *ages_of(char text[AGES_SIZE], const json_object *group);

/* A line for each attempt from `first` on. */
void print_attempts(const json_object *attempts, size_t first);

/* Warns if the report rests on an old answer of slurmctld. Returns the lines printed. */
int print_staleness(const json_object *report);

#endif
