/* The reports behind `eros status` and `eros plan`. */
#include "erosd/reports/status.h"

#include "erosd/attempts/view.h"
#include "erosd/network/traffic.h"
#include "erosd/reports/handlers.h"
#include "erosd/reports/throttle.h"
#include "erosd/state/withheld.h"
#include "lib/base/clock.h"
#include "lib/base/text.h"

/* Planning holds the lock, and heartbeats wait for it. */
#define EXPLAINED_JOBS_MAX 1000
#define OWN_EXPLAINED_JOBS_MAX 100 /* the viewer's, wherever they stand in the queue */

const char *node_shown_state(const struct controller *controller, const struct node *node)
{
    const struct snapshot_node *planned = snapshot_find(&controller->snapshot, node->name);
    return planned ? planned->state : node->state;
}

static bool is_asleep(const struct node *node)
{
    return node_is_absent(node) && node->wake.phase == WAKE_IDLE &&
           (node->wake.put_to_sleep || text_equal(node->detail, "suspended"));
}

/* When the state that is shown began. It can be later than the agent's last change. */
static int64_t shown_since(const struct node *node, const char *state, int64_t otherwise)
{
    if (text_equal(state, STATE_WAKING))
        return node->wake.since;
    if (node->sleepy_since && !node_is_absent(node))
        return node->sleepy_since;
    if (text_equal(state, STATE_SLURMD_SILENT) && node->unresponsive_since > 0)
        return time(NULL) - (int64_t)(clock_seconds() - node->unresponsive_since);
    return otherwise;
}

static const char *shown_detail(const struct node *node, const node_info_t *info)
{
    if (node->config->relay_only)
        return "relay";
    return info ? node_detail(node) : "not in slurm.conf";
}

json_object *describe_node(const struct controller *controller, const struct node *node)
{
    assert(thread_holds(&controller->lock));
    const char *state = node_shown_state(controller, node);
    const node_info_t *info = node_in_slurm(controller, node);
    json_object *entry = json_object_new_object();
    json_set_text(entry, "name", node->name);
    json_set_text(entry, "state", state);
    bool overruled = info && info->reason && node_is_withheld(node, info);
    json_set_text(entry, "detail", overruled ? info->reason : shown_detail(node, info));
    json_set_flag(entry, "waking", node->wake.phase != WAKE_IDLE);
    if (*node->wake.failure)
        json_set_text(entry, "wake_failure", node->wake.failure);
    json_set_flag(entry, "asleep", is_asleep(node));
    json_set_integer(entry, "since",
                     shown_since(node, state, overruled ? info->reason_time : node->since));
    if (node->gpu_count > 0) {
        json_object *gpu = json_add_object(entry, "gpu");
        json_set_text(gpu, "model", node->gpu_model);
        json_set_integer(gpu, "count", node->gpu_count);
        json_set_integer(gpu, "memory_mib", node->gpu_memory_mib);
        json_set_flag(gpu, "placeholder", node->gpu_placeholder);
    }
    return entry;
}

const struct attempt *job_last_attempt(const struct controller *controller, const struct job *job)
{
    if (job_is(job->info, JOB_PENDING) && job->info->restart_cnt == 0)
        return NULL;
    return attempt_last_of(controller, job->info->job_id, NULL);
}

const char *job_shown_state(const struct job *job, const struct attempt *last)
{
    if (last && !attempt_is_over(last))
        return phase_name(last->phase);
    if (!job_is(job->info, JOB_PENDING))
        return "starting";
    if (job->info->priority == 0)
        return "held";
    return *job->variant ? "pending" : "waiting";
}

const struct node *away_with_results(const struct controller *controller,
                                     const struct attempt *attempt)
{
    if (attempt->phase != PHASE_COLLECTING)
        return NULL;
    struct attempt_view seen;
    const char *name =
        attempt_node_away_with_results(attempt, attempt_view(&seen, controller, attempt));
    return name ? node_find(controller, name) : NULL;
}

static void describe_attempt(json_object *entry, const struct controller *controller,
                             const struct attempt *attempt)
{
    json_set_integer(entry, "attempt", attempt->number);
    if (attempt->checkpoint_time)
        json_set_integer(entry, "last_checkpoint", attempt->checkpoint_time);
    if (attempt_is_over(attempt))
        return;
    AUTO_JSON json_object *report = attempt_report(attempt);
    json_set_text(entry, "state", phase_name(attempt->phase));
    json_set_text(entry, "variant", attempt->variant);
    json_set(entry, "nodes", json_object_get(json_child(report, "nodes")));
    char note[TRAFFIC_TEXT_SIZE];
    const struct node *away = away_with_results(controller, attempt);
    TEXT_PUT(note, "%s", attempt->obstacle ? attempt->obstacle_text : attempt->reason);
    if (!*note && away)
        TEXT_PUT(note, "its results are on %s, which is %s", away->name, node_label(away));
    json_set_text(entry, "note", note);
    json_set_flag(entry, "undelivered", away || attempt->obstacle);
    if (traffic_explain(note, sizeof note, controller, attempt))
        json_set_text(entry, "slowed", note);
}

