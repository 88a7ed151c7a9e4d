#include "kg/text/training/rounds.h"

#include <math.h>
#include <string.h>
#include <sys/param.h>

enum {
    FEWEST_ROUNDS = 16
};

/* The share of the nodes' joint speed for which a round is not made longer. */
static const double BUSY_ENOUGH = 0.9;

void timing_add(struct timing *timing, double seconds)
{
    timing->samples[timing->count++ % TIMING_SAMPLES] = seconds;
}

double timing_typical(const struct timing *timing, double fallback)
{
    int count = (int)MIN(timing->count, TIMING_SAMPLES);
    double sorted[TIMING_SAMPLES];
    for (int i = 0; i < count; i++) {
        int at = i;
        for (; at > 0 && sorted[at - 1] > timing->samples[i]; at--)
            sorted[at] = sorted[at - 1];
        sorted[at] = timing->samples[i];
    }
    return count ? sorted[(count - 1) / 2] : fallback;
}

int rounds_longest(int64_t total_steps, int nodes)
{
    return (int)MAX(1, MIN(ROUND_LONGEST, total_steps / nodes / FEWEST_ROUNDS));
}

struct round {
    int steps[ROUND_MOST_NODES], total;
    double work, exchange; /* the most seconds that any node needs */
};

static double steps_a_second(const struct round *round)
{
    return round->total / fmax(round->work, round->exchange);
}

/* Every node takes at least one step, so that none can fall behind unnoticed. */
static struct round round_lasting(const struct node_speeds *speeds, double seconds)
{
    struct round round = {0};
    for (int i = 0; i < speeds->count; i++) {
        const struct node_speed *node = &speeds->nodes[i];
        if (!node->present)
            continue;
        round.steps[i] = (int)MAX(1, lround(seconds / node->step));
        round.total += round.steps[i];
        round.work = fmax(round.work, round.steps[i] * node->step);
        round.exchange = fmax(round.exchange, node->exchange);
    }
    return round;
}

static struct round choose_round(const struct node_speeds *speeds, int longest)
{
    double fastest = INFINITY, joint_speed = 0;
    for (int i = 0; i < speeds->count; i++)
        if (speeds->nodes[i].present) {
            fastest = fmin(fastest, speeds->nodes[i].step);
            joint_speed += 1 / speeds->nodes[i].step;
        }
    struct round best = round_lasting(speeds, fastest);
    for (int length = 1; length <= longest; length++) {
        struct round round = round_lasting(speeds, length * fastest);
        if (round.work >= round.exchange && steps_a_second(&round) >= BUSY_ENOUGH * joint_speed)
            return round;
        if (steps_a_second(&round) > steps_a_second(&best))
            best = round;
    }
    return best;
}

/* No work follows to hide the last exchange, so each step goes to whoever would deliver it first.
 */
static void share_last_round(const struct node_speeds *speeds, int remaining, int *steps)
{
    memset(steps, 0, speeds->count * sizeof *steps);
    for (; remaining > 0; remaining--) {
        int soonest = 0;
        double least = INFINITY;
        for (int i = 0; i < speeds->count; i++) {
            const struct node_speed *node = &speeds->nodes[i];
            double delivered = (steps[i] + 1) * node->step + node->exchange;
            if (node->present && steps[i] < RUN_MOST_STEPS && delivered < least) {
                soonest = i;
                least = delivered;
            }
        }
        steps[soonest]++;
    }
}

void rounds_share(const struct node_speeds *speeds, int longest, int64_t remaining, int *steps)
{
    struct round round = choose_round(speeds, longest);
    int during_exchange = (int)fmin(longest, round.exchange / speeds->nodes[0].step);
    if (remaining <= round.total + during_exchange)
        share_last_round(speeds, (int)remaining, steps);
    else
        memcpy(steps, round.steps, speeds->count * sizeof *steps);
}

void rounds_share_equally(const struct node_speeds *speeds, int interval, int64_t remaining,
                          int *steps)
{
    struct node_speeds equal = {.count = speeds->count};
    int64_t total = 0;
    for (int i = 0; i < speeds->count; i++) {
        equal.nodes[i] = (struct node_speed){speeds->nodes[i].present, .step = 1};
        total += speeds->nodes[i].present ? interval : 0;
    }
    share_last_round(&equal, (int)MIN(total, remaining), steps);
}

static int slowest_worker(const struct node_speeds *speeds)
{
    int slowest = 0;
    double most = 0;
    for (int i = 1; i < speeds->count; i++) {
        double seconds = fmax(speeds->nodes[i].step, speeds->nodes[i].exchange);
        if (speeds->nodes[i].present && seconds > most) {
            slowest = i;
            most = seconds;
        }
    }
    return slowest;
}

int rounds_find_straggler(const struct node_speeds *speeds, int longest)
{
    struct round all = choose_round(speeds, longest);
    struct node_speeds fewer = *speeds;
    /* Two slow workers hide each other, so they are left out one after another. */
    for (int slowest; (slowest = slowest_worker(&fewer));) {
        fewer.nodes[slowest].present = false;
        struct round round = choose_round(&fewer, longest);
        if (steps_a_second(&round) >= steps_a_second(&all))
            return slowest_worker(speeds);
    }
    return 0;
}
