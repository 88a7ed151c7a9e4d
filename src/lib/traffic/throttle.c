#include "lib/traffic/throttle.h"

#include <math.h>
#include <stddef.h>

#define RATE_SECONDS 0.5    /* over which rates are averaged */
#define WEIGHT_SECONDS 30.0 /* over which a job's bytes make it heavy */
#define ONSET_SECONDS 0.5   /* of saturation, before anything is slowed */
#define CALM_SECONDS 5.0    /* before a restraint is lifted */

/* Parts of the link or of the limit. */
#define SATURATED 0.85
#define UNSUSPECTED 0.4 /* a direction that carries less has not caused a queue */
#define TARGET 0.8      /* the rest keeps the queue empty for heartbeats and the owner */
#define RESERVE 0.1     /* is left to those who come last, so that nothing stalls */
#define NOTICEABLE 0.05 /* whoever moves less has not caused the saturation */

/* Parts of an allowance. TCP whose packets are dropped falls well short of it for seconds. */
#define REACHED 0.8
#define CALM (1.0 / 3)

/* A flow is reckoned at more than it moves, or it could never show that it wants more. */
#define GROWTH_AMONG_EQUALS 1.25
#define GROWTH_OVER_OTHERS 2.5

/* The believed capacity shrinks while a queue lasts, and else grows; both by the second. */
#define CAPACITY_SHRINK 0.15
#define CAPACITY_GROWTH 0.03
#define CAPACITY_LEAST 0.25 /* of the first belief, since delay may have other causes */

/* In the order in which they are served. */
enum tier {
    TIER_CHECKPOINTS,
    TIER_LIGHT,
    TIER_HEAVY,
    TIER_COUNT,
};

static enum tier tier_of(const struct share *share, enum flow flow)
{
    if (flow == FLOW_CHECKPOINTS)
        return TIER_CHECKPOINTS;
    return share->restraint == RESTRAINT_HEAVY ? TIER_HEAVY : TIER_LIGHT;
}

/* Weighs the last step's bytes into a running rate. */
static void blend(double *rate, double bytes, double seconds)
{
    *rate += (bytes / seconds - *rate) * -expm1(-seconds / RATE_SECONDS);
}

static double bulk_rate(const struct share *share)
{
    return share->rate[FLOW_FILES] + share->rate[FLOW_SOCKETS];
}

/* Returns the rate of all jobs together. */
static double measure(struct throttle *throttle, const struct observation *seen,
                      struct share *shares)
{
    double foreign_bytes = seen->wire_bytes - seen->header_bytes;
    double total = 0;
    for (struct share *share = shares; share; share = share->next) {
        share->weight = share->weight * exp(-seen->seconds / WEIGHT_SECONDS) +
                        share->moved[FLOW_FILES] + share->moved[FLOW_SOCKETS];
        for (enum flow flow = 0; flow < FLOW_COUNT; flow++) {
            blend(&share->rate[flow], share->moved[flow], seen->seconds);
            foreign_bytes -= share->moved[flow];
            total += share->rate[flow];
        }
    }
    blend(&throttle->wire_rate, seen->wire_bytes, seen->seconds);
    blend(&throttle->foreign_rate, foreign_bytes, seen->seconds);
    return total;
}

/*
 * A job that has moved less than a second's worth, or less than half as much as one that is slowed
 * already, is small. It is to have the link and be done.
 */
static void slow_heaviest(struct share *shares, double full_rate)
{
    struct share *heaviest = NULL;
    double least_weight = full_rate;
    for (struct share *share = shares; share; share = share->next)
        if (share->restraint == RESTRAINT_HEAVY)
            least_weight = fmax(least_weight, share->weight / 2);
        else if (bulk_rate(share) > NOTICEABLE * full_rate &&
                 (!heaviest || share->weight > heaviest->weight))
            heaviest = share;
    if (heaviest && heaviest->weight >= least_weight) {
        heaviest->restraint = RESTRAINT_HEAVY;
        heaviest->calm_seconds = 0;
    }
}

/* A round trip does not tell in which direction its queue is. */
static bool has_queue(const struct throttle *throttle, const struct observation *seen)
{
    return seen->queueing &&
           (isinf(seen->capacity) || throttle->wire_rate >= UNSUSPECTED * seen->capacity);
}

static void detect_saturation(struct throttle *throttle, const struct observation *seen,
                              struct share *shares, double jobs_rate)
{
    bool link_full =
        (has_queue(throttle, seen) || throttle->wire_rate >= SATURATED * seen->capacity) &&
        jobs_rate > NOTICEABLE * throttle->wire_rate;
    bool limit_full = jobs_rate >= SATURATED * seen->limit;
    throttle->saturated_seconds =
        link_full || limit_full ? throttle->saturated_seconds + seen->seconds : 0;
    if (throttle->saturated_seconds < ONSET_SECONDS)
        return;
    slow_heaviest(shares, link_full ? throttle->wire_rate : seen->limit);
    if (link_full && throttle->capacity == 0) {
        bool is_as_declared = throttle->wire_rate >= SATURATED * seen->capacity;
        throttle->first_capacity = is_as_declared ? seen->capacity : throttle->wire_rate;
        throttle->capacity = throttle->first_capacity;
        throttle->calm_seconds = 0;
    }
}

