#include "erosd/power/node_sync.h"

#include <string.h>
#include <sys/param.h>

#include "erosd/power/requeue.h"
#include "erosd/state/contact.h"
#include "erosd/state/power_save.h"
#include "erosd/state/withheld.h"
#include "lib/base/clock.h"
#include "lib/base/log.h"
#include "lib/base/text.h"
#include "lib/config/features.h"

#define STATE_FEATURES                                                                             \
    FEATURE_POWER_ON "," FEATURE_POWER_OFF "," FEATURE_POWER_WAKING "," PRESENCE_PAUSED            \
                     "," PRESENCE_BUSY "," PRESENCE_GPU_FAULT "," PRESENCE_DISK_FULL               \
                     "," PRESENCE_TESTING "," PRESENCE_PAUSING "," PRESENCE_HOURS
#define STALE_WAIT_SECONDS 60
#define REPORT_SECONDS 11     /* slurmd looks for the end of a slow step only every ten */
#define FAULT_REST_SECONDS 10 /* so that a fault that lasts cannot fail jobs in a tight loop */

static void card_features(char *features, size_t size, const struct node *node)
{
    features_of_card(features, size, node->gpu_count > 0 ? node->gpu_model : "",
                     (int)node->gpu_memory_mib);
}

static const char *power_feature(const struct node *node)
{
    if (node->wake.phase != WAKE_IDLE && !node_is(node, PRESENCE_ON))
        return FEATURE_POWER_WAKING;
    return node_is_absent(node) ? FEATURE_POWER_OFF : FEATURE_POWER_ON;
}

/* The state's features, then the card's, then whatever of `current` is not ours. */
static void compose_features(char *features, size_t size, const struct node *node,
                             const char *current)
{
    char card[sizeof node->card_features];
    char ours[FEATURES_MAX];
    card_features(card, sizeof card, node);
    TEXT_PUT(ours, STATE_FEATURES ",%s", node->card_features);
    features_add(features, size, power_feature(node), NULL);
    if (text_list_has(STATE_FEATURES, node->state))
        features_add(features, size, node->state, NULL);
    features_add(features, size, card, NULL);
    features_add(features, size, current, ours);
}

void node_available_features(char *features, size_t size, const struct node *node,
                             const node_info_t *info)
{
    /* Slurm accepts a job that asks for power_on only while some node has it available. */
    text_put(features, size, FEATURE_POWER_ON);
    compose_features(features, size, node, info->features);
}

static int update_node(const char *name, update_node_msg_t *update, struct error *error)
{
    update->node_names = (char *)name;
    if (slurm_update_node(update) == SLURM_SUCCESS)
        return 0;
    return fail(error, "cannot update node %s: %s", name, slurm_strerror(errno));
}

/* While slurmctld had forgotten an off node's features, it held the jobs that ask for them. */
static void release_misjudged_jobs(const struct queue *queue)
{
    for (size_t i = 0; i < queue->count; i++) {
        const slurm_job_info_t *info = queue->jobs[i].info;
        if (!job_is(info, JOB_PENDING) || !info->features ||
            text_equal(info->features, FEATURE_POWER_ON) ||
            !(queue->jobs[i].ours || strstr(info->features, FEATURE_POWER_ON)))
            continue;
        /* An empty update lifts that hold and no other. */
        job_desc_msg_t update;
        struct error ignored;
        slurm_init_job_desc_msg(&update);
        job_update(info, &update, &ignored);
    }
}

static int sync_features(struct controller *controller, const struct node *node,
                         const node_info_t *info, bool *had_forgotten, struct error *error)
{
    char available[FEATURES_MAX];
    char active[FEATURES_MAX] = "";
    char card[sizeof node->card_features];
    char forgotten[sizeof card] = "";
    card_features(card, sizeof card, node);
    node_available_features(available, sizeof available, node, info);
    compose_features(active, sizeof active, node, info->features_act);
    features_add(available, sizeof available, active, NULL);
    if (!features_equal(available, info->features) || !features_equal(active, info->features_act)) {
        update_node_msg_t update;
        slurm_init_update_node_msg(&update);
        update.features = available;
        update.features_act = active;
        if (update_node(node->name, &update, error) < 0)
            return -1;
        features_add(forgotten, sizeof forgotten, card, info->features_act);
        *had_forgotten |= *forgotten != '\0';
    }
    if (!text_equal(card, node->card_features)) {
        HOLD(&controller->lock);
        struct node *shared = node_find(controller, node->name);
        TEXT_PUT(shared->card_features, "%s", card);
        node_save(controller, shared);
    }
    return 0;
}

