/*
 * The rate starts as one number, and is refined in steps: by the hour of the day, by that and
 * whether it is a weekend, and by the hour of the week. Each step pulls a cell's own rate towards
 * the one before. Cross-validation says how hard, and a step whose gain could be luck is left out.
 */
#include "lib/forecast/weekly.h"

#include <math.h>
#include <string.h>

#define DAYS (OBSERVED_HOURS / 24)
#define SATURDAY 5
/* The pulls that are tried, in samples: this, half of it, and so on. */
#define PULL_MAX 128.0
#define PULLS 8
#define LEAST_DAYS 5 /* on which a step must have made a difference */
/* Long stays can pass for a weekly habit but not for a daily one, so the first needs more proof. */
#define MARGIN_WITHOUT_RHYTHM 4

struct step {
    int (*cell_of)(int hour);
    /* Hours that are left out together. A long stay would let a Saturday vouch for its Sunday. */
    int fold_hours;
    double margin; /* the least gain, in standard errors */
};

struct fit {
    const struct observations *observed;
    double *rates;
    double blind[OBSERVED_HOURS]; /* each hour's rate as learnt without its fold */
    bool has_rhythm;              /* some step has been taken */
};

struct sum {
    double hits;
    double trials;
};

static int by_hour(int hour)
{
    return hour % 24;
}

static int by_weekend(int hour)
{
    return hour % 24 + 24 * (hour / 24 % 7 >= SATURDAY);
}

static int by_day(int hour)
{
    return hour % WEEK_HOURS;
}

static const struct step steps[] = {
    {by_hour, 24, 0.5}, {by_weekend, WEEK_HOURS, 1}, {by_day, WEEK_HOURS, 1.5}};

void observations_add(struct observations *observed, int64_t hour, bool hit, int samples)
{
    struct count *count = &observed->hours[hour % (int64_t)COUNT_OF(observed->hours)];
    count->hits += hit * samples;
    count->trials += samples;
}

static void add(struct sum *sum, struct count count, int sign)
{
    sum->hits += sign * count.hits;
    sum->trials += sign * count.trials;
}

static double pulled(struct sum sum, double towards, double pull)
{
    return (sum.hits + pull * towards) / (sum.trials + pull);
}

static double loss(struct count count, double rate)
{
    return count.hits * (1 - rate) * (1 - rate) + (count.trials - count.hits) * rate * rate;
}

/* Fills each cell's sum and, for each hour, that of its cell without its fold. */
static void sum_up(struct sum cells[WEEK_HOURS], struct sum others[OBSERVED_HOURS],
                   const struct observations *observed, const struct step *step)
{
    for (int hour = 0; hour < OBSERVED_HOURS; hour++)
        add(&cells[step->cell_of(hour)], observed->hours[hour], 1);
    for (int first = 0; first < OBSERVED_HOURS; first += step->fold_hours) {
        struct sum rest[WEEK_HOURS];
        memcpy(rest, cells, sizeof rest);
        for (int hour = first; hour < first + step->fold_hours; hour++)
            add(&rest[step->cell_of(hour)], observed->hours[hour], -1);
        for (int hour = first; hour < first + step->fold_hours; hour++)
            others[hour] = rest[step->cell_of(hour)];
    }
}

struct gain {
    double total;
    double error; /* the standard error, from how the days differ */
};

static struct gain gain_of(const struct fit *fit, const struct sum others[OBSERVED_HOURS],
                           double pull)
{
    double total = 0;
    double squares = 0;
    int days = 0;
    for (int day = 0; day < DAYS; day++) {
        double gain = 0;
        for (int hour = 24 * day; hour < 24 * (day + 1); hour++) {
            struct count count = fit->observed->hours[hour];
            if (count.trials > 0)
                gain += loss(count, fit->blind[hour]) -
                        loss(count, pulled(others[hour], fit->blind[hour], pull));
        }
        total += gain;
        squares += gain * gain;
        days += gain != 0;
    }
    if (days < LEAST_DAYS)
        return (struct gain){0};
    return (struct gain){total, sqrt(fmax(days * squares - total * total, 0) / (days - 1))};
}

static void refine(struct fit *fit, const struct step *step)
{
    struct sum cells[WEEK_HOURS] = {0};
    struct sum others[OBSERVED_HOURS];
    sum_up(cells, others, fit->observed, step);
    double margin = step == steps || fit->has_rhythm ? step->margin : MARGIN_WITHOUT_RHYTHM;
    double best = 0;
    double best_pull = 0;
    for (int i = 0; i < PULLS; i++) {
        double pull = ldexp(PULL_MAX, -i);
        struct gain gain = gain_of(fit, others, pull);
        double sure = gain.total - margin * gain.error;
        if (sure > best) {
            best = sure;
            best_pull = pull;
        }
    }
    if (best_pull == 0)
        return;
    fit->has_rhythm = true;
    for (int hour = 0; hour < OBSERVED_HOURS; hour++)
        fit->blind[hour] = pulled(others[hour], fit->blind[hour], best_pull);
    for (int hour = 0; hour < WEEK_HOURS; hour++)
        fit->rates[hour] = pulled(cells[step->cell_of(hour)], fit->rates[hour], best_pull);
}

void weekly_rates(double rates[WEEK_HOURS], const struct observations *observed)
{
    struct fit fit = {.observed = observed, .rates = rates};
    struct sum all = {0};
    for (int hour = 0; hour < OBSERVED_HOURS; hour++)
        add(&all, observed->hours[hour], 1);
    for (int hour = 0; hour < WEEK_HOURS; hour++)
        rates[hour] = all.hits / fmax(all.trials, 1);
    /* This sees the fold, which only makes the first step harder to take. */
    for (int hour = 0; hour < OBSERVED_HOURS; hour++)
        fit.blind[hour] = rates[0];
    for (size_t i = 0; i < COUNT_OF(steps) && all.hits > 0 && all.hits < all.trials; i++)
        refine(&fit, &steps[i]);
}
