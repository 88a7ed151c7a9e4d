#include "lib/gpu/card_use.h"

#include <sys/param.h>

#define EVIDENCE_SECONDS 5.0 /* a desktop's own bursts are shorter */
#define USUAL_BUSY_LOAD 25
#define LOAD_ABOVE_IDLE 15
#define HEAVY_LOAD 35
#define GROWTH_MIB 32 /* a desktop's memory wavers by less */
#define SPARE_MIB 128

/* Only the desktop may use what has been learnt, so a game cannot hide in it. */
static int find_busy_load(const struct card_use *use, const struct card_sample *sample,
                          const struct card_limits *limits)
{
    if (limits->load >= 0)
        return limits->load;
    return MAX(USUAL_BUSY_LOAD, MIN(sample->desktop_load, use->idle.percent) + LOAD_ABOVE_IDLE);
}

/* A program that has begun to load will go on, so there must be room for a few times as much. */
static bool is_squeezed(const struct card_use *use, const struct card_sample *sample)
{
    if (!sample->has_job || !sample->has_processes || !use->has_listed ||
        sample->others_mib <= use->others_mib)
        return false;
    int growth = sample->others_mib - use->least_others_mib;
    return growth >= MIN(GROWTH_MIB, sample->free_mib) && sample->free_mib < SPARE_MIB + 3 * growth;
}

static enum card_cause find_cause(const struct card_use *use, const struct card_sample *sample,
                                  const struct card_limits *limits)
{
    if (is_squeezed(use, sample))
        return CARD_SQUEEZED;
    if (sample->others_mib > limits->memory_mib)
        return CARD_MEMORY;
    if (sample->others_load > use->busy_load)
        return CARD_LOAD;
    return limits->load < 0 && sample->video_load > 0 ? CARD_VIDEO : CARD_UNUSED;
}

static double weigh(const struct card_use *use, const struct card_sample *sample)
{
    double seconds = MIN(sample->time - use->last.time, CARD_LOOK_SECONDS);
    bool is_heavy = sample->has_job && sample->others_load - sample->desktop_load >= HEAVY_LOAD;
    if (use->now == CARD_UNUSED)
        return -seconds;
    if (use->now == CARD_SQUEEZED)
        return EVIDENCE_SECONDS;
    return use->now == CARD_MEMORY || is_heavy ? EVIDENCE_SECONDS / 2 : seconds;
}

/*
 * Room is not the free memory plus the jobs', since the driver lists too little for some jobs. What
 * it does not list is measured between jobs, by two looks, since one may catch a process halfway.
 */
static void follow_memory(struct card_use *use, const struct card_sample *sample)
{
    if (sample->has_processes) {
        use->others_mib = sample->others_mib;
        if (!sample->has_job || !use->has_listed || sample->others_mib < use->least_others_mib)
            use->least_others_mib = sample->others_mib;
        use->has_listed = true;
    }
    int unlisted_mib = 0;
    if (!sample->has_job && !sample->node_works) {
        unlisted_mib = MAX(sample->total_mib - sample->free_mib - use->others_mib, 0);
        if (use->unlisted_mib == 0)
            use->unlisted_mib = unlisted_mib;
        else if (use->last_unlisted_mib > 0)
            use->unlisted_mib = MIN(unlisted_mib, use->last_unlisted_mib);
    }
    use->last_unlisted_mib = unlisted_mib;
    int room_mib = sample->total_mib - use->unlisted_mib - use->others_mib;
    use->room_mib = MAX(room_mib, sample->free_mib);
}

bool card_use_judge(struct card_use *use, const struct card_sample *sample,
                    const struct card_limits *limits)
{
    bool has_learnt = limits->load < 0 && sample->others_mib <= limits->memory_mib &&
                      idle_load_learn(&use->idle, sample);
    use->busy_load = find_busy_load(use, sample, limits);
    use->now = find_cause(use, sample, limits);
    use->evidence = MIN(MAX(use->evidence + weigh(use, sample), 0), EVIDENCE_SECONDS);
    bool is_proven = use->now != CARD_UNUSED && use->evidence >= EVIDENCE_SECONDS;
    if (is_proven)
        use->used_until = sample->time + limits->free_after;
    /* A card that is in use from the first look is not lent while the evidence comes in. */
    use->has_been_lent |= use->now == CARD_UNUSED || sample->has_job || sample->node_works;
    if (use->verdict == CARD_UNUSED && (is_proven || !use->has_been_lent))
        use->verdict = use->now;
    else if (use->now == CARD_UNUSED && sample->time >= use->used_until)
        use->verdict = CARD_UNUSED;
    follow_memory(use, sample);
    use->last = *sample;
    return has_learnt;
}
