/* The arrival is the first passage of a Markov chain whose rates follow the hour of the week. */
#include "lib/forecast/forecast.h"

#include <limits.h>
#include <math.h>
#include <sys/param.h>

#include "lib/forecast/weekly.h"

#define HOUR 3600
#define WEEK_SECONDS (WEEK_SLOTS * SLOT_SECONDS)
#define DAY_SLOTS (24 * SLOTS_AN_HOUR)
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
struct node_counts {
    int16_t on;
    int16_t required_off;
};

static enum standing standing_of(const struct quorum *quorum, struct node_counts counts,
                                 bool pivot_on)
{
    int lacking = MAX(quorum->count - counts.on, counts.required_off);
    if (lacking != 1)
        return lacking <= 0 ? MET : MORE_SHORT;
    return pivot_on && quorum->count == quorum->candidate_count ? ANOTHER_SHORT : ONE_SHORT;
}

static void count_node(struct node_counts *counts, const struct candidate *candidate, bool is_on)
{
    counts->on = (int16_t)(counts->on + is_on);
    counts->required_off = (int16_t)(counts->required_off + (candidate->required && !is_on));
}

/* The first node that is away now: its habits differ from those of the others. */
static const struct candidate *pivot_of(const struct quorum *quorum)
{
    for (int i = 0; i < quorum->candidate_count; i++)
        if (!quorum->candidates[i].is_on)
            return &quorum->candidates[i];
    return quorum->candidates;
}

enum reading {
    UNDER_TERMS,
    WITHOUT_TERMS,
};

static enum sight sight_at(const struct trace *trace, int slot, enum reading reading)
{
    if (trace->seen[slot] != SEEN_UNLENT)
        return trace->seen[slot];
    return reading == UNDER_TERMS ? SEEN_AWAY : SEEN_ON;
}

/* A sample counts if the nodes that were not seen could not have changed it. Returns the hours. */
static int join_traces(uint8_t standings[TRACE_SLOTS], const struct quorum *quorum,
                       enum reading reading)
{
    struct node_counts least[TRACE_SLOTS] = {0};
    struct node_counts most[TRACE_SLOTS] = {0};
    for (int i = 0; i < quorum->candidate_count; i++) {
        const struct candidate *candidate = &quorum->candidates[i];
        for (int slot = 0; slot < TRACE_SLOTS; slot++) {
            enum sight sight = sight_at(candidate->trace, slot, reading);
            count_node(&least[slot], candidate, sight == SEEN_ON);
            count_node(&most[slot], candidate, sight != SEEN_AWAY);
        }
    }
    const struct trace *pivot = pivot_of(quorum)->trace;
    int seen = 0;
    for (int slot = 0; slot < TRACE_SLOTS; slot++) {
        enum sight sight = sight_at(pivot, slot, reading);
        enum standing worst = standing_of(quorum, least[slot], sight == SEEN_ON);
        enum standing best = standing_of(quorum, most[slot], sight != SEEN_AWAY);
        standings[slot] = worst == best ? worst : UNSEEN;
        seen += worst == best;
    }
    return seen / SLOTS_AN_HOUR;
}

