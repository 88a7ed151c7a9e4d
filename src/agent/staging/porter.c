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

struct porter {
    struct guest *guest;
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

typedef int task_t(struct porter *porter, struct error *error);

static int load_manifest(struct porter *porter, const char *digest, struct manifest *manifest,
                         struct error *error)
{
    const char *spool = porter->guest->spool;
    return *digest && download_blob(&porter->client, digest, spool, error) < 0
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
static int fill_folder(const struct guest *guest, struct fetch *fetch,
                       const struct manifest *manifest, const char *part, struct error *error)
{
    char scratch[PATH_MAX];
    char root[PATH_MAX];
    if (!realpath(guest->agent->config.scratch_dir, scratch))
        return fail_errno(error, "cannot use %s", guest->agent->config.scratch_dir);
    scratch_path(root, scratch, guest->key, part);
    struct tree tree = {.user = &guest->user, .root = root, .follows_no_links = true};
    struct entry top = {.path = ".", .is_folder = true, .mode = 0700};
    bool is_first_try = faccessat(AT_FDCWD, root, F_OK, AT_SYMLINK_NOFOLLOW) < 0;
    if ((is_first_try && check_space(guest->agent, manifest, error) < 0) ||
        tree_make_room(&tree, &top, error) < 0)
        return -1;
    return fetch_tree(fetch, manifest, &tree, error);
}

/* Tells erosd, in `report`, what it needs to send the next such job here. */
static int fetch_inputs(struct porter *porter, json_object *report, struct error *error)
{
    struct fetch fetch = {.client = &porter->client, .cache = porter->guest->agent->cache};
    traffic_meter(&porter->client, porter->guest, CARGO_INPUTS);
    json_object *cache = json_add_object(report, "cache");
    json_set_integer(cache, "began", time(NULL));
    AUTO_MANIFEST struct manifest inputs = {0};
    if (load_manifest(porter, porter->inputs, &inputs, error) < 0 ||
        fill_folder(porter->guest, &fetch, &inputs, SCRATCH_WORK, error) < 0)
        return -1;
    json_set_integer(cache, "kept_bytes", fetch.kept_bytes);
    json_set_integer(cache, "horizon", cache_horizon(fetch.cache));
    return 0;
}

static int fetch_checkpoint(struct porter *porter, struct error *error)
{
    const struct guest *guest = porter->guest;
    traffic_meter(&porter->client, porter->guest, CARGO_CHECKPOINT);
    AUTO_JSON json_object *earlier = checkpoint_earlier_files(guest);
    struct fetch fetch = {&porter->client, guest->agent->cache, .earlier = earlier};
    AUTO_MANIFEST struct manifest files = {0};
    if (load_manifest(porter, porter->first_checkpoint, &files, error) < 0 ||
        fill_folder(guest, &fetch, &files, SCRATCH_CHECKPOINT, error) < 0)
        return -1;
    checkpoint_note_cached(guest, &files);
    return 0;
}

static int create_scratch(struct guest *guest, struct error *error)
{
    char job[PATH_MAX];
    scratch_path(job, guest->agent->config.scratch_dir, guest->key, SCRATCH_JOB);
    if (folder_create(guest->folder, 0755, error) < 0 ||
        folder_create(guest->spool, 0700, error) < 0 || guest_save(guest, error) < 0 ||
        folder_create(job, 0700, error) < 0)
        return -1;
    if (chown(job, guest->user.uid, guest->user.gid) < 0)
        return fail_errno(error, "cannot hand %s to its user", job);
    return 0;
}

/* Only saves time, so it is tried once. */
static int fetch_foreseen(struct porter *porter, struct error *error)
{
    struct guest *guest = porter->guest;
    struct fetch fetch = {.client = &porter->client, .cache = guest->agent->cache};
    AUTO_MANIFEST struct manifest inputs = {0};
    traffic_meter(&porter->client, guest, CARGO_INPUTS);
    TEXT_PUT(porter->fetched_ahead, "%s", porter->foreseen);
    porter->client.abandon = &guest->halting;
    bool failed = create_scratch(guest, error) < 0 ||
                  load_manifest(porter, porter->foreseen, &inputs, error) < 0 ||
                  fetch_ahead(&fetch, &inputs, &guest->pinned, error) < 0;
    porter->client.abandon = &guest->fenced;
    return failed ? -1 : 0;
}

static int stage(struct porter *porter, struct error *error)
{
    struct guest *guest = porter->guest;
    porter->client.abandon = &guest->halting;
    AUTO_JSON json_object *report = guest_message(guest);
    bool failed = create_scratch(guest, error) < 0 || fetch_inputs(porter, report, error) < 0 ||
                  fetch_checkpoint(porter, error) < 0;
    porter->client.abandon = &guest->fenced;
    if (failed && error->code != EAGAIN) {
        error_prefix(error, "cannot stage the job");
        HOLD(&guest->agent->lock);
        guest_interrupt(guest, error->text, true);
    }
    if (failed)
        return -1;
    traffic_admit(guest);
    porter->staged = guest_report(&porter->client, guest, "staged", report, error) == 0;
    return porter->staged ? 0 : -1;
}

static int upload_checkpoint(struct porter *porter, struct error *error)
{
    traffic_meter(&porter->client, porter->guest, CARGO_CHECKPOINT);
    return checkpoint_upload(porter->guest, &porter->client, error);
}

static int report_stopped(struct porter *porter, struct error *error)
{
    porter->stopped = guest_report(&porter->client, porter->guest, "stopped", NULL, error) == 0;
    return porter->stopped ? 0 : -1;
}

static int digest_outputs(struct porter *porter, const struct tree *tree, struct error *error)
{
    const char *spool = porter->guest->spool;
    if (folder_create(spool, 0700, error) < 0 ||
        download_blob(&porter->client, porter->record, spool, error) < 0)
        return -1;
    AUTO_JSON json_object *record = blobs_load_json(spool, porter->record, error);
    if (!record)
        return -1;
    *porter->skipped = '\0';
    porter->incomplete = false;
    AUTO_MANIFEST struct manifest outputs = {0};
    json_object *paths = json_child(record, "outputs");
    JSON_FOREACH (path, paths) {
        if (tree_survey(tree, json_object_get_string(path), NULL, &outputs, error) == 0)
            continue;
        porter->incomplete = true;
        TEXT_APPEND(porter->skipped, "%s%s", *porter->skipped ? "; " : "", error->text);
    }
    return blobs_add_manifest(spool, &outputs, porter->outputs, error);
}

static int deliver_outputs(struct porter *porter, struct error *error)
{
    const struct guest *guest = porter->guest;
    char root[PATH_MAX];
    char route[ROUTE_MAX];
    scratch_path(root, guest->agent->config.scratch_dir, guest->key, SCRATCH_WORK);
    guest_route(route, guest, "outputs");
    traffic_meter(&porter->client, porter->guest, CARGO_OUTPUTS);
    struct tree tree = {&guest->user, root, .skipped = porter->skipped,
                        .skipped_size = sizeof porter->skipped};
    if (!blobs_claim(guest->spool, porter->outputs) && digest_outputs(porter, &tree, error) < 0)
        return -1;
    AUTO_JSON json_object *offer = guest_message(guest);
    json_set_text(offer, "manifest", porter->outputs);
    json_set_text(offer, "skipped", porter->skipped);
    json_set_flag(offer, "incomplete", porter->incomplete);
    porter->delivered =
        transfer_offer(&porter->client, route, offer, guest->spool, &tree, error) == 0;
    if (!porter->delivered && error->code != EAGAIN)
        *porter->outputs = '\0'; /* a file has changed since it was digested */
    return porter->delivered ? 0 : -1;
}

static task_t *due_task(const struct porter *porter)
{
    const struct guest *guest = porter->guest;
    if (guest_is_told(guest, ORDER_STAGE) && !guest->halting && !porter->staged)
        return stage;
    if (*guest->foreseen && !guest->halting && !text_equal(guest->foreseen, porter->fetched_ahead))
        return fetch_foreseen;
    if (guest->committed.number > guest->uploaded)
        return upload_checkpoint;
    /* erosd must hear of an interruption before it could take the outputs for a result. */
    if (!guest->quiet || !guest->logs_flushed || (*guest->reason && !guest->reason_reported))
        return NULL;
    if (guest_is_told(guest, ORDER_STOP) && !porter->stopped)
        return report_stopped;
    return guest_is_told(guest, ORDER_COLLECT) && !porter->delivered ? deliver_outputs : NULL;
}

static task_t *await_task(struct porter *porter)
{
    struct guest *guest = porter->guest;
    HOLD(&guest->agent->lock);
    task_t *task = NULL;
    while (!guest->fenced && !(task = due_task(porter)))
        pthread_cond_wait(&guest->agent->changed, &guest->agent->lock);
    TEXT_PUT(porter->record, "%s", guest->record);
    TEXT_PUT(porter->inputs, "%s", guest->inputs);
    TEXT_PUT(porter->first_checkpoint, "%s", guest->first_checkpoint);
    TEXT_PUT(porter->foreseen, "%s", guest->foreseen);
    return guest->fenced ? NULL : task;
}

static bool may_come_back(const struct guest *guest)
{
    HOLD(&guest->agent->lock);
    return !guest_is_told(guest, ORDER_COLLECT);
}

void *porter_run(void *guest)
{
    struct porter porter = {.guest = guest};
    porter.client = agent_client(porter.guest->agent);
    porter.client.abandon = &porter.guest->fenced;
    struct error last = {0};
    for (task_t *task; (task = await_task(&porter));) {
        struct error error;
        if (task(&porter, &error) == 0)
            continue;
        error_prefix(&error, "attempt %s", porter.guest->key);
        log_changed(&last, &error);
        clock_sleep(RETRY_SECONDS);
    }
    client_release(&porter.client);
    if (may_come_back(guest))
        checkpoint_keep(guest);
    guest_leave(guest);
    return NULL;
}
