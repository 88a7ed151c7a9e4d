/* Carries an attempt's files: inputs in, checkpoints and outputs out. */
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/statvfs.h>

#include "agent/meter/traffic.h"
#include "agent/staging/checkpoint.h"
#include "lib/base/clock.h"
#include "lib/base/file.h"
#include "lib/base/log.h"
#include "lib/base/text.h"
#include "lib/stage/blobs.h"
#include "lib/stage/download.h"
#include "lib/stage/fetch.h"
#include "lib/stage/transfer.h"

#define RETRY_SECONDS 0.5

struct transfer {
    struct local_attempt *attempt;
    struct client client;
    char record[DIGEST_SIZE];
    char inputs[DIGEST_SIZE];
    char first_checkpoint[DIGEST_SIZE];
    char foreseen[DIGEST_SIZE];
    char fetched_ahead[DIGEST_SIZE];
    char outputs[DIGEST_SIZE]; /* kept between tries, so that they are digested once */
    char skipped[2 * REASON_SIZE];
    bool incomplete; /* outputs were left behind for a limit or a fault */
    bool staged;
    bool stopped;
    bool delivered;
};

typedef int task_t(struct transfer *transfer, struct error *error);

static int load_manifest(struct transfer *transfer, const char *digest, struct manifest *manifest,
                         struct error *error)
{
    const char *spool = transfer->attempt->spool;
    return *digest && download_blob(&transfer->client, digest, spool, error) < 0
               ? -1
               : blobs_load_manifest(spool, digest, manifest, error);
}

/* To find out by filling the disk would stop the node's other jobs. */
static int check_space(const struct agent *agent, const struct manifest *manifest,
                       struct error *error)
{
    struct statvfs disk;
    int64_t bytes = 0;
    for (size_t i = 0; i < manifest->count; i++)
        bytes += cache_footprint(manifest->entries[i].size);
    if (statvfs(agent->config.scratch_dir, &disk) < 0 || disk.f_blocks == 0)
        return 0;
    int64_t space = (int64_t)(disk.f_bavail * disk.f_frsize) + cache_size(agent->cache);
    if (bytes <= space)
        return 0;
    return fail_code(error, ENOSPC, "its files take %lld MiB, and %s has space for %lld MiB",
                     (long long)(bytes >> 20), agent->config.scratch_dir, (long long)(space >> 20));
}

/* The user may be on this node already, and could lead root's writes elsewhere by a link. */
static int fill_folder(const struct local_attempt *attempt, struct fetch *fetch,
                       const struct manifest *manifest, const char *part, struct error *error)
{
    char scratch[PATH_MAX];
    char root[PATH_MAX];
    if (!realpath(attempt->agent->config.scratch_dir, scratch))
        return fail_errno(error, "cannot use %s", attempt->agent->config.scratch_dir);
    scratch_path(root, scratch, attempt->key, part);
    struct tree tree = {.user = &attempt->user, .root = root, .follows_no_links = true};
    struct entry top = {.path = ".", .is_folder = true, .mode = 0700};
    bool is_first_try = faccessat(AT_FDCWD, root, F_OK, AT_SYMLINK_NOFOLLOW) < 0;
    if ((is_first_try && check_space(attempt->agent, manifest, error) < 0) ||
        tree_make_room(&tree, &top, error) < 0)
        return -1;
    return fetch_tree(fetch, manifest, &tree, error);
}

/* Tells erosd, in `report`, what it needs to send the next such job here. */
static int fetch_inputs(struct transfer *transfer, json_object *report, struct error *error)
{
    struct fetch fetch = {.client = &transfer->client, .cache = transfer->attempt->agent->cache};
    traffic_meter(&transfer->client, transfer->attempt, CARGO_INPUTS);
    json_object *cache = json_add_object(report, "cache");
    json_set_integer(cache, "began", time(NULL));
    AUTO_MANIFEST struct manifest inputs = {0};
    if (load_manifest(transfer, transfer->inputs, &inputs, error) < 0 ||
        fill_folder(transfer->attempt, &fetch, &inputs, SCRATCH_WORK, error) < 0)
        return -1;
    json_set_integer(cache, "kept_bytes", fetch.kept_bytes);
    json_set_integer(cache, "horizon", cache_horizon(fetch.cache));
    return 0;
}

