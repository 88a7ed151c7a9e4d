/*
 * Learns the load of an idle desktop. Load is a share of the card's time, and a resting card runs
 * so slowly that drawing a desktop can take 40% of it.
 *
 * Only the desktop's own load is learnt, and only from looks at a card that rests: no job, no
 * video, no other program at work, a slow clock. So a game or a film teaches nothing, however long.
 *
 * A new login is learnt from its first look, so that nobody waits for that. From then on the figure
 * follows the median of six hours of rest, which no single use of the desktop can move.
 */
#ifndef EROS_GPU_IDLE_LOAD_H
#define EROS_GPU_IDLE_LOAD_H

#include "lib/gpu/card_sample.h"

#define IDLE_LOAD_MAX 50
#define IDLE_WINDOW_LOOKS 10

/* Start with it zeroed, or with the first two as they were before a restart. */
struct idle_load {
    int percent;
    int64_t desktop; /* the last that has been learnt */

    int window[IDLE_LOAD_MAX + 1]; /* how often each load was seen */
    int window_looks;
    int64_t window_desktop;
    int percent_before;            /* as the window began */
    int levels[IDLE_LOAD_MAX + 1]; /* how many windows have had each level */
    int windows;
};

/* Call once a second. */
void idle_load_learn(struct idle_load *idle, const struct card_sample *sample);

#endif
