#include "erosd/attempts/launch_outcome.h"

#include "erosd/attempts/move.h"
#include "erosd/power/launch_faults.h"
#include "lib/base/text.h"

#define LAUNCH_SECONDS 10 /* by then a launcher has said that it cannot start the script */

struct failure {
    struct node *node; /* NULL if the event is none */
    const char *cause;
};

/* A full disk is left out: the job may have filled it, and the node is out while it lasts. */
static struct failure failure_in(const struct controller *controller, const struct attempt *attempt,
                                 const struct event *event)
{
    const char *node = NULL;
    const char *cause = NULL;
    const struct local_report *report = event->report;
    if (event->kind == EVENT_SCRIPT_ENDED && event->text && *event->text) {
        node = attempt->launcher.host;
        cause = event->text;
    } else if (event->kind == EVENT_REPORT && report && report->is_launch_failure) {
        node = event->node;
        cause = report->reason;
    }
    if (!node || attempt->phase > PHASE_RUNNING || text_after(cause, SCRATCH_FULL_REASON))
        return (struct failure){0};
    return (struct failure){node_find(controller, node), cause};
}

static bool job_can_avoid(const struct controller *controller, const struct attempt *attempt,
                          const struct node *node)
{
    const struct job *job = queue_find(&controller->queue, attempt->job_id);
    return job && has_sound_nodes_for(controller, job, node);
}

bool failure_is_excused(const struct controller *controller, const struct attempt *attempt,
                        const struct event *event)
{
    const struct node *node = failure_in(controller, attempt, event).node;
    return node && node_is_suspect(node) && job_can_avoid(controller, attempt, node);
}

static bool script_has_run(const struct attempt *attempt)
{
    if (attempt->phase == PHASE_RUNNING)
        return time(NULL) - attempt->script_started >= LAUNCH_SECONDS;
    return attempt->phase == PHASE_COLLECTING && attempt->ending == ENDING_FINISHED;
}

void count_launch_outcome(const struct controller *controller, const struct attempt *attempt,
                          const struct attempt *next, const struct event *event)
{
    assert(thread_holds(&controller->lock));
    struct failure failure = failure_in(controller, attempt, event);
    if (failure.node && next->phase > PHASE_RUNNING)
        launch_failed_on(failure.node, failure.cause,
                         job_can_avoid(controller, attempt, failure.node));
    for (int i = 0; script_has_run(next) && i < next->member_count; i++) {
        struct node *node = node_find(controller, next->members[i].name);
        if (node)
            launch_succeeded_on(node, next->script_started);
    }
}
