/* A launcher asks to begin an attempt. Only what Slurm confirms is believed. */
#include <string.h>
#include <sys/wait.h>
#include <sysexits.h>

#include "erosd/attempts/file_task.h"
#include "erosd/attempts/filename.h"
#include "erosd/attempts/handlers.h"
#include "erosd/attempts/supervise.h"
#include "erosd/network/traffic.h"
#include "erosd/state/counters.h"
#include "lib/base/clock.h"
#include "lib/base/log.h"
#include "lib/base/path.h"
#include "lib/base/text.h"
#include "lib/base/units.h"
#include "lib/job/mark.h"
#include "lib/stage/blobs.h"

/* Slurm needs longer to requeue. A user who plays the launcher must not fill the database. */
#define LEAST_ATTEMPT_SECONDS 1.0

struct launch {
    const json_object *request;
    job_info_msg_t *message;
    const slurm_job_info_t *job;
    char *nodes;
    char marked[VARIANT_NAME_MAX];
    json_object *record;
    char record_digest[DIGEST_SIZE];
    char inputs_key[HOLDERS_KEY_SIZE];
    struct variants *variants;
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
    if (slurm_load_job(&launch->message, job_id, SHOW_ALL | SHOW_LOCAL) != SLURM_SUCCESS)
        return fail_code(error, errno == ESLURM_INVALID_JOB_ID ? ESTALE : EAGAIN,
                         "cannot load job %u: %s", job_id, slurm_strerror(errno));
    const slurm_job_info_t *job = NULL;
    for (uint32_t i = 0; i < launch->message->record_count; i++)
        if (launch->message->job_array[i].job_id == job_id)
            job = &launch->message->job_array[i];
    if (job && (job->user_id != sender || !mark_read(job->admin_comment, launch->marked)))
        return fail_code(error, EACCES, "job %u is not an #EROS job of yours", job_id);
    if (!job || !job_is(job, JOB_RUNNING) ||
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

static int expand_path(struct launch *launch, const char *key, const char *fallback,
                       const char *user_name, struct error *error)
{
    char path[PATH_MAX];
    const char *pattern = json_text(launch->record, key);
    if (!filename_expand(path, *pattern ? pattern : fallback,
                         json_text(launch->record, "submit_dir"), launch->job, user_name))
        return fail_code(error, EINVAL, "the path for %s is too long", key);
    json_set_text(launch->record, key, path);
    return 0;
}

/* A standard input under the submit directory travels as one more input. */
static void stage_stdin(json_object *record)
{
    char path[PATH_MAX];
    const char *rest = text_after(json_text(record, "stdin"), json_text(record, "submit_dir"));
    if (!rest || *rest != '/' || !path_normalise(path, rest + 1))
        return;
    json_append(json_child(record, "inputs"), json_object_new_string(path));
    json_set_text(record, "stdin", path);
}

static int complete_record(struct launch *launch, const char *store, struct error *error)
{
    struct identity user;
    identity_load(&user, launch->job->user_id, launch->job->group_id);
    const char *log = launch->job->array_task_id == NO_VAL ? "slurm-%j.out" : "slurm-%A_%a.out";
    if (!*json_text(launch->record, "stderr"))
        json_set_text(launch->record, "stderr", json_text(launch->record, "stdout"));
    if (expand_path(launch, "stdin", "/dev/null", user.name, error) < 0 ||
        expand_path(launch, "stdout", log, user.name, error) < 0 ||
        expand_path(launch, "stderr", log, user.name, error) < 0)
        return -1;
    holders_key(launch->inputs_key, user.uid, launch->record);
    stage_stdin(launch->record);
    json_set_integer(launch->record, "file_mode", 0666 & ~json_integer(launch->request, "umask"));
    return blobs_add_json(store, launch->record, launch->record_digest, error);
}

static int choose_variant(const struct controller *controller, const struct launch *launch,
                          bool any_links)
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
        .any_links = any_links,
    };
    if (job->pn_min_memory & MEM_PER_CPU)
        allocation.memory_per_node_mib *= allocation.cpus / allocation.node_count;
    jobdesc_split_gres(job->tres_per_node, &ignored, &allocation.gpus_per_node, NULL, 0);
    return plan_allocation(launch->variants, &allocation, &controller->snapshot);
}

