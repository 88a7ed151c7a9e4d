/* The arrival is the first passage of a Markov chain whose rates follow the hour of the week. */
#include "lib/forecast/forecast.h"

#include <math.h>
#include <sys/param.h>

#include "lib/forecast/weekly.h"

#define HOUR 3600
/* To say when a quorum returns, it must have been seen to, or have been missed for a day. */
#define LEAST_RETURNS 3
#define LEAST_MISSED_HOURS 24
/* A factor leaves 1 only as far as the evidence outweighs this many returns. */
#define PRIOR_RETURNS 3

enum standing {
    ONE_SHORT,
    ANOTHER_SHORT, /* all are needed, and the one that is away is not the pivot */
    MORE_SHORT,
    MET,
    UNSEEN,
};

/* A reboot, a night, a weekend and a holiday end at different rates. In hours. */
static const int age_limits[] = {2, 24, 72};
#define AGES (COUNT_OF(age_limits) + 1)

struct chain {
    double rates[MET][MET + 1][WEEK_HOURS]; /* in an hour, from one standing to another */
    double factors[AGES];                   /* on the rate to MET, by how long it has been unmet */
    int age;                                /* slots for which it has now been unmet */
};

/* The candidates that are on, or that may be. */
struct headcount {
    int16_t on;
    int16_t required_off;
};

static enum standing standing_of(const struct quorum *quorum, struct headcount heads, bool pivot_on)
{
    int lacking = MAX(quorum->count - heads.on, heads.required_off);
    if (lacking != 1)
        return lacking <= 0 ? MET : MORE_SHORT;
    return pivot_on && quorum->count == quorum->candidate_count ? ANOTHER_SHORT : ONE_SHORT;
}

static void count_head(struct headcount *heads, const struct candidate *candidate, bool is_on)
{
    heads->on = (int16_t)(heads->on + is_on);
    heads->required_off = (int16_t)(heads->required_off + (candidate->required && !is_on));
}

/* The first node that is away now: its habits differ from those of the others. */
static const struct candidate *pivot_of(const struct quorum *quorum)
{
    for (int i = 0; i < quorum->candidate_count; i++)
        if (!quorum->candidates[i].is_on)
            return &quorum->candidates[i];
    return quorum->candidates;
}

/* A sample counts if the nodes that were not seen could not have changed it. Returns the hours. */
static int join_traces(uint8_t standings[TRACE_SLOTS], const struct quorum *quorum)
{
    struct headcount least[TRACE_SLOTS] = {0};
    struct headcount most[TRACE_SLOTS] = {0};
    for (int i = 0; i < quorum->candidate_count; i++) {
        const struct candidate *candidate = &quorum->candidates[i];
        for (int slot = 0; slot < TRACE_SLOTS; slot++) {
            count_head(&least[slot], candidate, candidate->trace->seen[slot] == SEEN_ON);
            count_head(&most[slot], candidate, candidate->trace->seen[slot] != SEEN_AWAY);
        }
    }
    const uint8_t *pivot = pivot_of(quorum)->trace->seen;
    int seen = 0;
    for (int slot = 0; slot < TRACE_SLOTS; slot++) {
        enum standing worst = standing_of(quorum, least[slot], pivot[slot] == SEEN_ON);
        enum standing best = standing_of(quorum, most[slot], pivot[slot] != SEEN_AWAY);
        standings[slot] = worst == best ? worst : UNSEEN;
        seen += worst == best;
    }
    return seen / SLOTS_AN_HOUR;
}

bool forecast_week(struct week *week, const struct quorum *quorum)
{
    uint8_t standings[TRACE_SLOTS];
    struct tally tally = {0};
    week->hours_seen = join_traces(standings, quorum);
    for (int slot = 0; slot < TRACE_SLOTS; slot++)
        if (standings[slot] != UNSEEN)
            tally_add(&tally, trace_hour(quorum->candidates->trace, slot), standings[slot] == MET,
                      1);
    weekly_rates(week->chances, &tally);
    return week->hours_seen >= LEAST_HOURS;
}

/* What became of an unmet quorum in the hour that starts with this slot. UNSEEN if none does. */
static enum standing outcome_of(const uint8_t standings[TRACE_SLOTS], const struct trace *clock,
                                int slot)
{
    if (slot == 0 || slot + SLOTS_AN_HOUR >= TRACE_SLOTS || standings[slot] >= MET ||
        trace_hour(clock, slot) == trace_hour(clock, slot - 1))
        return UNSEEN;
    int later = slot + 1;
    while (later < slot + SLOTS_AN_HOUR && standings[later] < MET)
        later++;
    return standings[later];
}

static void learn_rates(struct chain *chain, const uint8_t standings[TRACE_SLOTS],
                        const struct trace *clock, enum standing from)
{
    struct tally tallies[MET + 1] = {0};
    for (int slot = 0; slot < TRACE_SLOTS; slot++) {
        enum standing outcome =
            standings[slot] == from ? outcome_of(standings, clock, slot) : UNSEEN;
        for (enum standing to = 0; to <= MET && outcome != UNSEEN; to++)
            tally_add(&tallies[to], trace_hour(clock, slot), outcome == to && to != from,
                      SLOTS_AN_HOUR);
    }
    for (int to = 0; to <= MET; to++)
        weekly_rates(chain->rates[from][to], &tallies[to]);
}

