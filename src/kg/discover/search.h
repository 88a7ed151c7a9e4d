/*
 * The search for hypotheses, in stages that each cost more and see fewer pairs:
 *
 *  1. Walks in the graph propose objects for a subject (surroundings.h).
 *  2. The perceptron says of each such pair whether it will be related. The best are shortlisted.
 *  3. The graph branch, or ComplEx, says how each shortlisted pair will be related.
 *  4. A regression that was fitted on validation data turns both into a chance (reading.h).
 *
 * In the whole graph a subject gets proposals in proportion to its partners, so the time grows
 * with the edges, not with the square of the entities.
 */
#ifndef EROS_KG_DISCOVER_SEARCH_H
#define EROS_KG_DISCOVER_SEARCH_H

#include "kg/discover/reading.h"

enum {
    SEARCH_MOST_THREADS = 16,
    SEARCH_BATCH = 256,
    WHOLE_GRAPH_SHORTLIST = 3000 /* pairs, at least */
};

struct relation_model {
    /* Fills [count, relations] logits, for at most SEARCH_BATCH pairs. */
    int (*score)(void *model, enum graph_view view, const struct pair *pairs, int count,
                 float *logits, struct error *error);
    void *model;
    int entities; /* that it knows; pairs with any other are judged by counts */
    bool is_complex;
};

struct search_worker {
    struct surroundings around;
    struct reading reading;
};

/* Zeroed, it can be freed. It must not move once started. */
struct search {
    struct structure structure;
    const struct perceptron *perceptron;
    const struct narrowing *narrowing;
    struct object_order objects;
    int32_t *subjects; /* those allowed that have a past, the most active first */
    int subject_count;
    struct search_worker workers[SEARCH_MOST_THREADS];
    int worker_count;
};

/* Follows structure_count on `structure`. Keeps its arguments. */
int search_start(struct search *search, const struct perceptron *perceptron,
                 const struct narrowing *narrowing, int threads, struct error *error);
void search_free(struct search *search);

/* Offers a subject's pairs, with up to `each` objects from each way of proposing them. */
int search_subject(struct search *search, int32_t subject, int each, struct leaders *shortlist,
                   struct error *error);

/*
 * Offers the pairs of the next of `subjects`, about as many as a thread takes a second for, and
 * moves `*scanned` past them.
 */
int search_further(struct search *search, int *scanned, struct leaders *shortlist,
                   struct error *error);

typedef int pair_reader(void *context, const struct reading *reading, struct error *error);

/* Shows each pair to `reader`, fastest if they are grouped. It fails with ERROR_STOPPED once
 * SIGTERM has come. */
int search_read(struct search *search, const struct relation_model *model, enum graph_view view,
                const struct findings *pairs, pair_reader *reader, void *context,
                struct error *error);

#endif
