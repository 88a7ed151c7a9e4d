/* A launcher asks to begin an attempt. Only what Slurm confirms is believed. */
#include <string.h>
#include <sys/param.h>

#include "erosd/attempts/array_tasks.h"
#include "erosd/attempts/handlers.h"
#include "erosd/attempts/post.h"
#include "erosd/attempts/record.h"
#include "erosd/attempts/unclaimed.h"
#include "erosd/attempts/view.h"
#include "erosd/network/traffic.h"
#include "erosd/state/attempt_store.h"
#include "erosd/state/contact.h"
#include "erosd/state/counters.h"
#include "lib/base/clock.h"
#include "lib/base/log.h"
#include "lib/base/text.h"
#include "lib/base/units.h"
#include "lib/job/mark.h"
#include "lib/job/meeting.h"
#include "lib/planner/crowding.h"
#include "lib/stage/blobs.h"

struct launch {
    const json_object *request;
    job_info_msg_t *message;
    const slurm_job_info_t *job;
    char *nodes;
    char marked[VARIANT_NAME_MAX];
    json_object *record;
    char token[TOKEN_SIZE];
    char record_digest[DIGEST_SIZE];
    char inputs_key[HOLDERS_KEY_SIZE];
    struct variants *variants;
    struct launcher launcher;
};

static void launch_release(struct launch *launch)
{
    slurm_free_job_info_msg(launch->message);
    json_object_put(launch->record);
    free(launch->nodes);
    free(launch->variants);
}

static int confirm_with_slurm(struct launch *launch, uid_t sender, struct error *error)
{
    uint32_t job_id = (uint32_t)json_integer(launch->request, "job_id");
    const slurm_job_info_t *job = job_load(&launch->message, job_id, error);
    if (!job)
        return -1;
    if (job->user_id != sender || !mark_read(job->admin_comment, launch->marked))
        return fail_code(error, EACCES, "job %u is not an #EROS job of yours", job_id);
    if (!job_is(job, JOB_RUNNING) ||
        job->restart_cnt != json_integer(launch->request, "restart_count") ||
        !text_equal(job->batch_host, json_text(launch->request, "node")))
        return fail_code(error, ESTALE, "Slurm is not running job %u there", job_id);
    launch->job = job;
    launch->nodes = jobdesc_expand_nodes(job->nodes);
    if (!launch->nodes)
        return fail_memory(error);
    if (!(launch->record = job_fetch_record(job_id, error)))
        return -1;
    launch->variants = variants_from_json(json_child(launch->record, "ladder"), error);
    return launch->variants ? 0 : -1;
}

/* What may have changed since Slurm started a job. Each of these overlooks more than the last. */
enum leeway {
    LEEWAY_NONE,
    LEEWAY_LINKS,
    LEEWAY_CROWDING,
};

static int choose_variant(const struct controller *controller, const struct launch *launch,
                          enum leeway leeway)
{
    const slurm_job_info_t *job = launch->job;
    struct shape ignored;
    struct allocation allocation = {
        .partition = job->partition,
        .nodes = launch->nodes,
        .node_count = text_list_length(launch->nodes),
        .cpus = (int)job->num_cpus,
        .memory_per_node_mib = (int64_t)(job->pn_min_memory & ~MEM_PER_CPU),
        .minutes = job->time_limit >= NO_VAL ? MINUTES_UNLIMITED : (int)job->time_limit,
        .shaped_for = variants_find(launch->variants, launch->marked),
        .any_links = leeway >= LEEWAY_LINKS,
        /* One that cannot be requeued has nothing to lose by trying. */
        .ignores_crowding = leeway >= LEEWAY_CROWDING || !job->requeue,
    };
    if (job->pn_min_memory & MEM_PER_CPU)
        allocation.memory_per_node_mib *= allocation.cpus / allocation.node_count;
    jobdesc_split_gres(job->tres_per_node, &ignored, &allocation.gpus_per_node, NULL, 0);
    /* The snapshot is as old as the last round, and a heartbeat may have come since. */
    struct snapshot now = controller->snapshot;
    AUTO_FREE struct snapshot_node *nodes = calloc(now.node_count + 1, sizeof *nodes);
    for (int i = 0; nodes && i < now.node_count; i++) {
        nodes[i] = now.nodes[i];
        if (text_list_has(launch->nodes, nodes[i].name))
            nodes[i].vram_taken_mib = node_find(controller, nodes[i].name)->gpu_taken_mib;
    }
    if (nodes)
        now.nodes = nodes;
    return plan_allocation(launch->variants, &allocation, &now);
}