static int fetch_checkpoint(struct transfer *transfer, struct error *error)
{
    const struct local_attempt *attempt = transfer->attempt;
    traffic_meter(&transfer->client, transfer->attempt, CARGO_CHECKPOINT);
    AUTO_JSON json_object *earlier = checkpoint_earlier_files(attempt);
    struct fetch fetch = {&transfer->client, attempt->agent->cache, .earlier = earlier};
    AUTO_MANIFEST struct manifest files = {0};
    if (load_manifest(transfer, transfer->first_checkpoint, &files, error) < 0 ||
        fill_folder(attempt, &fetch, &files, SCRATCH_CHECKPOINT, error) < 0)
        return -1;
    checkpoint_note_cached(attempt, &files);
    return 0;
}

static int create_scratch(struct local_attempt *attempt, struct error *error)
{
    char job[PATH_MAX];
    scratch_path(job, attempt->agent->config.scratch_dir, attempt->key, SCRATCH_JOB);
    if (folder_create(attempt->folder, 0755, error) < 0 ||
        folder_create(attempt->spool, 0700, error) < 0 || local_attempt_save(attempt, error) < 0 ||
        folder_create(job, 0700, error) < 0)
        return -1;
    if (chown(job, attempt->user.uid, attempt->user.gid) < 0)
        return fail_errno(error, "cannot hand %s to its user", job);
    return 0;
}

/* Only saves time, so it is tried once. */
static int fetch_foreseen(struct transfer *transfer, struct error *error)
{
    struct local_attempt *attempt = transfer->attempt;
    struct fetch fetch = {.client = &transfer->client, .cache = attempt->agent->cache};
    AUTO_MANIFEST struct manifest inputs = {0};
    traffic_meter(&transfer->client, attempt, CARGO_INPUTS);
    TEXT_PUT(transfer->fetched_ahead, "%s", transfer->foreseen);
    transfer->client.abandon = &attempt->halting;
    bool failed = create_scratch(attempt, error) < 0 ||
                  load_manifest(transfer, transfer->foreseen, &inputs, error) < 0 ||
                  fetch_ahead(&fetch, &inputs, &attempt->pinned, error) < 0;
    transfer->client.abandon = &attempt->fenced;
    return failed ? -1 : 0;
}

static int stage(struct transfer *transfer, struct error *error)
{
    struct local_attempt *attempt = transfer->attempt;
    transfer->client.abandon = &attempt->halting;
    AUTO_JSON json_object *report = local_attempt_message(attempt);
    bool failed = create_scratch(attempt, error) < 0 || fetch_inputs(transfer, report, error) < 0 ||
                  fetch_checkpoint(transfer, error) < 0;
    transfer->client.abandon = &attempt->fenced;
    if (failed && error->code != EAGAIN) {
        error_prefix(error, "cannot stage the job");
        HOLD(&attempt->agent->lock);
        local_attempt_interrupt(attempt, error->text, true);
    }
    if (failed)
        return -1;
    traffic_admit(attempt);
    transfer->staged =
        local_attempt_report(&transfer->client, attempt, "staged", report, error) == 0;
    return transfer->staged ? 0 : -1;
}

static int upload_checkpoint(struct transfer *transfer, struct error *error)
{
    traffic_meter(&transfer->client, transfer->attempt, CARGO_CHECKPOINT);
    return checkpoint_upload(transfer->attempt, &transfer->client, error);
}

static int report_stopped(struct transfer *transfer, struct error *error)
{
    transfer->stopped =
        local_attempt_report(&transfer->client, transfer->attempt, "stopped", NULL, error) == 0;
    return transfer->stopped ? 0 : -1;
}

static int digest_outputs(struct transfer *transfer, const struct tree *tree, struct error *error)
{
    const char *spool = transfer->attempt->spool;
    if (folder_create(spool, 0700, error) < 0 ||
        download_blob(&transfer->client, transfer->record, spool, error) < 0)
        return -1;
    AUTO_JSON json_object *record = blobs_load_json(spool, transfer->record, error);
    if (!record)
        return -1;
    *transfer->skipped = '\0';
    transfer->incomplete = false;
    AUTO_MANIFEST struct manifest outputs = {0};
    json_object *paths = json_child(record, "outputs");
    JSON_FOREACH (path, paths) {
        if (tree_survey(tree, json_object_get_string(path), NULL, &outputs, error) == 0)
            continue;
        transfer->incomplete = true;
        TEXT_APPEND(transfer->skipped, "%s%s", *transfer->skipped ? "; " : "", error->text);
    }
    return blobs_add_manifest(spool, &outputs, transfer->outputs, error);
}

