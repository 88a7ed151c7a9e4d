/*
 * Scores the forecast on generated owners, against the constant rate of the weeks that it learnt
 * from. It prints the table of doc/benchmarks.md, and fails if a figure is out of bounds.
 *
 * Usage: brier [SEEDS]
 */
#include <math.h>
#include <string.h>

#include "lib/forecast/forecast.h"
#include "tests/unit/random.h"

#define DEFAULT_SEEDS 20
#define FIRST_SEED 1000 /* the margins in weekly.c were chosen on lower ones */
#define HELD_OUT_SLOTS (4 * WEEK_SLOTS)
#define SLOTS (TRACE_SLOTS + HELD_OUT_SLOTS + WEEK_SLOTS)
#define DAY_SLOTS 96
#define START 1767571200 /* a Monday, 00:00 UTC */
#define HORIZON_SLOTS (4 * SLOTS_AN_HOUR)
#define PATTERNLESS_MAX 1.05

typedef bool owners[2][SLOTS];

static double jitter(double hours)
{
    return hours * (between(-1, 1) + between(-1, 1) + between(-1, 1));
}

static void set(bool on[SLOTS], int day, double from, double to, bool value)
{
    for (int slot = (int)(day * DAY_SLOTS + from * SLOTS_AN_HOUR);
         slot < day * DAY_SLOTS + to * SLOTS_AN_HOUR && slot < SLOTS; slot++)
        if (slot >= 0)
            on[slot] = value;
}

/* Days off, shared holidays, late starts, nights left on, and stray hours on and off. */
static void keep_hours(owners on, const double from[2], const double to[2], const int days[2])
{
    for (int day = 0; day < SLOTS / DAY_SLOTS; day++) {
        bool holiday = happens(0.05);
        for (int node = 0; node < 2; node++) {
            if (days[node] >> day % 7 & 1 && !holiday && happens(0.9))
                set(on[node], day, from[node] + jitter(0.75),
                    to[node] + jitter(1) + (happens(0.08) ? 14 : 0), true);
            double stray = between(0, 24);
            if (happens(0.3))
                set(on[node], day, stray, stray + between(0.25, 3), happens(0.5));
        }
    }
}

static void offices(owners on)
{
    keep_hours(on, (double[]){between(8, 10), between(8, 11)},
               (double[]){between(17, 19), between(17, 22)}, (int[]){0x1f, 0x1f});
}

static void office_and_home(owners on)
{
    keep_hours(on, (double[]){between(8, 10), between(16, 18)},
               (double[]){between(19, 21), between(23, 26)}, (int[]){0x1f, 0x7f});
}

static void part_timers(owners on)
{
    keep_hours(on, (double[]){between(8, 10), between(11, 13)},
               (double[]){between(16, 18), between(19, 22)}, (int[]){0x15, 0x37});
}

/* Each node comes and goes at random, for stays of about this many hours. */
static void wander(owners on, double hours)
{
    for (int node = 0; node < 2; node++) {
        double share = between(0.3, 0.7);
        double means[] = {2 * hours * (1 - share), 2 * hours * share};
        bool is_on = happens(share);
        for (int slot = 0; slot < SLOTS; slot++)
            on[node][slot] = is_on ^= happens(1 / (means[is_on] * SLOTS_AN_HOUR));
    }
}

static void short_stays(owners on)
{
    wander(on, 1);
}

static void middling_stays(owners on)
{
    wander(on, 8);
}

static void long_stays(owners on)
{
    wander(on, 48);
}

static const struct kind {
    const char *name;
    void (*generate)(owners on);
    bool has_pattern;
} kinds[] = {
    {"Two offices", offices, true},
    {"An office and a home", office_and_home, true},
    {"Part-timers", part_timers, true},
    {"No pattern, stays of 1 h", short_stays, false},
    {"No pattern, stays of 8 h", middling_stays, false},
    {"No pattern, stays of 2 days", long_stays, false},
};

static int64_t time_of(int slot)
{
    return START + (int64_t)slot * SLOT_SECONDS;
}

/* Nothing from `now` on is shown to the forecast. */
static void observe(struct trace *trace, const bool on[SLOTS], int now, int weeks)
{
    trace_start(trace, time_of(now) - 1, 0);
    for (int slot = now - weeks * WEEK_SLOTS; slot < now; slot++)
        trace_add(trace, &(struct span){time_of(slot), time_of(slot + 1),
                                        on[slot] ? SPAN_ON : SPAN_OFF, 0});
}

struct score {
    double forecast;
    double constant;
};

