/*
 * One look at a card, added up by who uses it: Slurm's jobs, the desktop, and other programs.
 *
 * The desktop is told by age, since the names of display servers and compositors are many. They are
 * the first of their user's programs to draw, and start within seconds of each other. A game or a
 * player comes later.
 */
#ifndef EROS_GPU_CARD_SAMPLE_H
#define EROS_GPU_CARD_SAMPLE_H

#include <stdint.h>

#include "lib/gpu/nvml.h"

enum card_user_kind {
    CARD_USER_GONE, /* or hidden from us */
    CARD_USER_JOB,
    CARD_USER_OTHER,
};

/* What the host knows of a process on the card. */
struct card_user {
    pid_t pid;
    enum card_user_kind kind;
    uid_t uid;
    int64_t started_ms; /* since the boot */
};

struct card_sample {
    double time; /* in seconds, by a clock that never steps */
    int total_mib;
    int free_mib;
    int clock_percent;  /* 0 if it is not known */
    bool has_processes; /* as in struct nvml_usage */
    bool has_loads;
    bool has_job;    /* on this card */
    bool node_works; /* it has a job, which the driver may not list */
    int others_mib;  /* "others" are all outside Slurm, the desktop included */
    int others_load;
    int video_load;
    int desktop_load;
    int64_t desktop; /* differs from one login to the next; 0 if nothing draws */
};

/* `users` has an entry for each process of `usage`. Leaves time, clock_percent and node_works 0. */
struct card_sample card_sample_add_up(const struct nvml_usage *usage,
                                      const struct card_user *users);

#endif
