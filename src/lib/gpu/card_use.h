/*
 * Whether the owner is using a card: a pure function of the samples so far. The driver says what
 * each process uses (nvml.h), card_sample.h adds that up for jobs, the desktop and other programs,
 * and idle_load.h learns what the desktop takes when nobody touches it.
 *
 * Each look at which others are over a limit adds to the evidence, and each other look takes from
 * it. So a desktop's bursts pass, and a player that decodes in spurts does not. Most limits need
 * five seconds of evidence. Others' memory, or heavy load beside a job, needs two looks. Memory
 * that grows while a job leaves little of it needs one, since the owner's next allocation would
 * fail.
 */
#ifndef EROS_GPU_CARD_USE_H
#define EROS_GPU_CARD_USE_H

#include "lib/gpu/idle_load.h"

#define CARD_LOOK_SECONDS 1.0
#define CARD_LOOK_SECONDS_BESIDE_JOB 0.5

struct card_limits {
    int memory_mib;
    int load; /* negative to go by the idle load, and to take any video for use */
    int free_after;
};

enum card_cause {
    CARD_UNUSED,
    CARD_SQUEEZED, /* others' memory grows, and little is left */
    CARD_MEMORY,
    CARD_LOAD,
    CARD_VIDEO,
};

/* Start with it zeroed. */
struct card_use {
    enum card_cause verdict; /* the first cause, for as long as the card is its owner's */
    enum card_cause now;     /* by the last look alone */
    int busy_load;           /* the limit at that look */
    int room_mib;            /* what would be free without jobs */
    struct idle_load idle;

    struct card_sample last;
    bool has_been_lent;
    double evidence;   /* in seconds */
    double used_until; /* by the evidence so far */
    bool has_listed;   /* a look has had every process; the next two go by such looks */
    int others_mib;
    int least_others_mib; /* since a job came to the card */
    int unlisted_mib;     /* that no process accounts for: the driver's own, or leaked */
    int last_unlisted_mib;
};

/* Returns whether `idle` should be stored. */
bool card_use_judge(struct card_use *use, const struct card_sample *sample,
                    const struct card_limits *limits);

#endif