bool forecast_week(struct week *week, const struct quorum *quorum)
{
    uint8_t standings[TRACE_SLOTS];
    struct observations observed = {0};
    week->hours_seen = join_traces(standings, quorum, UNDER_TERMS);
    for (int slot = 0; slot < TRACE_SLOTS; slot++)
        if (standings[slot] != UNSEEN)
            observations_add(&observed, trace_hour(quorum->candidates->trace, slot),
                             standings[slot] == MET, 1);
    weekly_rates(week->chances, &observed);
    for (int hour = 0; hour < WEEK_HOURS; hour++)
        week->chances[hour] = fmin(week->chances[hour], quorum_share_of_hour(quorum, hour));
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
    struct observations transitions[MET + 1] = {0};
    for (int slot = 0; slot < TRACE_SLOTS; slot++) {
        enum standing outcome =
            standings[slot] == from ? outcome_of(standings, clock, slot) : UNSEEN;
        for (enum standing to = 0; to <= MET && outcome != UNSEEN; to++)
            observations_add(&transitions[to], trace_hour(clock, slot), outcome == to && to != from,
                             SLOTS_AN_HOUR);
    }
    for (int to = 0; to <= MET; to++)
        weekly_rates(chain->rates[from][to], &transitions[to]);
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

/*
 * Moves the chances on to the end of an hour, of which this share has passed with no change.
 * `factor` scales the rate to MET.
 */
static void advance(double chances[MET + 1], const struct chain *chain, int hour, double factor,
                    double passed)
{
    double moved[MET + 1] = {0};
    for (int from = 0; from < MET; from++) {
        double rates[MET + 1];
        double total = 0;
        for (int to = 0; to <= MET; to++) {
            rates[to] = chain->rates[from][to][hour] * (to == MET ? factor : 1);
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
    struct node_counts counts = {0};
    for (int i = 0; i < quorum->candidate_count; i++)
        count_node(&counts, &quorum->candidates[i], quorum->candidates[i].is_on);
    return standing_of(quorum, counts, pivot_of(quorum)->is_on);
}

/* The hour in which it is due has its chance already. */
static bool history_counts(const struct arrival *arrival, const struct quorum *quorum, int64_t now,
                           int start, int end)
{
    bool is_due = start <= arrival->due_in && arrival->due_in < end;
    return !is_due && quorum_allowed_in(quorum, now + start, end - start - 1) != INT_MAX;
}

static void run_chain(struct arrival *arrival, const struct chain *chain,
                      const struct quorum *quorum, int64_t now)
{
    const struct zone *zone = &quorum->candidates->trace->lending.zone;
    double chances[MET + 1] = {0};
    chances[standing_now(quorum)] = 1;
    int slot = 0;
    for (int start = 0; slot <= WEEK_SLOTS;) {
        int64_t utc_offset = zone_offset_at(zone, now + start);
        int passed = (int)((now + utc_offset + start) % HOUR);
        int length = HOUR - passed;
        double before = chances[MET];
        double factor = 0;
        if (history_counts(arrival, quorum, now, start, start + length))
            factor = chain->factors[age_group(chain->age + start / SLOT_SECONDS)];
        advance(chances, chain, hour_of_week(now + start, utc_offset), factor,
                (double)passed / HOUR);
        for (; slot <= WEEK_SLOTS && slot * SLOT_SECONDS < start + length; slot++)
            arrival->chances[slot] =
                before + (chances[MET] - before) * (slot * SLOT_SECONDS - start) / length;
        start += length;
    }
}

/*
 * Looks at the past days on which, terms aside, the quorum stood at this time as it does now, and
 * at whether it stood `wait` seconds later. One more day on which nothing changed is assumed.
 */
static double chance_after(const struct quorum *quorum, bool is_present, int wait)
{
    uint8_t standings[TRACE_SLOTS];
    join_traces(standings, quorum, WITHOUT_TERMS);
    int slots = (wait + SLOT_SECONDS - 1) / SLOT_SECONDS;
    int days = 1;
    int met = is_present;
    for (int then = TRACE_SLOTS - 1 - DAY_SLOTS; then >= 0; then -= DAY_SLOTS) {
        int later = then + slots;
        if (later >= TRACE_SLOTS || standings[then] == UNSEEN || standings[later] == UNSEEN ||
            (standings[then] == MET) != is_present)
            continue;
        days++;
        met += standings[later] == MET;
    }
    return (double)met / days;
}

/* Returns whether the terms alone give an answer. */
static bool heed_terms(struct arrival *arrival, const struct quorum *quorum, int64_t now)
{
    arrival->allowed_in = quorum_allowed_in(quorum, now, WEEK_SECONDS);
    arrival->due_in = quorum_due_in(quorum, now, WEEK_SECONDS);
    bool is_present = arrival->due_in != INT_MAX;
    /* Nodes that are off may have come on by the time that they are allowed. */
    if (!is_present && arrival->allowed_in > 0)
        arrival->due_in = arrival->allowed_in;
    if (arrival->due_in != INT_MAX)
        arrival->chance_when_due = chance_after(quorum, is_present, arrival->due_in);
    return is_present || arrival->allowed_in == INT_MAX;
}

bool forecast_arrival(struct arrival *arrival, const struct quorum *quorum, int64_t now)
{
    *arrival = (struct arrival){0};
    if (standing_now(quorum) == MET) {
        arrival->chance_when_due = 1;
        return true;
    }
    bool terms_tell = heed_terms(arrival, quorum, now);
    const struct trace *clock = quorum->candidates->trace;
    uint8_t standings[TRACE_SLOTS];
    struct chain chain;
    int hours_seen = join_traces(standings, quorum, UNDER_TERMS);
    for (enum standing from = 0; from < MET; from++)
        learn_rates(&chain, standings, clock, from);
    bool has_seen_absences = learn_ages(&chain, standings, clock);
    bool history_tells = hours_seen >= LEAST_HOURS && has_seen_absences;
    if (history_tells)
        run_chain(arrival, &chain, quorum, now);
    return history_tells || terms_tell;
}

static double chance_by_history(const struct arrival *arrival, int seconds)
{
    int slot = seconds / SLOT_SECONDS;
    if (slot >= WEEK_SLOTS)
        return arrival->chances[WEEK_SLOTS];
    double share = (double)(seconds % SLOT_SECONDS) / SLOT_SECONDS;
    return (1 - share) * arrival->chances[slot] + share * arrival->chances[slot + 1];
}

double arrival_chance(const struct arrival *arrival, int seconds)
{
    if (seconds < arrival->allowed_in)
        return 0;
    double chance = chance_by_history(arrival, seconds);
    return seconds < arrival->due_in ? chance : chance + (1 - chance) * arrival->chance_when_due;
}

int arrival_likely_in(const struct arrival *arrival)
{
    for (int seconds = 0; seconds <= WEEK_SECONDS; seconds += 60)
        if (arrival_chance(arrival, seconds) >= 0.5)
            return seconds;
    return -1;
}
