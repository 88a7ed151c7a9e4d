/*
 * The order in which the text branch scores a file of queries. A subject's text is shared only by
 * neighbours in a pass, but answers are written and checkpointed in the file's order. So queries
 * move only within blocks of the file: that bounds the scores that wait to be written, and the work
 * that a stop loses. In a block each subject's queries follow its first, which keeps the answers
 * coming. The whole order is made at once, so that the graph branch can be asked across blocks.
 */
#ifndef EROS_KG_TEXT_QUERY_ORDER_H
#define EROS_KG_TEXT_QUERY_ORDER_H

#include "kg/pairs/pairs.h"

/* Zeroed, it holds nothing to free. */
struct query_order {
    struct pair *pairs;
    uint16_t *places; /* where each stood in its block */
};

/* `block` is at most 65,535 queries. Subjects are below `entities`. */
int query_order_by_subject(struct query_order *order, const struct pair *queries, size_t count,
                           size_t block, int entities, struct error *error);

/* The same blocks, with nothing moved. */
int query_order_as_given(struct query_order *order, const struct pair *queries, size_t count,
                         size_t block, struct error *error);

void query_order_free(struct query_order *order);

#endif