static void bind_launcher(struct attempt *attempt, const struct launch *launch,
                          const struct node *host)
{
    TEXT_PUT(attempt->launcher, "%s", json_text(launch->request, "launcher"));
    TEXT_PUT(attempt->host, "%s", host->name);
    TEXT_PUT(attempt->host_boot_id, "%s", host->boot_id);
    attempt->batch_step_pid = json_integer(launch->request, "batch_step_pid");
    attempt->restart_count = launch->job->restart_cnt;
    attempt->released = false;
    attempt->created_at = clock_seconds();
}

static void inherit(struct attempt *attempt, const struct attempt *previous)
{
    attempt->number = previous->number + 1;
    TEXT_PUT(attempt->record, "%s", previous->record);
    TEXT_PUT(attempt->inputs, "%s", previous->inputs);
    TEXT_PUT(attempt->cause, "%s", previous->reason);
    if (text_equal(previous->outcome, OUTCOME_INTERRUPTED))
        attempt->failed_launches = previous->failed_launches;
    if (text_equal(previous->outcome, OUTCOME_COMPLETED))
        return; /* whoever requeues a completed job wants it done again */
    TEXT_PUT(attempt->first_checkpoint, "%s", previous->checkpoint);
    TEXT_PUT(attempt->checkpoint, "%s", previous->checkpoint);
    TEXT_PUT(attempt->checkpoint_variant, "%s", previous->checkpoint_variant);
    attempt->checkpoint_time = previous->checkpoint_time;
}

static int enlist(struct attempt *attempt, const struct controller *controller,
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
    return 0;
}

/* An allocation that someone has changed by hand may fit none; the job's log then says so. */
static void assign_variant(struct attempt *attempt, const struct controller *controller,
                           const struct launch *launch)
{
    int variant = choose_variant(controller, launch, false);
    bool lacks_link = variant == NO_VARIANT;
    if (lacks_link)
        variant = choose_variant(controller, launch, true);
    if (variant != NO_VARIANT) {
        TEXT_PUT(attempt->variant, "%s", launch->variants->items[variant].name);
        /* A link may have been measured anew since Slurm started the job. */
        if (lacks_link)
            attempt_blame(attempt, launch->job->nodes,
                          "their links are not known to be what the variant needs", true);
        return;
    }
    TEXT_PUT(attempt->reason, "no variant fits what Slurm allocated on %s", launch->job->nodes);
    TEXT_PUT(attempt->outcome, OUTCOME_FAILED);
    attempt->wait_status = W_EXITCODE(EX_CONFIG, 0);
    attempt->phase = PHASE_COLLECTING;
}

/* Counts a new attempt, and keeps in it why the variants before its own were passed over. */
static void note_start(struct controller *controller, struct attempt *attempt,
                       const struct variants *variants, const slurm_job_info_t *info)
{
    const struct job *queued = queue_find(&controller->queue, info->job_id);
    struct job job = {.info = info,
                      .variants = (struct variants *)variants,
                      .refused = queued ? queued->refused : 0};
    int chosen = variants_find(variants, attempt->variant);
    for (int i = 0; i < chosen; i++) {
        char reason[PLAN_REASON_SIZE];
        if (variant_prospect(reason, &job, i, &controller->snapshot) == VARIANT_NOW)
            TEXT_PUT(reason, "it needs more than Slurm had allocated");
        TEXT_APPEND(attempt->passed_over, "%s %s\n", variants->items[i].name,
                    text_printable(reason));
    }
    counters_add(controller, COUNTER_ATTEMPTS_STARTED, "", 1);
    counters_add(controller, COUNTER_FALLBACKS, "", chosen > 0);
}