static int add_members(struct attempt *attempt, const struct controller *controller,
                       const struct launch *launch, struct error *error)
{
    int others = 1;
    for (int i = 0; i < controller->config.node_count; i++) {
        const struct node *node = &controller->nodes[i];
        if (!text_list_has(launch->nodes, node->name))
            continue;
        bool is_host = text_equal(node->name, launch->job->batch_host);
        struct member *member = &attempt->members[is_host ? 0 : others++];
        TEXT_PUT(member->name, "%s", node->name);
        TEXT_PUT(member->boot_id, "%s", node->boot_id);
        if (!node->heard)
            return fail_code(error, EAGAIN, "%s has not been heard yet", node->name);
    }
    if (others < attempt->member_count)
        return fail_code(error, EINVAL, "not all of %s are in eros.conf", launch->job->nodes);
    return 0;
}

/* Keeps in the attempt why the variants before its own were passed over. */
static void note_passed_over(const struct controller *controller, struct attempt *attempt,
                             const struct launch *launch, int chosen)
{
    const struct job *queued = queue_find(&controller->queue, attempt->job_id);
    /* Those in the queue have their refusals, unless they are of another job with this id. */
    bool is_known =
        queued && queued->variants && text_equal(queued->info->std_out, launch->job->std_out);
    struct job job = {.info = launch->job,
                      .variants = is_known ? queued->variants : launch->variants};
    for (int i = 0; i < chosen; i++) {
        char reason[PLAN_REASON_SIZE];
        if (variant_prospect(reason, &job, i, &controller->snapshot) == VARIANT_NOW)
            TEXT_PUT(reason, job.variants->promote ? "its nodes were not all free"
                                                   : "it needs more than Slurm had allocated");
        TEXT_APPEND(attempt->passed_over, "%s %s\n", launch->variants->items[i].name,
                    text_printable(reason));
    }
}

/* An allocation that someone has changed by hand may fit none; the job's log then says so. */
static void begin_in_variant(struct attempt *attempt, const struct controller *controller,
                             const struct launch *launch, const struct attempt *previous)
{
    enum leeway leeway = LEEWAY_NONE;
    int variant = choose_variant(controller, launch, leeway);
    while (variant == NO_VARIANT && leeway < LEEWAY_CROWDING)
        variant = choose_variant(controller, launch, ++leeway);
    char reason[sizeof attempt->reason];
    if (variant == NO_VARIANT) {
        TEXT_PUT(reason, "no variant fits what Slurm allocated on %s", launch->job->nodes);
    } else {
        TEXT_PUT(reason, "%s: %s", launch->job->nodes,
                 leeway == LEEWAY_CROWDING
                     ? CROWDED_REASON
                     : "their links are not known to be what the variant needs");
        TEXT_PUT(attempt->variant, "%s", launch->variants->items[variant].name);
        note_passed_over(controller, attempt, launch, variant);
    }
    if (leeway != LEEWAY_NONE)
        attempt_begin_unfit(attempt, previous, reason, variant == NO_VARIANT);
    else
        attempt_begin(attempt, previous);
}

/* The keys of lost attempts may still be on the nodes. Each of those took a start of Slurm's. */
static int64_t next_number(const struct controller *controller, const struct launch *launch,
                           const struct attempt *previous)
{
    if (previous)
        return previous->number + 1;
    bool is_store_young =
        time(NULL) - store_lost_at(controller->store) < controller->config.keep_for;
    if (is_store_young || attempts_may_be_lost(controller, launch->job->job_id))
        return launch->job->restart_cnt + 1;
    return 1;
}

static void describe(struct attempt *attempt, const struct launch *launch)
{
    const slurm_job_info_t *job = launch->job;
    attempt->job_id = job->job_id;
    array_task_name(attempt->array_task, job);
    attempt->uid = job->user_id;
    attempt->gid = job->group_id;
    attempt->umask = json_integer(launch->request, "umask");
    attempt->batch_step_pid = json_integer(launch->request, "batch_step_pid");
    attempt->launcher = launch->launcher;
    attempt->started = time(NULL);
    attempt->slurm_acted_at = clock_seconds();
    TEXT_PUT(attempt->token, "%s", launch->token);
    TEXT_PUT(attempt->record, "%s", launch->record_digest);
    TEXT_PUT(attempt->inputs_key, "%s", launch->inputs_key);
    TEXT_PUT(attempt->key, "%u.%lld.%.*s", job->job_id, (long long)attempt->number,
             KEY_TOKEN_LENGTH, attempt->token);
}

static int fill_in(struct attempt *attempt, struct controller *controller,
                   const struct launch *launch, const struct attempt *previous, struct error *error)
{
    HOLD(&controller->lock);
    if (add_members(attempt, controller, launch, error) < 0)
        return -1;
    attempt->number = next_number(controller, launch, previous);
    describe(attempt, launch);
    begin_in_variant(attempt, controller, launch, previous);
    return 0;
}