static const char *plain_state(const slurm_job_info_t *info)
{
    if (job_is(info, JOB_SUSPENDED))
        return "suspended";
    if (!job_is(info, JOB_PENDING))
        return "running";
    if (info->job_state & JOB_COMPLETING)
        return "stopping";
    return info->priority == 0 ? "held" : "pending";
}

static void describe_plain_job(json_object *entry, const slurm_job_info_t *info)
{
    json_set_text(entry, "kind", info->batch_flag ? "plain" : "interactive");
    json_set_text(entry, "state", plain_state(info));
    if (job_is(info, JOB_PENDING))
        return;
    json_object *nodes = json_add_array(entry, "nodes");
    AUTO_FREE char *names = jobdesc_expand_nodes(info->nodes);
    for (char *rest = names, *name; (name = strsep(&rest, ","));)
        json_append(nodes, json_object_new_string(name));
}

static json_object *describe_job(const struct controller *controller, const struct job *job,
                                 bool explain)
{
    const struct attempt *last = job->ours ? job_last_attempt(controller, job) : NULL;
    char name[JOB_NAME_MAX];
    job_name(name, job->info);
    json_object *entry = json_object_new_object();
    json_set_text(entry, "id", name);
    json_set_text(entry, "name", job->info->name);
    json_set_integer(entry, "uid", job->info->user_id);
    json_set_text(entry, "variant", job->variant);
    if (job->ours) {
        json_set_text(entry, "kind", "eros");
        json_set_text(entry, "state", job_shown_state(job, last));
    } else {
        describe_plain_job(entry, job->info);
    }
    if (job_is(job->info, JOB_PENDING))
        json_set_text(entry, "slurm_reason", job_reason_name(job->info));
    if (explain && job->variants && job_is(job->info, JOB_PENDING)) {
        struct plan plan;
        char note[VARIANTS_MAX * (PLAN_REASON_SIZE + VARIANT_NAME_MAX)];
        job_plan(&plan, job, &controller->snapshot, NULL);
        plan_explain(note, sizeof note, &plan, job->variants, "; ");
        if (job->awaits_wake || job->awaits_room)
            TEXT_APPEND(note, "%snodes are being woken for it", *note ? "; " : "");
        json_set_text(entry, "note", note);
    }
    if (last)
        describe_attempt(entry, controller, last);
    return entry;
}

static void describe_jobs(json_object *entries, const struct controller *controller, uid_t viewer)
{
    int own = 0;
    for (size_t i = 0; i < controller->queue.count; i++) {
        const struct job *job = &controller->queue.jobs[i];
        if (job_has_ended(job->info) || !may_see(controller, viewer, job->info->user_id))
            continue;
        bool explain = (job->info->user_id == viewer && own++ < OWN_EXPLAINED_JOBS_MAX) ||
                       json_count(entries) < EXPLAINED_JOBS_MAX;
        json_append(entries, describe_job(controller, job, explain));
    }
    /* Slurm has done with these, but their results are still on the way. */
    LIST_FOREACH (attempt, controller->attempts) {
        const struct job *job = queue_find(&controller->queue, attempt->job_id);
        if (attempt_is_over(attempt) || attempt->standing == STANDING_CURRENT ||
            (job && !job_has_ended(job->info)) || !may_see(controller, viewer, attempt->uid))
            continue;
        char id[24];
        TEXT_PUT(id, "%lld", (long long)attempt->job_id);
        json_object *entry = json_append(entries, json_object_new_object());
        json_set_text(entry, "id", id);
        json_set_text(entry, "name", job ? job->info->name : "");
        json_set_integer(entry, "uid", attempt->uid);
        json_set_text(entry, "kind", "eros");
        describe_attempt(entry, controller, attempt);
    }
}

int handle_status(void *context, struct request *request, struct error *error)
{
    struct controller *controller = context;
    HOLD_THROTTLED(controller);
    if (require_slurm_view(controller, error) < 0)
        return -1;
    json_object *nodes = json_add_array(request->reply, "nodes");
    for (int i = 0; i < controller->config.node_count; i++)
        json_append(nodes, describe_node(controller, &controller->nodes[i]));
    describe_jobs(json_add_array(request->reply, "jobs"), controller, request->sender);
    json_set_integer(request->reply, "slurm_silent_for", slurm_silence(controller));
    return 0;
}

int handle_job(void *context, struct request *request, struct error *error)
{
    struct controller *controller = context;
    int64_t job_id;
    HOLD_THROTTLED(controller);
    if (require_slurm_view(controller, error) < 0 || route_number(request, 0, &job_id, error) < 0)
        return -1;
    AUTO_JSON json_object *rows = store_attempts_of(controller->store, job_id, error);
    if (!rows)
        return -1;
    const json_object *last = json_at(rows, json_count(rows) - 1);
    if (!last || !may_see(controller, request->sender, json_integer(last, "uid")))
        return fail_code(error, ENOENT, "job %lld has made no attempt", (long long)job_id);
    json_set_integer(request->reply, "job_id", job_id);
    json_set(request->reply, "attempts", attempt_history(rows, json_text(last, "token")));
    return 0;
}

int handle_snapshot(void *context, struct request *request, struct error *error)
{
    struct controller *controller = context;
    HOLD_THROTTLED(controller);
    if (require_slurm_view(controller, error) < 0)
        return -1;
    json_set(request->reply, "snapshot", json_copy(controller->snapshot.document));
    return 0;
}