/* A state to ask Slurm for, or NO_VAL to leave the node as it is. */
typedef uint32_t decision_t(const struct controller *controller, const struct node *node,
                            const node_info_t *info, char reason[2 * REASON_SIZE]);

static bool has_job(const struct controller *controller, const struct node *node,
                    bool (*test)(const slurm_job_info_t *job))
{
    const node_info_t *listed = node_in_slurm(controller, node);
    for (size_t i = 0; i < controller->queue.count; i++) {
        const slurm_job_info_t *job = controller->queue.jobs[i].info;
        if (test(job) && cluster_ranges_have(&controller->cluster, job->node_inx, listed))
            return true;
    }
    return false;
}

static bool is_being_requeued(const slurm_job_info_t *job)
{
    return job_is(job, JOB_PENDING) && job->job_state & JOB_COMPLETING;
}

static bool is_under_way(const slurm_job_info_t *job)
{
    return !job_is(job, JOB_PENDING) && !job_has_ended(job);
}

/* After slurmctld's start a busy node is UNKNOWN until it registers, and only the queue tells. */
static bool has_running_job(const struct controller *controller, const struct node *node,
                            const node_info_t *info)
{
    if ((info->node_state & NODE_STATE_BASE) != NODE_STATE_UNKNOWN)
        return is_running_jobs(info);
    return has_job(controller, node, is_under_way);
}

/*
 * DOWN ends a node's jobs. A silent node keeps its own, since the silence may be the network's,
 * unless one of them has been requeued and waits for the node to let go of it.
 */
static bool must_go_down(const struct controller *controller, const struct node *node,
                         const node_info_t *info)
{
    bool completing = info->node_state & NODE_STATE_COMPLETING;
    if (!node_is_absent(node))
        return false;
    if (completing && has_job(controller, node, is_being_requeued))
        return true;
    if (!has_running_job(controller, node, info))
        return completing || !node_is_withheld(node, info);
    /* An agent that is merely restarted also says goodbye, and is back at once. */
    return node_is(node, PRESENCE_OFF) &&
           clock_seconds() - node->heard_at > controller->config.loss_timeout;
}

static uint32_t decide_take_out(const struct controller *controller, const struct node *node,
                                const node_info_t *info, char reason[2 * REASON_SIZE])
{
    const char *label = node_label_in_slurm(controller, node, info);
    if (node_lost_admin_reason(node, info)) {
        text_put(reason, 2 * (size_t)REASON_SIZE, "%s", node->admin_reason);
        return is_drained(info) ? NODE_STATE_DRAIN : NODE_STATE_DOWN;
    }
    if (node_drained_itself(info) && time(NULL) - info->reason_time >= FAULT_REST_SECONDS) {
        text_put(reason, 2 * (size_t)REASON_SIZE, OUR_REASON "%s", info->reason);
        return NODE_STATE_DRAIN;
    }
    if (text_equal(label, PRESENCE_ON))
        return NO_VAL;
    bool go_down = !is_down(info) && must_go_down(controller, node, info);
    if (node_is_withheld(node, info))
        return go_down ? NODE_STATE_DOWN : NO_VAL; /* without a reason, so the admin's stays */
    text_put(reason, 2 * (size_t)REASON_SIZE, OUR_REASON "%s%s%s", label,
             *node_detail(node) ? ", " : "", node_detail(node));
    if (go_down)
        return NODE_STATE_DOWN;
    if (text_equal(info->reason, reason) && (is_down(info) || is_drained(info)))
        return NO_VAL;
    return is_down(info) ? NODE_STATE_DOWN : NODE_STATE_DRAIN;
}

/* If a requeued job restarts here before slurmd has reported its old end, slurmctld may crash. */
static bool may_report_old_job(const struct node *node, const node_info_t *info)
{
    if (node->has_steps)
        return time(NULL) - MAX(node->since, info->reason_time) < STALE_WAIT_SECONDS;
    return node->steps_ended_at > 0 && clock_seconds() - node->steps_ended_at < REPORT_SECONDS;
}

