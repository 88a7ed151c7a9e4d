/* The graph branch's answers for a run of pairs, asked for ahead of need so that none is awaited.
 */
#ifndef EROS_KG_TEXT_GRAPH_FEED_H
#define EROS_KG_TEXT_GRAPH_FEED_H

#include "kg/graph/branch.h"

/* With a NULL branch, every call succeeds and does nothing. */
struct graph_feed {
    struct graph_branch *branch;
    enum graph_view view;
    const struct pair *pairs;
    size_t count, asked, heard, taken;
    float *answer;           /* the last one heard */
    float *vectors, *logits; /* of the pairs last taken */
};

/* `most_taken` is the most that graph_feed_take will be asked for. */
int graph_feed_open(struct graph_feed *feed, struct graph_branch *branch, int most_taken,
                    struct error *error);
void graph_feed_free(struct graph_feed *feed);

/* All pairs of the previous run must have been taken. `pairs` is kept. */
void graph_feed_start(struct graph_feed *feed, enum graph_view view, const struct pair *pairs,
                      size_t count);
/* Follows graph_feed_start. The batches stay those of a whole run, and so does the rounding. */
void graph_feed_skip(struct graph_feed *feed, size_t count);
int graph_feed_take(struct graph_feed *feed, int count, struct error *error);

#endif
