#include "erosd/power/launch_faults.h"

#include "erosd/state/withheld.h"
#include "lib/base/clock.h"
#include "lib/base/log.h"
#include "lib/base/text.h"

#define FAILURES_OF_A_SUSPECT 2
#define FIRST_REST_SECONDS 30
#define DOUBLINGS_MAX 5

bool node_is_suspect(const struct node *node)
{
    return node->launch_faults.in_a_row >= FAILURES_OF_A_SUSPECT;
}

void launch_failed_on(struct node *node, const char *cause, bool job_can_avoid)
{
    struct launch_faults *faults = &node->launch_faults;
    faults->in_a_row++;
    faults->last_at = time(NULL);
    if (!job_can_avoid || !node_is_suspect(node) || clock_seconds() < faults->rests_until)
        return;
    int rest = FIRST_REST_SECONDS << MIN(faults->rests, DOUBLINGS_MAX);
    faults->rests++;
    faults->rests_until = clock_seconds() + rest;
    TEXT_PUT(faults->cause, "%s", cause);
    log_line("launches fail on %s, so it takes no jobs for %d s: %s", node->name, rest,
             text_printable(faults->cause));
}

void launch_succeeded_on(struct node *node, int64_t script_started)
{
    if (script_started > node->launch_faults.last_at)
        node->launch_faults = (struct launch_faults){0};
}

void launch_note_own_drain(struct node *node, const node_info_t *info)
{
    /* The third such reason, a duplicate job id, is the fault of a slurmctld that has crashed. */
    if (!node_drained_itself(info) || text_equal(info->reason, "Duplicate jobid") ||
        info->reason_time == node->launch_faults.drained_at)
        return;
    node->launch_faults.drained_at = info->reason_time;
    launch_failed_on(node, info->reason, true);
}