static double rate_of_tier(const struct share *shares, enum tier tier, double seconds)
{
    double sum = 0;
    for (const struct share *share = shares; share; share = share->next)
        for (enum flow flow = 0; flow < FLOW_COUNT; flow++)
            if (tier_of(share, flow) == tier) /* a newcomer counts in full at once */
                sum += fmax(share->rate[flow], share->moved[flow] / seconds);
    return sum;
}

/* What the link has for flows that we hold back. The owner's traffic comes off first. */
static double room_on_link(const struct throttle *throttle)
{
    if (throttle->capacity == 0)
        return INFINITY;
    return fmax(RESERVE * throttle->capacity,
                TARGET * throttle->capacity - fmax(0, throttle->foreign_rate));
}

static bool stays_calm(double *calm_seconds, bool calm, double seconds)
{
    *calm_seconds = calm ? *calm_seconds + seconds : 0;
    return *calm_seconds >= CALM_SECONDS;
}

static void revise_capacity(struct throttle *throttle, const struct observation *seen,
                            const struct share *shares, double jobs_rate)
{
    /* A queue that a small job builds says nothing of the capacity. */
    if (!has_queue(throttle, seen))
        throttle->capacity *= exp(CAPACITY_GROWTH * seen->seconds);
    else if (rate_of_tier(shares, TIER_LIGHT, seen->seconds) < RESERVE * throttle->capacity)
        throttle->capacity *= exp(-CAPACITY_SHRINK * seen->seconds);
    throttle->capacity =
        fmin(seen->capacity, fmax(throttle->capacity, CAPACITY_LEAST * throttle->first_capacity));
    if (stays_calm(&throttle->calm_seconds, jobs_rate < CALM * room_on_link(throttle),
                   seen->seconds))
        throttle->capacity = 0;
}

/* The highest rate that each flow of a tier can be allowed while their sum stays in the budget. */
static double fair_level(const struct share *shares, enum tier tier, double budget)
{
    for (double level = 0;;) {
        double left = budget;
        double largest_met = 0;
        int wanting = 0;
        for (const struct share *share = shares; share; share = share->next)
            for (enum flow flow = 0; flow < FLOW_COUNT; flow++) {
                double wish =
                    tier_of(share, flow) == tier ? GROWTH_AMONG_EQUALS * share->rate[flow] : 0;
                double met = wish > level ? 0 : wish;
                wanting += wish > level;
                left -= met;
                largest_met = fmax(largest_met, met);
            }
        if (wanting == 0)
            return largest_met + left;
        if (left / wanting <= level)
            return level;
        level = left / wanting;
    }
}

static double what_is_left(double whole, double used_before)
{
    return fmax(RESERVE * whole, whole - GROWTH_OVER_OTHERS * used_before);
}

static void allot(const struct throttle *throttle, const struct observation *seen,
                  struct share *shares)
{
    double used[TIER_COUNT];
    for (enum tier tier = 0; tier < TIER_COUNT; tier++)
        used[tier] = rate_of_tier(shares, tier, seen->seconds);
    double whole = fmin(seen->limit, room_on_link(throttle));
    const double budgets[TIER_COUNT] = {
        [TIER_CHECKPOINTS] =
            fmax((1 - RESERVE) * whole, whole - used[TIER_LIGHT] - used[TIER_HEAVY]),
        [TIER_LIGHT] = what_is_left(seen->limit, used[TIER_CHECKPOINTS]),
        [TIER_HEAVY] = what_is_left(whole, used[TIER_CHECKPOINTS] + used[TIER_LIGHT]),
    };
    double levels[TIER_COUNT];
    for (enum tier tier = 0; tier < TIER_COUNT; tier++)
        levels[tier] = fair_level(shares, tier, budgets[tier]);
    for (struct share *share = shares; share; share = share->next)
        for (enum flow flow = 0; flow < FLOW_COUNT; flow++)
            share->allowance[flow] = levels[tier_of(share, flow)];
}

static void review_restraint(struct share *share, const struct observation *seen)
{
    double used = 0;
    for (enum flow flow = 0; flow < FLOW_COUNT; flow++)
        used = fmax(used, share->rate[flow] / share->allowance[flow]);
    if (stays_calm(&share->calm_seconds, used < CALM, seen->seconds))
        share->restraint = RESTRAINT_NONE;
    else if (used >= REACHED && share->restraint == RESTRAINT_NONE && isfinite(seen->limit))
        share->restraint = RESTRAINT_LIMIT;
}

void throttle_step(struct throttle *throttle, const struct observation *seen, struct share *shares)
{
    double jobs_rate = measure(throttle, seen, shares);
    if (seen->automatic)
        detect_saturation(throttle, seen, shares, jobs_rate);
    if (throttle->capacity > 0)
        revise_capacity(throttle, seen, shares, jobs_rate);
    allot(throttle, seen, shares);
    for (struct share *share = shares; share; share = share->next) {
        review_restraint(share, seen);
        for (enum flow flow = 0; flow < FLOW_COUNT; flow++)
            share->moved[flow] = 0;
    }
}
