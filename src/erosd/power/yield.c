#include "erosd/power/yield.h"

#include <signal.h>

#include "erosd/power/requeue.h"
#include "lib/base/clock.h"
#include "lib/base/log.h"
#include "lib/base/text.h"

#define ROUNDING_SECONDS 2 /* Slurm's times, and a step's start, are in whole seconds */
/* A slurmstepd that could not report its script's end tries again every 15 s, after a time-out. */
#define LATE_END_SECONDS 30

enum stage {
    DEPARTURE_HEARD,
    DEPARTURE_TOLD,    /* its user knows, and it is not suspended */
    DEPARTURE_SETTLED, /* Slurm has requeued or ended that run */
    DEPARTURE_DONE,
};

/* One run of a job that is to leave a node. Only the reconciler changes `stage`, or frees it. */
struct departure {
    struct node *node;
    uint32_t job_id;
    int64_t stamp;   /* the agent's "stopped_at"; 0 if the job was found in the queue */
    time_t started;  /* on the node */
    time_t stopped;  /* there */
    double news_at;  /* a queue that was loaded before this knows too little */
    bool has_script; /* that was interrupted there */
    bool has_filled_disk;
    bool is_gone;   /* its processes there */
    bool is_listed; /* by the node's last heartbeat */
    enum stage stage;
    char reason[REASON_SIZE];
    struct departure *next;
};

static struct departure *find(const struct controller *controller, const struct node *node,
                              int64_t job_id, int64_t stamp)
{
    struct departure *departure = controller->departures;
    while (departure &&
           (departure->node != node || departure->job_id != job_id || departure->stamp != stamp))
        departure = departure->next;
    return departure;
}

static struct departure *add(struct controller *controller, struct node *node, uint32_t job_id)
{
    struct departure *departure = malloc(sizeof *departure);
    if (!departure)
        return NULL;
    *departure = (struct departure){.node = node, .job_id = job_id, .next = controller->departures};
    TEXT_PUT(departure->reason, "%s", node->taken_back);
    return controller->departures = departure;
}

/* A heartbeat's "sequence" is the agent's clock in microseconds, so the two need not agree. */
static time_t our_time(const json_object *heartbeat, int64_t agents_milliseconds)
{
    double age = (json_real(heartbeat, "sequence") / 1e3 - (double)agents_milliseconds) / 1e3;
    return time(NULL) - (time_t)MIN(MAX(age, 0), INT32_MAX);
}

static void hear_of_job(struct controller *controller, struct node *node,
                        const json_object *heartbeat, const json_object *entry)
{
    uint32_t job_id = (uint32_t)json_integer(entry, "job_id");
    int64_t stamp = json_integer(entry, "stopped_at");
    struct departure *departure = find(controller, node, job_id, stamp);
    if (!departure) {
        if (!(departure = add(controller, node, job_id)))
            return;
        departure->stamp = stamp;
        departure->has_script = json_flag(entry, "has_script");
        departure->has_filled_disk = json_flag(entry, "has_filled_disk");
        departure->started = our_time(heartbeat, json_integer(entry, "started_at"));
        departure->stopped = our_time(heartbeat, stamp);
        departure->news_at = clock_seconds();
        controller_kick(controller);
    }
    if (departure->is_gone != json_flag(entry, "is_gone"))
        controller_kick(controller);
    departure->is_gone = json_flag(entry, "is_gone");
    departure->is_listed = true;
}

void yield_hear(struct controller *controller, struct node *node, const json_object *heartbeat)
{
    assert(thread_holds(&controller->lock));
    if (!*node->taken_back && *json_text(heartbeat, "taken_back"))
        controller_kick(controller);
    TEXT_PUT(node->taken_back, "%s", json_text(heartbeat, "taken_back"));
    text_printable(node->taken_back);
    for (struct departure *departure = controller->departures; departure;
         departure = departure->next)
        departure->is_listed &= departure->node != node;
    JSON_FOREACH (entry, json_child(heartbeat, "interrupted"))
        hear_of_job(controller, node, heartbeat, entry);
}

void yield_answer(json_object *reply, const struct controller *controller, const struct node *node)
{
    assert(thread_holds(&controller->lock));
    json_object *settled = NULL;
    for (const struct departure *departure = controller->departures; departure;
         departure = departure->next) {
        if (departure->node != node || !departure->is_listed ||
            departure->stage < DEPARTURE_SETTLED)
            continue;
        if (!settled)
            settled = json_add_array(reply, "settled");
        json_object *entry = json_append(settled, json_object_new_object());
        json_set_integer(entry, "job_id", departure->job_id);
        json_set_integer(entry, "stopped_at", departure->stamp);
    }
}

static bool holds_node(const struct controller *controller, const slurm_job_info_t *info,
                       const struct node *node)
{
    const node_info_t *listed = node_in_slurm(controller, node);
    return listed && cluster_ranges_have(&controller->cluster, info->node_inx, listed);
}

