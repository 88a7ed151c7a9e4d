/* The reports behind `eros status` and `eros plan`. */
#include "base/text.h"
#include "controller/attempt.h"
#include "controller/routes.h"
#include "controller/withheld.h"

/* Planning holds the lock, and heartbeats wait for it. */
#define EXPLAINED_JOBS_MAX 1000

static int check_ready(const struct controller *controller, struct error *error)
{
    return controller->snapshot.document ? 0 : fail(error, "erosd has not reached slurmctld yet");
}

static bool may_see(const struct controller *controller, uid_t viewer, int64_t owner)
{
    return viewer == 0 || viewer == owner ||
           !(controller->cluster.settings->private_data & PRIVATE_DATA_JOBS);
}

static json_object *describe_node(const struct controller *controller, const struct node *node)
{
    const struct snapshot_node *planned = snapshot_find(&controller->snapshot, node->name);
    const node_info_t *info = node_in_slurm(controller, node);
    json_object *entry = json_object_new_object();
    json_set_text(entry, "name", node->name);
    json_set_text(entry, "state", planned ? planned->state : node->state);
    bool overruled = info && info->reason && node_is_withheld(node, info);
    json_set_text(entry, "detail",
                  node->config->relay_only ? "relay"
                  : !info                  ? "not in slurm.conf"
                  : overruled              ? info->reason
                                           : node_detail(node));
    json_set_flag(entry, "waking", node->wake.phase != WAKE_IDLE);
    if (*node->wake.failure)
        json_set_text(entry, "wake_failure", node->wake.failure);
    json_set_integer(entry, "since", overruled ? info->reason_time : node->since);
    if (node->gpu_count > 0) {
        json_object *gpu = json_add_object(entry, "gpu");
        json_set_text(gpu, "model", node->gpu_model);
        json_set_integer(gpu, "count", node->gpu_count);
        json_set_integer(gpu, "memory_mib", node->gpu_memory_mib);
        json_set_flag(gpu, "placeholder", node->gpu_placeholder);
    }
    return entry;
}

static void describe_attempt(json_object *entry, const struct attempt *attempt)
{
    json_set_integer(entry, "attempt", attempt->number);
    if (attempt->checkpoint_time)
        json_set_integer(entry, "last_checkpoint", attempt->checkpoint_time);
    if (attempt->phase == PHASE_CLOSED)
        return;
    AUTO_JSON json_object *report = attempt_report(attempt);
    json_set_text(entry, "state", phase_name(attempt->phase));
    json_set_text(entry, "variant", attempt->variant);
    json_set(entry, "nodes", json_object_get(json_child(report, "nodes")));
    json_set_text(entry, "note", *attempt->undelivered ? attempt->undelivered : attempt->reason);
}

static json_object *describe_job(const struct controller *controller, const struct job *job,
                                 bool explain)
{
    char name[JOB_NAME_MAX];
    job_name(name, job->info);
    json_object *entry = json_object_new_object();
    json_set_text(entry, "id", name);
    json_set_text(entry, "name", job->info->name);
    json_set_integer(entry, "uid", job->info->user_id);
    json_set_text(entry, "variant", job->variant);
    json_set_text(entry, "state",
                  !job_is(job->info, JOB_PENDING) ? "starting"
                  : job->info->priority == 0      ? "held"
                  : *job->variant                 ? "pending"
                                                  : "waiting");
    if (explain && job->ladder && job_is(job->info, JOB_PENDING)) {
        struct plan plan;
        char note[VARIANTS_MAX * (PLAN_REASON_SIZE + VARIANT_NAME_MAX)];
        job_plan(&plan, job, &controller->snapshot, NULL);
        plan_explain(note, sizeof note, &plan, job->ladder, "; ");
        json_set_text(entry, "note", job->awaits_wake ? "nodes are being woken for it" : note);
    }
    return entry;
}

static void describe_jobs(json_object *entries, const struct controller *controller, uid_t viewer)
{
    for (size_t i = 0; i < controller->queue.count; i++) {
        const struct job *job = &controller->queue.jobs[i];
        if (!job->ours || job_has_ended(job->info) ||
            !may_see(controller, viewer, job->info->user_id))
            continue;
        bool explain = json_count(entries) < EXPLAINED_JOBS_MAX;
        json_object *entry = json_append(entries, describe_job(controller, job, explain));
        if (job_is(job->info, JOB_PENDING) && job->info->restart_cnt == 0)
            continue;
        const struct attempt *attempt = attempt_last_of(controller, job->info->job_id, NULL);
        if (attempt)
            describe_attempt(entry, attempt);
    }
    /* Slurm has done with these, but their results are still on the way. */
    LIST_FOREACH (attempt, controller->attempts) {
        const struct job *job = queue_find(&controller->queue, attempt->job_id);
        if (attempt->phase == PHASE_CLOSED || !attempt->released ||
            (job && !job_has_ended(job->info)) || !may_see(controller, viewer, attempt->uid))
            continue;
        char id[24];
        TEXT_PUT(id, "%lld", (long long)attempt->job_id);
        json_object *entry = json_append(entries, json_object_new_object());
        json_set_text(entry, "id", id);
        json_set_text(entry, "name", job ? job->info->name : "");
        json_set_integer(entry, "uid", attempt->uid);
        describe_attempt(entry, attempt);
    }
}

int handle_status(void *context, struct request *request, struct error *error)
{
    struct controller *controller = context;
    HOLD(&controller->lock);
    if (check_ready(controller, error) < 0)
        return -1;
    json_object *nodes = json_add_array(request->reply, "nodes");
    for (int i = 0; i < controller->config.node_count; i++)
        json_append(nodes, describe_node(controller, &controller->nodes[i]));
    describe_jobs(json_add_array(request->reply, "jobs"), controller, request->sender);
    return 0;
}

int handle_job(void *context, struct request *request, struct error *error)
{
    struct controller *controller = context;
    int64_t job_id;
    HOLD(&controller->lock);
    if (check_ready(controller, error) < 0 || route_number(request, 0, &job_id, error) < 0)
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
    HOLD(&controller->lock);
    if (check_ready(controller, error) < 0)
        return -1;
    json_object *copy = NULL;
    json_object_deep_copy(controller->snapshot.document, &copy, NULL);
    json_set(request->reply, "snapshot", copy);
    return 0;
}
