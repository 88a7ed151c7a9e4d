#include "erosd/power/sleep.h"

#include "erosd/power/wake.h"
#include "erosd/state/counters.h"
#include "erosd/state/withheld.h"
#include "lib/base/clock.h"
#include "lib/base/log.h"

static bool has_undelivered_work(const struct controller *controller, const struct node *node)
{
    LIST_FOREACH (attempt, controller->attempts) {
        if (attempt_member(attempt, node->name) && !attempt_is_over(attempt))
            return true;
        CATALOGUE_FOREACH (listing, &attempt->catalogue)
            if (listing_is_held_by(listing, node->name) && !listing->is_home &&
                (listing->is_sending || attempt->phase == PHASE_CLOSED))
                return true;
    }
    return false;
}

static const char *need_for(const struct controller *controller, const struct node *node)
{
    const node_info_t *info = node_in_slurm(controller, node);
    if (!node->wake.ours || !info)
        return "it was not woken by erosd";
    if (!*node->config->sleep_command)
        return "its section of eros.conf has no SleepCommand";
    if (!node->heard || node->wake.phase != WAKE_IDLE)
        return "it is not fully up";
    if (node->logged_in)
        return "someone is logged in";
    if (node_is_with_owner(node))
        return "its owner is using it";
    if (node_is_withheld(node, info))
        return "an admin has taken it out of service";
    if (is_running_jobs(info) || has_undelivered_work(controller, node))
        return "it has work";
    return NULL;
}

int sleep_begin(struct controller *controller, struct node *node, struct error *error)
{
    assert(thread_holds(&controller->lock));
    const char *need = need_for(controller, node);
    if (need)
        return fail(error, "%s", need);
    if (!node->sleepy_since)
        node->sleepy_since = time(NULL);
    controller_kick(controller);
    return 0;
}

static void call_off(struct node *node, const char *reason)
{
    if (node->sleepy_since)
        log_line("%s stays on: %s", node->name, reason);
    node->sleepy_since = 0;
    node->sleep_ordered = false;
    node->needed_at = clock_seconds();
}

static void order_sleep(struct controller *controller, struct node *node)
{
    log_line("putting %s to sleep", node->name);
    node->sleep_ordered = true;
    counters_add(controller, COUNTER_SLEEPS, node->name, 1);
    /* A job that wakes the node and then cannot start must not switch it on and off all night. */
    if (!node->has_worked)
        wake_back_off(controller, node);
    node_save(controller, node);
}

static bool a_job_awaits_wakes(const struct queue *queue)
{
    for (size_t i = 0; i < queue->count; i++)
        if (queue->jobs[i].awaits_wake || queue->jobs[i].holds_out)
            return true;
    return false;
}

static void advance(struct controller *controller, struct node *node, const node_info_t *info)
{
    const struct config *config = &controller->config;
    const char *need = need_for(controller, node);
    if (need)
        call_off(node, need);
    else if (!node->sleepy_since && a_job_awaits_wakes(&controller->queue))
        node->needed_at = clock_seconds();
    else if (!node->sleepy_since && clock_seconds() - node->needed_at >= config->sleep_after)
        node->sleepy_since = time(NULL);
    else if (node->sleepy_since &&
             time(NULL) - node->sleepy_since > config->wake_timeout + config->loss_timeout)
        call_off(node, "SleepCommand had no effect");
    else if (node->sleepy_since && !node->sleep_ordered && (is_drained(info) || is_down(info)))
        order_sleep(controller, node);
}

/* The queue is asked, not the node's state, since a job may come and go between two looks. */
static bool has_started_job(const struct controller *controller, const struct node *node,
                            const node_info_t *info)
{
    for (size_t i = 0; i < controller->queue.count; i++) {
        const slurm_job_info_t *job = controller->queue.jobs[i].info;
        if (!job_is(job, JOB_PENDING) && job->start_time >= node->since &&
            cluster_ranges_have(&controller->cluster, job->node_inx, info))
            return true;
    }
    return false;
}

int advance_sleep(struct controller *controller, struct error *error)
{
    (void)error;
    HOLD(&controller->lock);
    for (int i = 0; i < controller->config.node_count; i++) {
        struct node *node = &controller->nodes[i];
        const node_info_t *info = node->config->wake.count ? node_in_slurm(controller, node) : NULL;
        if (!info || node_is_absent(node))
            continue;
        if (!node->has_worked && has_started_job(controller, node, info)) {
            node->has_worked = true;
            node->wake.failures = node->wake.retry_at = 0;
        }
        advance(controller, node, info);
    }
    return 0;
}