static bool has_script_on(const slurm_job_info_t *info, const struct node *node)
{
    return info->batch_flag && job_leader(info) == info->job_id &&
           text_equal(info->batch_host, node->name);
}

/* A script that has finished must not be run again just because Slurm has yet to hear of that. */
static bool may_have_finished(const struct controller *controller, const slurm_job_info_t *info)
{
    const struct node *host = info->batch_host ? node_find(controller, info->batch_host) : NULL;
    if (!info->batch_flag || !host || node_is(host, STATE_UNKNOWN))
        return false;
    if (!host->heard || !node_is_in_touch(controller, host))
        return true;
    time_t reachable_since = MAX(controller->cluster.settings->boot_time,
                                 time(NULL) - (time_t)(clock_seconds() - host->in_touch_since));
    return info->start_time + 1 < reachable_since &&
           time(NULL) - reachable_since < LATE_END_SECONDS;
}

static bool is_yielding(const struct controller *controller, uint32_t job_id)
{
    for (const struct departure *departure = controller->departures; departure;
         departure = departure->next)
        if (departure->job_id == job_id && departure->stage < DEPARTURE_DONE)
            return true;
    return false;
}

/* Only its agent can tell whether a script on the node itself has finished. */
static void find_idle_holders(struct controller *controller, struct node *node)
{
    for (size_t i = 0; i < controller->queue.count; i++) {
        const struct job *job = &controller->queue.jobs[i];
        const slurm_job_info_t *info = job->info;
        if (job->ours || job_is(info, JOB_PENDING) || job_has_ended(info) ||
            !holds_node(controller, info, node) || has_script_on(info, node) ||
            is_yielding(controller, info->job_id) || may_have_finished(controller, info))
            continue;
        struct departure *departure = add(controller, node, info->job_id);
        if (!departure)
            return;
        departure->started = info->start_time;
        departure->is_gone = true;
    }
}

/* A node that was cut off may have stopped a run that Slurm has long since replaced. */
static bool is_same_run(const struct controller *controller, const struct departure *departure,
                        const slurm_job_info_t *info)
{
    return !job_is(info, JOB_PENDING) &&
           info->start_time <= departure->started + ROUNDING_SECONDS &&
           holds_node(controller, info, departure->node);
}

/* One that has filled a disk would do so again, and nothing counts a plain job's tries. */
static bool may_be_requeued(const struct departure *departure, const slurm_job_info_t *info)
{
    return info->batch_flag && info->requeue && !departure->has_filled_disk;
}

/*
 * Its script was not held, as on a node without spank/eros. Or it ran on another node, and has
 * ended for want of the step that was stopped here.
 */
static bool has_ended_by_our_doing(const struct departure *departure, const slurm_job_info_t *info)
{
    if (!job_is(info, JOB_FAILED) && !job_is(info, JOB_COMPLETE))
        return false;
    if (has_script_on(info, departure->node))
        return departure->has_script;
    return departure->stamp && info->end_time > departure->stopped;
}

/* The agent has written to the log of a script on its own node. A failure changes nothing. */
static void tell(const struct departure *departure, const slurm_job_info_t *info)
{
    char message[3 * REASON_SIZE];
    TEXT_PUT(message, "eros: job %u is %s, since ", info->job_id,
             may_be_requeued(departure, info) ? "requeued" : "cancelled");
    if (departure->has_filled_disk)
        TEXT_APPEND(message, "it has filled the scratch disk of %s", departure->node->name);
    else
        TEXT_APPEND(message, "%s is taken back by its owner%s%s", departure->node->name,
                    *departure->reason ? ": " : "", departure->reason);
    log_line("%s", text_after(message, "eros: "));
    if (job_is(info, JOB_SUSPENDED))
        slurm_resume(job_leader(info));
    if (!has_script_on(info, departure->node))
        slurm_notify_job(info->job_id, message);
}

static int take_off(const struct departure *departure, const slurm_job_info_t *info,
                    struct error *error)
{
    if (may_be_requeued(departure, info)) {
        int status = requeue_job(info, error);
        if (status == 0 || error->code != ESLURM_DISABLED) /* as when its partition is gone */
            return status;
    }
    if (slurm_kill_job(job_leader(info), SIGKILL, 0) != SLURM_SUCCESS &&
        errno != ESLURM_ALREADY_DONE)
        return fail_slurm(error, "cancel a job");
    return 0;
}

/* Re-planning does this for our own jobs. A later start than Slurm's is its user's wish. */
static int lift_delay(const struct controller *controller, const slurm_job_info_t *info,
                      struct error *error)
{
    time_t begin = MAX(time(NULL), info->submit_time + RESTART_DELAY_SECONDS);
    if (info->eligible_time <= begin ||
        info->eligible_time > info->submit_time + cluster_requeue_delay(&controller->cluster))
        return 0;
    job_desc_msg_t update;
    slurm_init_job_desc_msg(&update);
    update.begin_time = begin;
    return job_update(info, &update, error) < 0 && !job_has_moved_on(error) ? -1 : 0;
}

