#include "kg/text/query_order.h"

#include <sys/param.h>

#include "kg/memory.h"

void query_order_free(struct query_order *order)
{
    free(order->pairs);
    free(order->places);
}

int query_order_as_given(struct query_order *order, const struct pair *queries, size_t count,
                         size_t block, struct error *error)
{
    order->pairs = NEW(struct pair, count, error);
    order->places = NEW(uint16_t, count, error);
    if (!order->pairs || !order->places)
        return -1;
    for (size_t i = 0; i < count; i++) {
        order->pairs[i] = queries[i];
        order->places[i] = (uint16_t)(i % block);
    }
    return 0;
}

int query_order_by_subject(struct query_order *order, const struct pair *queries, size_t count,
                           size_t block, int entities, struct error *error)
{
    /* Each subject's queries in the block form a list. A link is a place plus 1, or 0 at the end.
     */
    AUTO_FREE uint16_t *first = NEW(uint16_t, entities, error);
    AUTO_FREE uint16_t *next = NEW(uint16_t, block, error);
    if (!first || !next || query_order_as_given(order, queries, count, block, error) < 0)
        return -1;
    for (size_t done = 0; done < count;) {
        const struct pair *given = queries + done;
        size_t size = MIN(block, count - done);
        for (size_t i = size; i-- > 0;) {
            next[i] = first[given[i].subject];
            first[given[i].subject] = (uint16_t)(i + 1);
        }
        for (size_t i = 0; i < size; i++) {
            for (int link = first[given[i].subject]; link; link = next[link - 1], done++) {
                order->pairs[done] = given[link - 1];
                order->places[done] = (uint16_t)(link - 1);
            }
            first[given[i].subject] = 0;
        }
    }
    return 0;
}