static struct attempt *create_attempt(struct controller *controller, const struct launch *launch,
                                      const struct attempt *previous, struct error *error)
{
    struct attempt *attempt =
        attempt_create(text_list_length(launch->nodes), previous ? previous->catalogue.count : 0);
    if (!attempt) {
        error_set(error, EAGAIN, "out of memory");
        return NULL;
    }
    int status = fill_in(attempt, controller, launch, previous, error);
    /* The log stays where it is, even if its name has the node's in it. */
    if (previous && blobs_claim(controller->blobs, previous->record))
        TEXT_PUT(attempt->record, "%s", previous->record);
    if (status < 0 || attempt_store(controller, attempt, true, error) < 0) {
        attempt_release(&attempt);
        return NULL;
    }
    counters_add(controller, COUNTER_ATTEMPTS_STARTED, "", 1);
    counters_add(controller, COUNTER_FALLBACKS, "", *attempt->passed_over != '\0');
    log_line("job %u: attempt %lld runs %s on %s", launch->job->job_id, (long long)attempt->number,
             attempt->variant, launch->job->nodes);
    HOLD(&controller->lock);
    attempts_add(controller, attempt);
    for (int i = 0; i < attempt->member_count; i++)
        node_tell(node_find(controller, attempt->members[i].name));
    return attempt;
}

static int identify_launcher(struct controller *controller, struct launch *launch,
                             struct error *error)
{
    HOLD(&controller->lock);
    const struct node *host = node_find(controller, launch->job->batch_host);
    if (!host)
        return fail_code(error, EINVAL, "%s is not in eros.conf", launch->job->batch_host);
    if (!controller->snapshot.document || !host->heard)
        return fail_code(error, EAGAIN, "erosd is starting");
    TEXT_PUT(launch->launcher.token, "%s", json_text(launch->request, "launcher"));
    TEXT_PUT(launch->launcher.host, "%s", host->name);
    TEXT_PUT(launch->launcher.boot_id, "%s", host->boot_id);
    launch->launcher.restart_count = launch->job->restart_cnt;
    token_for_job(launch->token, controller, launch->job, json_text(launch->record, "token"));
    return 0;
}

static bool is_launcher_of(const struct attempt *attempt, const struct launch *launch)
{
    return text_equal(attempt->launcher.token, launch->launcher.token);
}

/* Results that a forgotten task is delivering decide whether it has to run again. */
static bool must_end_first(const struct attempt *forgotten, const struct launch *launch,
                           const struct view *view)
{
    if (forgotten->phase == PHASE_COLLECTING || forgotten->phase == PHASE_PUBLISHING)
        return forgotten->obstacle == OBSTACLE_NONE &&
               !attempt_node_away_with_results(forgotten, view);
    return forgotten->phase != PHASE_CLOSED && forgotten->job_id != launch->job->job_id;
}

/*
 * Returns 1 if the script has run to its end already, which the reply then tells. Otherwise a task
 * that has a new id goes on from the checkpoint that it has under its old one.
 */
static int follow_forgotten_start(struct controller *controller, struct launch *launch,
                                  json_object *reply, struct error *error)
{
    struct attempt_view seen;
    HOLD(&controller->lock);
    const struct attempt *last = array_task_forgotten(controller, launch->job, launch->token);
    if (!last || is_launcher_of(last, launch))
        return 0;
    const struct view *view = attempt_view(&seen, controller, last);
    if (must_end_first(last, launch, view))
        return fail_code(error, EAGAIN, "the task's earlier start has not ended yet");
    if (last->phase == PHASE_CLOSED && last->ending == ENDING_FINISHED && last->is_delivered) {
        if (!claim_without_attempt(controller, launch->job))
            return fail_code(error, EAGAIN, "erosd has not seen the job yet");
        log_line("job %u: task %s has run as job %lld, and ends as it did then",
                 launch->job->job_id, last->array_task, (long long)last->job_id);
        json_set_text(reply, "verdict", VERDICT_EXIT);
        json_set_integer(reply, "wait_status", last->wait_status);
        return 1;
    }
    struct selection checkpoint;
    catalogue_newest(&checkpoint, &last->catalogue, listing_is_in_reach, view);
    if (checkpoint.newest && last->job_id != launch->job->job_id)
        json_set_text(launch->record, "resume", last->key);
    json_set_flag(launch->record, "append", true);
    return 0;
}