static struct attempt *create_attempt(struct controller *controller, const struct launch *launch,
                                      const struct attempt *previous, struct error *error)
{
    struct attempt *attempt = attempt_create(text_list_length(launch->nodes));
    if (!attempt || enlist(attempt, controller, launch, error) < 0) {
        if (!attempt)
            error_set(error, EAGAIN, "out of memory");
        free(attempt);
        return NULL;
    }
    attempt->job_id = launch->job->job_id;
    attempt->number = 1;
    attempt->uid = launch->job->user_id;
    attempt->gid = launch->job->group_id;
    attempt->wait_status = NO_STATUS;
    attempt->started = time(NULL);
    TEXT_PUT(attempt->token, "%s", json_text(launch->record, "token"));
    TEXT_PUT(attempt->record, "%s", launch->record_digest);
    TEXT_PUT(attempt->inputs_key, "%s", launch->inputs_key);
    if (previous)
        inherit(attempt, previous);
    assign_variant(attempt, controller, launch);
    TEXT_PUT(attempt->key, "%u.%lld.%.8s", launch->job->job_id, (long long)attempt->number,
             attempt->token);
    note_start(controller, attempt, launch->variants, launch->job);
    attempts_add(controller, attempt);
    log_line("job %u: attempt %lld runs %s on %s", launch->job->job_id, (long long)attempt->number,
             attempt->variant, launch->job->nodes);
    return attempt;
}

/* Slurm has started the job again, so what is left of the attempt before must end first. */
static int supersede(struct controller *controller, struct attempt *previous, struct error *error)
{
    if (previous->busy || previous->phase == PHASE_PUBLISHING)
        return fail_code(error, EAGAIN, "the attempt before is still being delivered");
    if (clock_seconds() - previous->created_at < LEAST_ATTEMPT_SECONDS)
        return fail_code(error, EAGAIN, "the attempt before has only just begun");
    if (previous->phase == PHASE_CLOSED)
        return 0;
    attempt_interrupt(previous, "Slurm requeued the job");
    attempt_close(previous, OUTCOME_INTERRUPTED);
    previous->released = true;
    return attempt_save(controller, previous, error);
}

static int admit(struct controller *controller, const struct launch *launch, json_object *reply,
                 struct error *error)
{
    HOLD(&controller->lock);
    const struct node *host = node_find(controller, launch->job->batch_host);
    if (!host)
        return fail_code(error, EINVAL, "%s is not in eros.conf", launch->job->batch_host);
    if (!controller->snapshot.document || !host->heard)
        return fail_code(error, EAGAIN, "erosd is starting");
    struct attempt *attempt =
        attempt_last_of(controller, launch->job->job_id, json_text(launch->record, "token"));
    if (!attempt || !text_equal(attempt->launcher, json_text(launch->request, "launcher"))) {
        if (attempt && supersede(controller, attempt, error) < 0)
            return -1;
        if (!attempt || !attempt_end_may_be_missed(controller, attempt))
            attempt = create_attempt(controller, launch, attempt, error);
        if (!attempt)
            return -1;
        bind_launcher(attempt, launch, host);
    }
    if (attempt_save(controller, attempt, error) < 0)
        return -1;
    file_task_start(controller, attempt);
    int variant = variants_find(launch->variants, attempt->variant);
    json_set_text(reply, "key", attempt->key);
    json_set_integer(reply, "attempt", attempt->number);
    json_set_text(reply, "variant", attempt->variant);
    if (variant >= 0)
        json_set(reply, "shape", shape_to_json(&launch->variants->items[variant].shape));
    json_set_text(reply, "checkpoint_variant", attempt->checkpoint_variant);
    json_set_flag(reply, "real_gpu", !host->gpu_placeholder);
    json_set_text(reply, "task_prolog", traffic_task_prolog(controller, attempt));
    json_set_text(reply, "scratch_dir", controller->config.scratch_dir);
    json_set_text(reply, "stdin", json_text(launch->record, "stdin"));
    return 0;
}

int handle_begin(void *context, struct request *request, struct error *error)
{
    struct controller *controller = context;
    AUTO(launch_release) struct launch launch = {.request = request->json};
    if (confirm_with_slurm(&launch, request->sender, error) < 0 ||
        complete_record(&launch, controller->blobs, error) < 0)
        return -1;
    if (admit(controller, &launch, request->reply, error) < 0)
        return -1;
    const char *variant = json_text(request->reply, "variant");
    return text_equal(variant, launch.marked) ? 0 : job_set_mark(launch.job, variant, 0, error);
}