static int deliver_outputs(struct transfer *transfer, struct error *error)
{
    const struct local_attempt *attempt = transfer->attempt;
    char root[PATH_MAX];
    char route[ROUTE_MAX];
    scratch_path(root, attempt->agent->config.scratch_dir, attempt->key, SCRATCH_WORK);
    local_attempt_route(route, attempt, "outputs");
    traffic_meter(&transfer->client, transfer->attempt, CARGO_OUTPUTS);
    struct tree tree = {&attempt->user, root, .skipped = transfer->skipped,
                        .skipped_size = sizeof transfer->skipped};
    if (!blobs_claim(attempt->spool, transfer->outputs) &&
        digest_outputs(transfer, &tree, error) < 0)
        return -1;
    AUTO_JSON json_object *offer = local_attempt_message(attempt);
    json_set_text(offer, "manifest", transfer->outputs);
    json_set_text(offer, "skipped", transfer->skipped);
    json_set_flag(offer, "incomplete", transfer->incomplete);
    transfer->delivered =
        transfer_offer(&transfer->client, route, offer, attempt->spool, &tree, NULL, error) == 0;
    if (!transfer->delivered && error->code != EAGAIN)
        *transfer->outputs = '\0'; /* a file has changed since it was digested */
    return transfer->delivered ? 0 : -1;
}

static task_t *due_task(const struct transfer *transfer)
{
    const struct local_attempt *attempt = transfer->attempt;
    if (local_attempt_is_told(attempt, ORDER_STAGE) && !attempt->halting && !transfer->staged)
        return stage;
    if (*attempt->foreseen && !attempt->halting &&
        !text_equal(attempt->foreseen, transfer->fetched_ahead))
        return fetch_foreseen;
    if (attempt->committed.number > attempt->uploaded)
        return upload_checkpoint;
    /* erosd must hear of an interruption before it could take the outputs for a result. */
    if (!attempt->quiet || !attempt->logs_flushed ||
        (*attempt->reason && !attempt->reason_reported))
        return NULL;
    if (local_attempt_is_told(attempt, ORDER_STOP) && !transfer->stopped)
        return report_stopped;
    return local_attempt_is_told(attempt, ORDER_COLLECT) && !transfer->delivered ? deliver_outputs
                                                                                 : NULL;
}

static task_t *await_task(struct transfer *transfer)
{
    struct local_attempt *attempt = transfer->attempt;
    HOLD(&attempt->agent->lock);
    task_t *task = NULL;
    while (!attempt->fenced && !(task = due_task(transfer)))
        pthread_cond_wait(&attempt->agent->changed, &attempt->agent->lock);
    TEXT_PUT(transfer->record, "%s", attempt->record);
    TEXT_PUT(transfer->inputs, "%s", attempt->inputs);
    TEXT_PUT(transfer->first_checkpoint, "%s", attempt->first_checkpoint);
    TEXT_PUT(transfer->foreseen, "%s", attempt->foreseen);
    return attempt->fenced ? NULL : task;
}

static bool may_come_back(const struct local_attempt *attempt)
{
    HOLD(&attempt->agent->lock);
    return !local_attempt_is_told(attempt, ORDER_COLLECT);
}

void *transfer_run(void *attempt)
{
    struct transfer transfer = {.attempt = attempt};
    transfer.client = agent_client(transfer.attempt->agent);
    transfer.client.abandon = &transfer.attempt->fenced;
    struct error last = {0};
    for (task_t *task; (task = await_task(&transfer));) {
        struct error error;
        if (task(&transfer, &error) == 0)
            continue;
        error_prefix(&error, "attempt %s", transfer.attempt->key);
        log_changed(&last, &error);
        clock_sleep(RETRY_SECONDS);
    }
    client_release(&transfer.client);
    if (may_come_back(attempt))
        checkpoint_keep(attempt);
    local_attempt_leave(attempt);
    return NULL;
}