/*
 * This and the next two return the next stage, or -1. A heterogeneous job is requeued whole, and
 * each of its parts is delayed.
 */
static int lift_delays(const struct controller *controller, uint32_t leader, struct error *error)
{
    int next = DEPARTURE_DONE;
    for (size_t i = 0; i < controller->queue.count; i++) {
        const slurm_job_info_t *info = controller->queue.jobs[i].info;
        if (job_leader(info) != leader || !job_is(info, JOB_PENDING))
            continue;
        if (requeue_is_under_way(info))
            next = DEPARTURE_SETTLED;
        else if (lift_delay(controller, info, error) < 0)
            return -1;
    }
    return next;
}

static int settle(const struct controller *controller, const struct departure *departure,
                  const slurm_job_info_t *info, struct error *error)
{
    if (!is_same_run(controller, departure, info))
        return DEPARTURE_SETTLED;
    if (job_has_ended(info)) {
        bool must_revive =
            may_be_requeued(departure, info) && has_ended_by_our_doing(departure, info);
        return must_revive && requeue_job(info, error) < 0 ? -1 : DEPARTURE_SETTLED;
    }
    /* A job on several nodes cannot wait, or its other tasks would fail for want of these. */
    if (!departure->is_gone && info->num_nodes == 1 && !info->het_job_id)
        return DEPARTURE_HEARD;
    if (departure->stage == DEPARTURE_HEARD) {
        tell(departure, info);
        return DEPARTURE_TOLD;
    }
    return take_off(departure, info, error) < 0 ? -1 : DEPARTURE_SETTLED;
}

static int advance(const struct controller *controller, const struct departure *departure,
                   struct error *error)
{
    const struct job *job = queue_find(&controller->queue, departure->job_id);
    if (!job)
        return DEPARTURE_DONE;
    if (departure->stage < DEPARTURE_SETTLED)
        return settle(controller, departure, job->info, error);
    return job->ours ? DEPARTURE_DONE : lift_delays(controller, job_leader(job->info), error);
}

static int tend(struct controller *controller, struct departure *shared, struct error *error)
{
    struct departure departure;
    {
        HOLD(&controller->lock);
        departure = *shared;
        departure.is_gone |= !departure.is_listed || node_is_absent(departure.node);
    }
    if (departure.stage == DEPARTURE_DONE || controller->queue.loaded_at <= departure.news_at)
        return 0;
    int next = advance(controller, &departure, error);
    if (next < 0 || next == (int)departure.stage)
        return MIN(next, 0);
    HOLD(&controller->lock);
    if (departure.stage < DEPARTURE_SETTLED && next >= DEPARTURE_SETTLED)
        node_tell(shared->node);
    shared->stage = (enum stage)next;
    shared->news_at = clock_seconds();
    controller_kick(controller);
    return 0;
}

/* Returns the first of the list. A heartbeat may put more ahead of it, but changes no link. */
static struct departure *renew_list(struct controller *controller)
{
    HOLD(&controller->lock);
    for (struct departure **link = &controller->departures, *departure; (departure = *link);) {
        if (departure->stage < DEPARTURE_DONE ||
            (departure->is_listed && !node_is_absent(departure->node))) {
            link = &departure->next;
            continue;
        }
        *link = departure->next;
        free(departure);
    }
    for (int i = 0; i < controller->config.node_count; i++)
        if (*controller->nodes[i].taken_back)
            find_idle_holders(controller, &controller->nodes[i]);
    return controller->departures;
}

static bool is_on_node_taken_back(struct controller *controller, const slurm_job_info_t *info)
{
    HOLD(&controller->lock);
    for (int i = 0; i < controller->config.node_count; i++)
        if (*controller->nodes[i].taken_back && holds_node(controller, info, &controller->nodes[i]))
            return true;
    return false;
}

/* The agents resume an attempt's processes, but its launcher too must run if it is to end. */
static void resume_our_jobs(struct controller *controller)
{
    for (size_t i = 0; i < controller->queue.count; i++) {
        const struct job *job = &controller->queue.jobs[i];
        if (job->ours && job_is(job->info, JOB_SUSPENDED) &&
            is_on_node_taken_back(controller, job->info))
            slurm_resume(job->info->job_id);
    }
}

int yield_jobs(struct controller *controller, struct error *error)
{
    assert(controller_is_unlocked(controller));
    resume_our_jobs(controller);
    int status = 0;
    for (struct departure *departure = renew_list(controller); departure;
         departure = departure->next)
        status |= tend(controller, departure, error);
    return status;
}
