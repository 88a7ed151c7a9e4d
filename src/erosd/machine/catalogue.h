/*
 * A job's catalogue says which parts of its work exist, and which disks hold each. It passes from
 * attempt to attempt. No checkpoint is listed as such: one is selected from the parts that pass a
 * test, such as being in reach or being home.
 */
#ifndef EROS_EROSD_MACHINE_CATALOGUE_H
#define EROS_EROSD_MACHINE_CATALOGUE_H

#include "lib/net/part.h"

#define HOLDERS_A_PART 3
#define CATALOGUE_MAX (16 * NODES_MAX)

/* The numbers are stored. */
enum publication {
    UNPUBLISHED = 0,
    BEING_PUBLISHED = 1,
    PUBLISHED = 2,
};

struct listing {
    struct part part;
    char holders[HOLDERS_A_PART][NODE_NAME_MAX]; /* "" in a free place */
    bool is_home;                                /* the controller has all of its files */
    bool is_sending; /* it is of the checkpoint that is being brought home */
    bool is_start;   /* it is of the checkpoint that the attempt starts from */
    bool is_suspect; /* an attempt failed soon after it had started from it */
    int64_t publication;
};

struct catalogue {
    struct listing *items; /* in the order of part_compare() */
    int count;
    int capacity;
};

#define CATALOGUE_FOREACH(item, list)                                                              \
    for (struct listing * (item) = (list)->items; (item) < (list)->items + (list)->count; (item)++)

/* NULL if it does not list that part, with whatever files. */
struct listing *catalogue_find(const struct catalogue *catalogue, const struct part *part);
/* The listing of a node's outputs or other part that is no checkpoint, or NULL. */
struct listing *catalogue_find_kind(const struct catalogue *catalogue, enum part_kind kind,
                                    int64_t attempt, int64_t rank);
/* NULL if there is no room. */
struct listing *catalogue_add(struct catalogue *catalogue, const struct part *part);

bool listing_is_held_by(const struct listing *listing, const char *node);
bool listing_is_held(const struct listing *listing);
/* If the places are taken, only the part's own node gets one. */
void listing_add_holder(struct listing *listing, const char *node);
void listing_remove_holder(struct listing *listing, const char *node);

/* Some of a catalogue's listings, by their places in it. It is void once the catalogue changes. */
struct selection {
    const struct listing *newest; /* of a checkpoint; NULL if none was found */
    int64_t round;                /* its whole round, or 0 if it has only steps */
    bool has[CATALOGUE_MAX];      /* the parts whose files make it, one a node */
    /* Those, and the round's parts that steps replace: without them the round is not whole. */
    bool needs[CATALOGUE_MAX];
};

typedef bool listing_test_t(const struct listing *listing, const void *context);
bool listing_is_any(const struct listing *listing, const void *unused);
bool listing_is_home(const struct listing *listing, const void *unused);

/*
 * Selects the newest checkpoint that the parts which pass the test make: an attempt's last whole
 * round, with each node's last step since then in place of its part.
 */
void catalogue_newest(struct selection *checkpoint, const struct catalogue *catalogue,
                      listing_test_t *test, const void *context);
/* Selects the checkpoint that the attempt starts from. */
void catalogue_start(struct selection *checkpoint, const struct catalogue *catalogue);
/* As catalogue_newest(), for the checkpoint before `later`. */
void catalogue_previous(struct selection *checkpoint, const struct catalogue *catalogue,
                        const struct selection *later, listing_test_t *test, const void *context);

/* Fills `parts` in the order of their nodes, in which they are merged. Returns their number. */
int catalogue_parts_of(const struct part *parts[NODES_MAX], const struct catalogue *catalogue,
                       const struct selection *checkpoint);

/* Removes the listings that fail the test. */
void catalogue_keep_if(struct catalogue *catalogue, listing_test_t *test, const void *context);
/* Removes those whose places are not marked. */
void catalogue_keep_marked(struct catalogue *catalogue, const bool *is_kept);

/*
 * Removes the parts of checkpoints that nothing can need again. That leaves the last two, the last
 * two that are home, the last that has left its nodes, the last that passes `is_in_reach`, those
 * that are being sent, those whose round may yet become whole, and if asked the attempt's start.
 */
void catalogue_prune(struct catalogue *catalogue, bool keeps_start, listing_test_t *is_in_reach,
                     const void *context);

#endif
