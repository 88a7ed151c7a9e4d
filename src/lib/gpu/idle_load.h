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

#include "lib/base/json.h"
#include "lib/gpu/card_sample.h"

#define IDLE_LOAD_MAX 50
#define IDLE_WINDOW_LOOKS 10

struct idle_load {
    int percent;
    int64_t desktop;               /* the last that has been learnt */
    int levels[IDLE_LOAD_MAX + 1]; /* how many windows of these six hours have had each level */

    /* A restart loses these. */
    int window[IDLE_LOAD_MAX + 1]; /* how often each load was seen */
    int window_looks;
    int64_t window_desktop;
    int percent_before; /* as the window began */
};

/* Call once a second. Returns whether there is news to store, which on an idle desktop is seldom.
 */
bool idle_load_learn(struct idle_load *idle, const struct card_sample *sample);

json_object *idle_load_to_json(const struct idle_load *idle);
/* NULL, or anything else, gives one that has learnt nothing. */
struct idle_load idle_load_from_json(const json_object *object);

#endif
