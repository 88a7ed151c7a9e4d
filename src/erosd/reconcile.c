#include "erosd/reconcile.h"

#include <sys/param.h>

#include "erosd/attempts/lost_steps.h"
#include "erosd/attempts/supervise.h"
#include "erosd/attempts/waiting_users.h"
#include "erosd/heartbeat.h"
#include "erosd/network/link_measure.h"
#include "erosd/planning/dependencies.h"
#include "erosd/planning/job_variants.h"
#include "erosd/planning/keep_nodes.h"
#include "erosd/planning/mail.h"
#include "erosd/planning/policy.h"
#include "erosd/planning/replan.h"
#include "erosd/planning/snapshots.h"
#include "erosd/planning/wake_for_jobs.h"
#include "erosd/power/node_sync.h"
#include "erosd/power/requeue.h"
#include "erosd/power/sleep.h"
#include "erosd/power/wake.h"
#include "erosd/power/yield.h"
#include "erosd/state/history.h"
#include "erosd/state/slurm_address.h"
#include "lib/base/clock.h"
#include "lib/base/log.h"
#include "lib/base/text.h"
#include "lib/config/standby.h"

#define IDLE_SECONDS 1.0
#define HURRIED_SECONDS 0.2
#define FRESH_REQUEUE_SECONDS 3 /* most requeues are done by then, and the job waits for us */
#define LEAST_SECONDS 0.05      /* however much happens, slurmctld gets a rest */
#define REASONS_SECONDS_MAX 60.0
#define STUCK_SECONDS 300 /* far more than any round, even against a slurmctld that hangs */

/*
 * Slurm does not count a job's new reason as a change, and gives it a moment after the change that
 * led to it. So while a job waits, the queue is read again after each change, ever less often.
 */
static double reasons_rest;
static double reasons_due_at;

static bool are_reasons_due(const struct queue *queue)
{
    for (size_t i = 0; i < queue->count && clock_seconds() >= reasons_due_at; i++)
        if (job_is(queue->jobs[i].info, JOB_PENDING) && !job_is_blocked(queue->jobs[i].info))
            return true;
    return false;
}

static void note_reading(bool only_for_reasons)
{
    reasons_rest = only_for_reasons ? MIN(2 * reasons_rest, REASONS_SECONDS_MAX) : IDLE_SECONDS;
    reasons_due_at = clock_seconds() + reasons_rest;
}

static int load(struct controller *controller, struct error *error)
{
    assert(controller_is_unlocked(controller));
    AUTO(cluster_release) struct cluster cluster = {0};
    struct queue queue;
    time_t began_at = time(NULL);
    if (cluster_load(&cluster, &controller->cluster, error) < 0)
        return -1;
    bool force = atomic_exchange(&controller->wants_reasons, false) || cluster.settings;
    if (queue_load(&queue, &controller->queue, force, error) < 0)
        return -1;
    bool rereads = !queue.message && are_reasons_due(&controller->queue);
    if (rereads && queue_load(&queue, &controller->queue, true, error) < 0)
        return -1;
    if (queue.message)
        note_reading(rereads);
    HOLD(&controller->lock);
    cluster_adopt(&controller->cluster, &cluster);
    queue_adopt(&controller->queue, &queue);
    controller->slurm_seen_at = began_at;
    return 0;
}

/* When to look again if nothing wakes us: soon after a requeue, and when a silence runs out. */
static double next_round(const struct controller *controller)
{
    double next = clock_seconds() + IDLE_SECONDS;
    for (size_t i = 0; i < controller->queue.count; i++) {
        const struct job *job = &controller->queue.jobs[i];
        if (!(job->ours || controller->departures) || !requeue_is_under_way(job->info))
            continue;
        if (time(NULL) - job->info->end_time < FRESH_REQUEUE_SECONDS)
            return 0;
        next = clock_seconds() + HURRIED_SECONDS;
    }
    for (int i = 0; i < controller->config.node_count; i++) {
        double silent_at = controller->nodes[i].heard_at + controller->config.loss_timeout;
        if (silent_at > clock_seconds() && silent_at < next)
            next = silent_at;
    }
    return next;
}

static void rest(struct controller *controller, bool more_to_do)
{
    clock_sleep(LEAST_SECONDS);
    HOLD(&controller->lock);
    controller->round_at = clock_seconds();
    double deadline = more_to_do ? 0 : next_round(controller);
    while (!controller->has_work &&
           thread_wait_until(&controller->work, &controller->lock, deadline))
        ;
    controller->has_work = false;
}

/* A step that fails does not hold up the next: a full disk must not keep a lost node in service. */
static int (*const steps[])(struct controller *controller, struct error *error) = {
    renew_snapshot,
    find_lost_steps,
    apply_policy,
    supervise_attempts,
    advance_wakes,
    wake_for_jobs,
    advance_sleep,
    nodes_take_out,
    publish_snapshot,
    requeues_complete,
    yield_jobs,
    drop_repeated_mails,
    renew_dependencies,
    replan_jobs,
    keep_nodes,
    nodes_bring_in,
    nodes_sync_power_save,
    hurry_heartbeats,
    look_up_slurm_addresses,
    measure_links,
    record_history,
    announce_waiting_users,
};

static int prepare_round(struct controller *controller, struct error *error)
{
    return standby_is_on(controller->config.state_dir)
               ? fail(error, "standing by since 'eros disable'; 'eros enable' ends that")
               : load(controller, error);
}

void *reconcile_run(void *argument)
{
    struct controller *controller = argument;
    struct error last[COUNT_OF(steps) + 1] = {0};
    for (bool more_to_do = false;; rest(controller, more_to_do)) {
        struct error error;
        if (prepare_round(controller, &error) < 0) {
            log_changed(&last[COUNT_OF(steps)], &error);
            more_to_do = false;
            continue;
        }
        last[COUNT_OF(steps)].text[0] = '\0';
        more_to_do = !learn_variants(controller);
        for (size_t i = 0; i < COUNT_OF(steps); i++) {
            if (steps[i](controller, &error) < 0)
                log_changed(&last[i], &error);
            else
                last[i].text[0] = '\0';
        }
    }
    return NULL;
}

bool reconcile_is_running(void *context)
{
    struct controller *controller = context;
    HOLD(&controller->lock);
    return clock_seconds() - controller->round_at < STUCK_SECONDS;
}