static size_t age_group(int slots)
{
    size_t group = 0;
    while (group < COUNT_OF(age_limits) && slots >= age_limits[group] * SLOTS_AN_HOUR)
        group++;
    return group;
}

/* Compares the returns at each age with those that the rates expect. False if there are too few. */
static bool learn_ages(struct chain *chain, const uint8_t standings[TRACE_SLOTS],
                       const struct trace *clock)
{
    double expected[AGES] = {0};
    int returns[AGES] = {0};
    int all_returns = 0;
    int missed = 0;
    chain->age = 0;
    for (int slot = 0; slot < TRACE_SLOTS; slot++) {
        enum standing standing = standings[slot];
        enum standing outcome = outcome_of(standings, clock, slot);
        if (outcome != UNSEEN) {
            size_t group = age_group(chain->age);
            expected[group] += chain->rates[standing][MET][trace_hour(clock, slot) % WEEK_HOURS];
            returns[group] += outcome == MET;
            all_returns += outcome == MET;
            missed++;
        }
        chain->age = standing == MET ? 0 : chain->age + (standing != UNSEEN);
    }
    for (size_t group = 0; group < AGES; group++)
        chain->factors[group] =
            (returns[group] + PRIOR_RETURNS) / (expected[group] + PRIOR_RETURNS);
    return all_returns >= LEAST_RETURNS || missed >= LEAST_MISSED_HOURS;
}

/* Moves the chances on to the end of an hour, of which this share has passed with no change. */
static void advance(double chances[MET + 1], const struct chain *chain, int hour, int age,
                    double passed)
{
    double moved[MET + 1] = {0};
    for (int from = 0; from < MET; from++) {
        double rates[MET + 1];
        double total = 0;
        for (int to = 0; to <= MET; to++) {
            rates[to] =
                chain->rates[from][to][hour] * (to == MET ? chain->factors[age_group(age)] : 1);
            total += rates[to];
        }
        double scale = (1 - passed) / (fmax(total, 1) - total * passed);
        for (int to = 0; to <= MET; to++) {
            double flow = chances[from] * rates[to] * scale;
            moved[from] -= flow;
            moved[to] += flow;
        }
    }
    for (int standing = 0; standing <= MET; standing++)
        chances[standing] += moved[standing];
}

static enum standing standing_now(const struct quorum *quorum)
{
    struct headcount heads = {0};
    for (int i = 0; i < quorum->candidate_count; i++)
        count_head(&heads, &quorum->candidates[i], quorum->candidates[i].is_on);
    return standing_of(quorum, heads, pivot_of(quorum)->is_on);
}

static void run_chain(struct arrival *arrival, const struct chain *chain, enum standing standing,
                      int64_t now, int utc_offset)
{
    double chances[MET + 1] = {0};
    chances[standing] = 1;
    int slot = 0;
    for (int start = 0; slot <= WEEK_SLOTS;) {
        int passed = (int)((now + utc_offset + start) % HOUR);
        int length = HOUR - passed;
        double before = chances[MET];
        advance(chances, chain, hour_of_week(now + start, utc_offset),
                chain->age + start / SLOT_SECONDS, (double)passed / HOUR);
        for (; slot <= WEEK_SLOTS && slot * SLOT_SECONDS < start + length; slot++)
            arrival->chances[slot] =
                before + (chances[MET] - before) * (slot * SLOT_SECONDS - start) / length;
        start += length;
    }
}

bool forecast_arrival(struct arrival *arrival, const struct quorum *quorum, int64_t now)
{
    const struct trace *clock = quorum->candidates->trace;
    uint8_t standings[TRACE_SLOTS];
    struct chain chain;
    int hours_seen = join_traces(standings, quorum);
    for (enum standing from = 0; from < MET; from++)
        learn_rates(&chain, standings, clock, from);
    bool has_seen_absences = learn_ages(&chain, standings, clock);
    enum standing standing = standing_now(quorum);
    run_chain(arrival, &chain, standing, now, clock->utc_offset);
    return standing == MET || (hours_seen >= LEAST_HOURS && has_seen_absences);
}

double arrival_chance(const struct arrival *arrival, int seconds)
{
    int slot = seconds / SLOT_SECONDS;
    if (slot >= WEEK_SLOTS)
        return arrival->chances[WEEK_SLOTS];
    double share = (double)(seconds % SLOT_SECONDS) / SLOT_SECONDS;
    return (1 - share) * arrival->chances[slot] + share * arrival->chances[slot + 1];
}

int arrival_likely_in(const struct arrival *arrival)
{
    for (int seconds = 0; seconds <= WEEK_SLOTS * SLOT_SECONDS; seconds += 60)
        if (arrival_chance(arrival, seconds) >= 0.5)
            return seconds;
    return -1;
}
