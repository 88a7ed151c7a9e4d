/* A set of nodes, by their places in a snapshot. */
#ifndef EROS_CONFIG_NODESET_H
#define EROS_CONFIG_NODESET_H

#include <stdbool.h>
#include <stdint.h>

#include "lib/config/config.h"

#define NO_NODE (-1)
#define NODESET_WORDS (NODES_MAX / 64)
#define NODESET_TEXT_SIZE (NODES_MAX / 4 + 1)

struct nodeset {
    uint64_t words[NODESET_WORDS];
};

#define NODESET_FOREACH(node, set)                                                                 \
    for (int(node) = nodeset_next(set, 0); (node) != NO_NODE;                                      \
         (node) = nodeset_next(set, (node) + 1))

void nodeset_put(struct nodeset *set, int node, bool member);
bool nodeset_has(const struct nodeset *set, int node);
int nodeset_count(const struct nodeset *set);
/* The first member from this place on, or NO_NODE. */
int nodeset_next(const struct nodeset *set, int from);
struct nodeset nodeset_common(const struct nodeset *left, const struct nodeset *right);
struct nodeset nodeset_either(const struct nodeset *left, const struct nodeset *right);
/* Every place, also those past a snapshot's last node. */
struct nodeset nodeset_full(void);

/* One hexadecimal digit for each four nodes, the first nodes first. Returns `text`. */
const char *nodeset_text(char text[NODESET_TEXT_SIZE], const struct nodeset *set);
struct nodeset nodeset_from_text(const char *text);

#endif
