#include "lib/planner/holdout.h"

#include <sys/param.h>

#include "lib/base/text.h"
#include "lib/base/units.h"
#include "lib/planner/match.h"

/* From the worst to the best. A job holds out from HOPE_UNASKED on. */
enum hope {
    HOPE_NONE,
    HOPE_UNKNOWN,
    HOPE_UNLIKELY,
    HOPE_UNASKED, /* erosd has yet to see the job, and answers in its next round */
    HOPE_LIKELY,
    HOPE_WAKING,
};

static enum hope hope_for(int *likely_in, const struct shape *shape,
                          const struct placement *placement, const struct snapshot *snapshot)
{
    struct placement woken = *placement;
    woken.with_waking = true;
    struct needs needs = {0};
    if (judge_variant(&(struct finding){.needs = &needs}, shape, &woken, snapshot) == NOW)
        return HOPE_WAKING;
    enum hope hope = HOPE_NONE;
    *likely_in = NOT_LIKELY;
    for (int i = 0; i < needs.count; i++) {
        const struct snapshot_outlook *outlook = snapshot_find_outlook(snapshot, &needs.items[i]);
        if (!outlook) {
            hope = MAX(hope, snapshot->outlook_count < OUTLOOKS_MAX ? HOPE_UNASKED : HOPE_NONE);
        } else if (outlook->likely_in == TOO_LITTLE_HISTORY) {
            hope = MAX(hope, HOPE_UNKNOWN);
        } else {
            *likely_in = MIN(*likely_in, outlook->likely_in);
            hope = MAX(hope, *likely_in <= placement->patience ? HOPE_LIKELY : HOPE_UNLIKELY);
        }
    }
    return hope;
}

static void describe(struct plan *plan, enum hope hope, const char *name, int likely_in,
                     int patience)
{
    char time[QUANTITY_SIZE];
    switch (hope) {
    case HOPE_NONE:
        TEXT_PUT(plan->outlook, "It does not hold out: there is no forecast for %s.", name);
        break;
    case HOPE_UNKNOWN:
        TEXT_PUT(plan->outlook, "It does not hold out: there is too little history to forecast %s.",
                 name);
        break;
    case HOPE_UNLIKELY:
        TEXT_PUT(plan->outlook, "It does not hold out: %s is not likely within %s.", name,
                 duration_text(time, patience));
        break;
    case HOPE_UNASKED:
        TEXT_PUT(plan->outlook, "It holds out for %s if the forecast makes that likely.", name);
        break;
    case HOPE_LIKELY:
        TEXT_PUT(plan->outlook, "It holds out for %s, which is likely within %s.", name,
                 duration_text(time, likely_in));
        break;
    case HOPE_WAKING:
        TEXT_PUT(plan->outlook, "It holds out for %s, whose nodes are starting.", name);
    }
}

void consider_holding_out(struct plan *plan, const struct variants *variants,
                          const struct placement *placement, const struct snapshot *snapshot)
{
    enum hope best = HOPE_NONE;
    for (int i = 0; i < plan->available && plan->awaited == NO_VARIANT; i++) {
        if (placement->refused & 1U << i)
            continue;
        int likely_in = 0;
        enum hope hope = hope_for(&likely_in, &variants->items[i].shape, placement, snapshot);
        if (hope > best || !*plan->outlook)
            describe(plan, best = hope, variants->items[i].name, likely_in, placement->patience);
        if (hope >= HOPE_UNASKED)
            plan->awaited = i;
    }
    if (plan->awaited == NO_VARIANT)
        return;
    char time[QUANTITY_SIZE];
    TEXT_PUT(plan->reasons[plan->available], "could run, but the job holds out for %s%s",
             variants->items[plan->awaited].name, best == HOPE_UNASKED ? " if that is likely" : "");
    TEXT_APPEND(plan->outlook, " In %s at the latest it settles for %s.",
                duration_text(time, placement->patience), variants->items[plan->available].name);
}