static void add_score(struct score *score, double forecast, double constant, bool outcome)
{
    score->forecast += pow(forecast - outcome, 2);
    score->constant += pow(constant - outcome, 2);
}

/* The week of the first node, or of both together. */
static struct score score_week(owners on, int nodes, int now, int weeks)
{
    static struct trace traces[2];
    struct candidate candidates[] = {{.trace = &traces[0]}, {.trace = &traces[1]}};
    struct week week;
    for (int node = 0; node < nodes; node++)
        observe(&traces[node], on[node], now, weeks);
    if (!forecast_week(&week, &(struct quorum){candidates, nodes, nodes}))
        abort();
    double fraction = 0;
    for (int slot = now - weeks * WEEK_SLOTS; slot < now; slot++)
        fraction += (on[0][slot] && on[nodes - 1][slot]) / (double)(weeks * WEEK_SLOTS);
    struct score score = {0};
    for (int slot = now; slot < now + HELD_OUT_SLOTS; slot++)
        add_score(&score, week.chances[hour_of_week(time_of(slot), 0)], fraction,
                  on[0][slot] && on[nodes - 1][slot]);
    return score;
}

static bool both_within(owners on, int slot, int slots)
{
    for (int later = slot; later <= slot + slots; later++)
        if (on[0][later] && on[1][later])
            return true;
    return false;
}

/* Whether both will be on within four hours, asked at random times when they are not. */
static struct score score_arrival(owners on, int start, int weeks)
{
    static struct trace traces[2];
    struct score score = {0};
    for (int now = start; now < start + HELD_OUT_SLOTS; now += 1 + one_of(DAY_SLOTS)) {
        if (both_within(on, now, 0))
            continue;
        struct candidate candidates[2];
        for (int node = 0; node < 2; node++) {
            observe(&traces[node], on[node], now, weeks);
            candidates[node] = (struct candidate){&traces[node], false, on[node][now]};
        }
        double asked = 0;
        double came = 0;
        for (int slot = now - weeks * WEEK_SLOTS; slot < now - HORIZON_SLOTS; slot++) {
            asked += !both_within(on, slot, 0);
            came += !both_within(on, slot, 0) && both_within(on, slot, HORIZON_SLOTS);
        }
        struct arrival arrival;
        if (forecast_arrival(&arrival, &(struct quorum){candidates, 2, 2}, time_of(now)))
            add_score(&score, arrival_chance(&arrival, HORIZON_SLOTS * SLOT_SECONDS),
                      came / fmax(asked, 1), both_within(on, now, HORIZON_SLOTS));
    }
    return score;
}

static bool print_row(const struct kind *kind, int weeks, int seeds)
{
    struct score totals[3] = {0};
    double worst = 0;
    int beyond = 0;
    double limit = kind->has_pattern ? 1 : PATTERNLESS_MAX;
    for (int seed = 1; seed <= seeds; seed++) {
        static owners on;
        memset(on, 0, sizeof on);
        seed_random(FIRST_SEED + seed);
        kind->generate(on);
        int now = TRACE_SLOTS + one_of(WEEK_SLOTS - HORIZON_SLOTS);
        struct score scores[] = {score_week(on, 1, now, weeks), score_week(on, 2, now, weeks),
                                 score_arrival(on, now, weeks)};
        for (size_t i = 0; i < COUNT_OF(scores); i++) {
            totals[i].forecast += scores[i].forecast;
            totals[i].constant += scores[i].constant;
        }
        worst = fmax(worst, scores[0].forecast / scores[0].constant);
        beyond += scores[0].forecast >= limit * scores[0].constant;
    }
    bool holds = true;
    printf("| %-27s | %d |", kind->name, weeks);
    for (size_t i = 0; i < COUNT_OF(totals); i++) {
        printf(" %.3f |", totals[i].forecast / totals[i].constant);
        holds &= totals[i].forecast < limit * totals[i].constant;
    }
    printf(" %.2f | %d |%s\n", worst, beyond, holds ? "" : " out of bounds");
    return holds;
}

int main(int argc, char **argv)
{
    int seeds = argc > 1 ? (int)strtol(argv[1], NULL, 10) : DEFAULT_SEEDS;
    bool holds = true;
    puts("| Generated owners | Weeks | One node | Both | Both within 4 h | Worst seed | Misses |");
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        for (int weeks = 1; weeks <= TRACE_WEEKS; weeks *= 2)
            holds &= print_row(&kinds[i], weeks, seeds);
    return holds ? EXIT_SUCCESS : EXIT_FAILURE;
}