/* Returns 1 if the launcher is to begin the next attempt, and 0 if it now speaks for this one. */
static int relaunch(struct controller *controller, struct attempt *last,
                    const struct launch *launch, struct error *error)
{
    {
        HOLD(&controller->lock);
        last->slurm_acted_at = clock_seconds();
    }
    struct event event = {.kind = EVENT_RELAUNCHED, .launcher = &launch->launcher};
    int effects = attempt_post(controller, last, &event, error);
    if (effects < 0)
        return -1;
    if (effects & EFFECT_BEGIN_NEXT)
        return 1;
    if (!is_launcher_of(last, launch))
        return fail_code(error, EAGAIN, "the attempt before has not ended yet");
    return 0;
}

static struct attempt *admit(struct controller *controller, const struct launch *launch,
                             struct error *error)
{
    assert(thread_holds(&controller->posting));
    struct attempt *last = attempt_last_of(controller, launch->job->job_id, launch->token);
    if (last && is_launcher_of(last, launch))
        return last;
    int needs_attempt = last ? relaunch(controller, last, launch, error) : 1;
    if (needs_attempt <= 0)
        return needs_attempt == 0 ? last : NULL;
    struct attempt *attempt = create_attempt(controller, launch, last, error);
    if (!attempt)
        return NULL;
    /* If either cannot be stored now, the reconciler posts it again. */
    struct error later;
    if (last)
        attempt_post(controller, last, &(struct event){.kind = EVENT_NEXT_BEGUN}, &later);
    attempt_post(controller, attempt, &(struct event){.kind = EVENT_LOOK}, &later);
    return attempt;
}

/*
 * Just after erosd's start a NodeAddr may not have been looked up yet, and is given as it stands.
 */
static void add_addresses(json_object *reply, const struct controller *controller,
                          const struct attempt *attempt)
{
    size_t size = (size_t)attempt->member_count * (NODE_NAME_MAX + HOST_NAME_MAX + 2) + 1;
    char *list = calloc(size, 1);
    for (int i = 0; list && i < attempt->member_count; i++) {
        const char *name = attempt->members[i].name;
        const struct node *node = node_find(controller, name);
        const node_info_t *info = node ? node_in_slurm(controller, node) : NULL;
        const char *address = info && info->node_addr ? info->node_addr : name;
        if (node && *node->contact->slurm_address)
            address = node->contact->slurm_address;
        text_append(list, size, "%s%s=%s", i ? "," : "", name, address);
    }
    json_set_text(reply, "addresses", list);
    free(list);
}

static int answer(struct controller *controller, const struct launch *launch, json_object *reply,
                  struct error *error)
{
    HOLD(&controller->posting);
    const struct attempt *attempt = admit(controller, launch, error);
    if (!attempt)
        return -1;
    HOLD(&controller->lock);
    int variant = variants_find(launch->variants, attempt->variant);
    json_set_text(reply, "key", attempt->key);
    json_set_integer(reply, "attempt", attempt->number);
    json_set_text(reply, "variant", attempt->variant);
    if (variant >= 0)
        json_set(reply, "shape", shape_to_json(&launch->variants->items[variant].shape));
    json_set_flag(reply, "real_gpu",
                  !node_find(controller, launch->launcher.host)->gpu_placeholder);
    json_set_text(reply, "task_prolog", traffic_task_prolog(controller, attempt));
    add_addresses(reply, controller, attempt);
    json_set_integer(reply, "meeting_port",
                     meeting_port(launch->job->job_id, (int)attempt->number));
    json_set_text(reply, "scratch_dir", controller->config.scratch_dir);
    json_set_text(reply, "run_dir", controller->config.run_dir);
    json_set_text(reply, "stdin", json_text(launch->record, "stdin"));
    return 0;
}

int handle_begin(void *context, struct request *request, struct error *error)
{
    struct controller *controller = context;
    AUTO(launch_release) struct launch launch = {.request = request->json};
    {
        HOLD(&controller->lock);
        claim_is_sought(controller, request->json, request->sender);
    }
    if (confirm_with_slurm(&launch, request->sender, error) < 0 ||
        identify_launcher(controller, &launch, error) < 0)
        return -1;
    int has_run = follow_forgotten_start(controller, &launch, request->reply, error);
    if (has_run != 0)
        return MIN(has_run, 0);
    holders_key(launch.inputs_key, launch.job->user_id, launch.record);
    if (record_complete(launch.record, launch.job, json_integer(request->json, "umask"),
                        controller->blobs, launch.record_digest, error) < 0 ||
        answer(controller, &launch, request->reply, error) < 0)
        return -1;
    const char *variant = json_text(request->reply, "variant");
    return text_equal(variant, launch.marked) ? 0 : job_set_mark(launch.job, variant, 0, error);
}
