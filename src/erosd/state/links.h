/*
 * The measured links between nodes, by which peers are chosen and variants with --min-bandwidth or
 * --max-latency are placed. Call with the controller's lock held.
 */
#ifndef EROS_EROSD_STATE_LINKS_H
#define EROS_EROSD_STATE_LINKS_H

#include "erosd/state/node.h"
#include "lib/net/probe.h"

/* A node remembers its latest few, which are stored with it. */
#define LINKS_A_NODE 8

struct link {
    const struct node *peer;
    struct link_figures figures;
    int64_t measured_at;
};

struct links {
    struct link items[LINKS_A_NODE]; /* newest first */
    int count;

    /* Not stored. */
    double tried_at;
    double retry_at;
    const struct node *doubtful; /* the peer, if it last measured a link beside a job */
    int failures;                /* in a row */
    char failure[REASON_SIZE];
};

void links_load(const struct controller *controller, struct node *node, const json_object *row);
void links_store(const struct node *node, json_object *row);

/* NULL if it has not been measured. */
const struct link *link_find(const struct node *node, const struct node *peer);
/* Remembers a measurement at both ends. */
void links_record(struct controller *controller, struct node *first, struct node *second,
                  struct link_figures figures);

/* Whether the link is this node's to list. Just one of its two ends has that say. */
bool link_is_listed_by(const struct node *node, const struct link *link);
void link_describe(json_object *object, const struct link *link);

typedef void link_visitor_t(void *context, const struct node *first, const struct node *second,
                            int64_t bits_per_second, int64_t round_trip_us);
/* Visits each pair once. */
void links_each(const struct controller *controller, link_visitor_t *visit, void *context);

#endif
