#include "lib/planner/holding_out.h"

#include <sys/param.h>

#include "lib/base/text.h"
#include "lib/base/units.h"
#include "lib/planner/match.h"

/* From the worst to the best. A job holds out from LIKELIHOOD_UNASKED on. */
enum likelihood {
    LIKELIHOOD_NONE,
    LIKELIHOOD_UNKNOWN,
    LIKELIHOOD_UNLIKELY,
    LIKELIHOOD_UNASKED, /* erosd has yet to see the job, and answers in its next round */
    LIKELIHOOD_LIKELY,
    LIKELIHOOD_WAKING,
};

static enum likelihood likelihood_of(int *likely_in, const struct shape *shape,
                                     const struct placement *placement,
                                     const struct snapshot *snapshot)
{
    struct placement woken = *placement;
    woken.with_waking = true;
    struct needs needs = {0};
    if (judge_variant(&(struct finding){.needs = &needs}, shape, &woken, snapshot) == NOW)
        return LIKELIHOOD_WAKING;
    enum likelihood likelihood = LIKELIHOOD_NONE;
    *likely_in = NOT_LIKELY;
    for (int i = 0; i < needs.count; i++) {
        const struct snapshot_forecast *forecast =
            snapshot_find_forecast(snapshot, &needs.items[i]);
        if (!forecast) {
            likelihood =
                MAX(likelihood, snapshot->forecast_count < FORECASTS_MAX ? LIKELIHOOD_UNASKED
                                                                         : LIKELIHOOD_NONE);
        } else if (forecast->likely_in == TOO_LITTLE_HISTORY) {
            likelihood = MAX(likelihood, LIKELIHOOD_UNKNOWN);
        } else {
            *likely_in = MIN(*likely_in, forecast->likely_in);
            likelihood = MAX(likelihood, *likely_in <= placement->patience ? LIKELIHOOD_LIKELY
                                                                           : LIKELIHOOD_UNLIKELY);
        }
    }
    return likelihood;
}

static void describe(struct plan *plan, enum likelihood likelihood, const char *name, int likely_in,
                     int patience)
{
    char time[QUANTITY_SIZE];
    switch (likelihood) {
    case LIKELIHOOD_NONE:
        TEXT_PUT(plan->holding_note, "It does not hold out: there is no forecast for %s.", name);
        break;
    case LIKELIHOOD_UNKNOWN:
        TEXT_PUT(plan->holding_note,
                 "It does not hold out: there is too little history to forecast %s.", name);
        break;
    case LIKELIHOOD_UNLIKELY:
        TEXT_PUT(plan->holding_note, "It does not hold out: %s is not likely within %s.", name,
                 duration_text(time, patience));
        break;
    case LIKELIHOOD_UNASKED:
        TEXT_PUT(plan->holding_note, "It holds out for %s if the forecast makes that likely.",
                 name);
        break;
    case LIKELIHOOD_LIKELY:
        TEXT_PUT(plan->holding_note, "It holds out for %s, which is likely within %s.", name,
                 duration_text(time, likely_in));
        break;
    case LIKELIHOOD_WAKING:
        TEXT_PUT(plan->holding_note, "It holds out for %s, whose nodes are starting.", name);
    }
}

void consider_holding_out(struct plan *plan, const struct variants *variants,
                          const struct placement *placement, const struct snapshot *snapshot)
{
    enum likelihood best = LIKELIHOOD_NONE;
    for (int i = 0; i < plan->available && plan->awaited == NO_VARIANT; i++) {
        if (placement->refused & 1U << i)
            continue;
        int likely_in = 0;
        enum likelihood likelihood =
            likelihood_of(&likely_in, &variants->items[i].shape, placement, snapshot);
        if (likelihood > best || !*plan->holding_note) {
            best = likelihood;
            describe(plan, best, variants->items[i].name, likely_in, placement->patience);
        }
        if (likelihood >= LIKELIHOOD_UNASKED)
            plan->awaited = i;
    }
    if (plan->awaited == NO_VARIANT)
        return;
    char time[QUANTITY_SIZE];
    TEXT_PUT(plan->reasons[plan->available], "could run, but the job holds out for %s%s",
             variants->items[plan->awaited].name,
             best == LIKELIHOOD_UNASKED ? " if that is likely" : "");
    TEXT_APPEND(plan->holding_note, " In %s at the latest it settles for %s.",
                duration_text(time, placement->patience), variants->items[plan->available].name);
}