static uint32_t decide_bring_in(const struct controller *controller, const struct node *node,
                                const node_info_t *info, char reason[2 * REASON_SIZE])
{
    (void)reason;
    const struct snapshot_node *planned = snapshot_find(&controller->snapshot, node->name);
    if (!node->heard || !text_equal(node_label_in_slurm(controller, node, info), PRESENCE_ON) ||
        !planned || !(planned->usable || text_equal(planned->state, STATE_MAINTENANCE)) ||
        node_is_withheld(node, info) || !(is_down(info) || is_drained(info)))
        return NO_VAL;
    if (node->contact->may_have_moved)
        return NO_VAL; /* slurmctld might send its jobs to its old address */
    if (!is_down(info) || !may_report_old_job(node, info))
        return NODE_RESUME;
    /* UNDRAIN leaves it down but asks it to register, whereupon Slurm aborts its stale jobs. */
    bool asked = info->node_state & NODE_STATE_NO_RESPOND && info->boot_time == 0;
    return node->has_steps && !asked ? NODE_STATE_UNDRAIN : NO_VAL;
}

static uint32_t decide_power(const struct controller *controller, const struct node *node,
                             const node_info_t *info, char reason[2 * REASON_SIZE])
{
    (void)reason;
    return power_save_request(controller, node, info);
}

static int sync_state(const struct controller *controller, const struct node *node,
                      const node_info_t *info, decision_t *decide, struct error *error)
{
    assert(controller_is_unlocked(controller));
    char reason[2 * REASON_SIZE] = "";
    if (decide(controller, node, info, reason) == NO_VAL)
        return 0;
    /* Look again just before the change, in case an admin has acted since the last load. */
    node_info_msg_t *now;
    if (slurm_load_node_single(&now, (char *)node->name, SHOW_ALL) != SLURM_SUCCESS)
        return fail_slurm(error, "load a node from Slurm");
    update_node_msg_t update;
    slurm_init_update_node_msg(&update);
    *reason = '\0';
    update.node_state =
        now->record_count == 1 ? decide(controller, node, now->node_array, reason) : NO_VAL;
    update.reason = *reason ? reason : NULL;
    bool cuts_short =
        update.node_state == NODE_STATE_DOWN && now->node_array->node_state & NODE_STATE_COMPLETING;
    slurm_free_node_info_msg(now);
    if (cuts_short && requeues_delay(controller, info, error) < 0)
        return -1;
    return update.node_state == NO_VAL ? 0 : update_node(node->name, &update, error);
}

/* Copies a node, and returns Slurm's record of it, or NULL if it is not ours to manage. */
static const node_info_t *copy_node(struct node *node, struct controller *controller, int index)
{
    HOLD(&controller->lock);
    *node = controller->nodes[index];
    return node_is(node, STATE_UNKNOWN) ? NULL : node_in_slurm(controller, node);
}

static int sync_nodes(struct controller *controller, decision_t *decide, struct error *error)
{
    int status = 0;
    for (int i = 0; i < controller->config.node_count; i++) {
        struct node node;
        const node_info_t *info = copy_node(&node, controller, i);
        if (info)
            status |= sync_state(controller, &node, info, decide, error);
    }
    return status;
}

int nodes_take_out(struct controller *controller, struct error *error)
{
    int status = 0;
    bool had_forgotten = false;
    for (int i = 0; i < controller->config.node_count; i++) {
        struct node node;
        const node_info_t *info = copy_node(&node, controller, i);
        if (!info)
            continue;
        status |= sync_state(controller, &node, info, decide_take_out, error);
        status |= sync_features(controller, &node, info, &had_forgotten, error);
    }
    if (had_forgotten)
        release_misjudged_jobs(&controller->queue);
    return status;
}

/* Power saving acts, and shows that it has, only after some update of a node. An empty one does. */
static int trigger_power_saving(struct controller *controller, struct error *error)
{
    for (int i = 0; i < controller->config.node_count; i++) {
        struct node node;
        const node_info_t *info = copy_node(&node, controller, i);
        if (info && power_save_is_awaited(controller, &node, info)) {
            update_node_msg_t update;
            slurm_init_update_node_msg(&update);
            return update_node(node.name, &update, error);
        }
    }
    return 0;
}

int nodes_sync_power_save(struct controller *controller, struct error *error)
{
    return sync_nodes(controller, decide_power, error) < 0
               ? -1
               : trigger_power_saving(controller, error);
}

int nodes_bring_in(struct controller *controller, struct error *error)
{
    /* Slurm would start a job in the variant that it had without this node. */
    return controller->half_planned ? 0 : sync_nodes(controller, decide_bring_in, error);
}
