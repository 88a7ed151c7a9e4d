/*
 * Decides how many steps each node takes in a round of training (see parallel.h). It is pure
 * arithmetic on measured times.
 *
 * A round's gradients travel while the next round is computed, so a round must last at least as
 * long as an exchange, or the nodes would wait. It should last no longer, since each node works
 * without the others' newest gradients. So a round is the shortest that covers the exchange and
 * lets unequal nodes finish at about the same time. On a fast link that is one step each.
 */
#ifndef EROS_KG_TEXT_TRAINING_ROUNDS_H
#define EROS_KG_TEXT_TRAINING_ROUNDS_H

#include <stdbool.h>
#include <stdint.h>

enum {
    /* A worker may be three rounds behind, and their messages must fit LINK_MOST_WAITING. */
    ROUND_MOST_NODES = 10,
    ROUND_LONGEST = 32,                 /* in steps of the fastest node */
    RUN_MOST_STEPS = 2 * ROUND_LONGEST, /* of one node in any round: the last may be longer */
    TIMING_SAMPLES = 5
};

/* The last few measurements of one duration. Zeroed, it has none. */
struct timing {
    double samples[TIMING_SAMPLES];
    int64_t count;
};

void timing_add(struct timing *timing, double seconds);
/* Their median, so that one stall changes no plan; or `fallback` without any. */
double timing_typical(const struct timing *timing, double fallback);

/* Node 0 is the leader, which is always present and whose exchange takes no time. */
struct node_speeds {
    int count;
    struct node_speed {
        bool present;
        double step;     /* seconds, more than 0 */
        double exchange; /* seconds for its gradient to reach the others, and theirs to reach it */
    } nodes[ROUND_MOST_NODES];
};

/* How long a round may be in a run of `total_steps`, so that it has many exchanges to learn from.
 */
int rounds_longest(int64_t total_steps, int nodes);

/* Gives each node its `steps` of the next round: at least 1 in all, and at most `remaining`. */
void rounds_share(const struct node_speeds *speeds, int longest, int64_t remaining, int *steps);
/* The same for a fixed `interval`, whatever the speeds. */
void rounds_share_equally(const struct node_speeds *speeds, int interval, int64_t remaining,
                          int *steps);

/* The slowest worker, if fewer nodes would be as fast as all; or else 0. */
int rounds_find_straggler(const struct node_speeds *speeds, int longest);

#endif
