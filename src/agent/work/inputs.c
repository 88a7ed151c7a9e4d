#include "agent/work/inputs.h"

#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/vfs.h>

#include "agent/meter/traffic.h"
#include "agent/work/users_folder.h"
#include "lib/base/text.h"
#include "lib/job/job_paths.h"
#include "lib/stage/blobs.h"
#include "lib/stage/checkpoint.h"
#include "lib/stage/download.h"
#include "lib/stage/environments.h"
#include "lib/stage/list_download.h"

/* A job's inputs, sorted by how they reach it. */
struct inputs {
    json_object *record;
    struct manifest all;
    struct manifest environments;
    struct manifest rest;
};

static void inputs_release(struct inputs *inputs)
{
    json_object_put(inputs->record);
    manifest_release(&inputs->all);
    manifest_release(&inputs->environments);
    manifest_release(&inputs->rest);
}

json_object *inputs_load_record(struct work *work, struct error *error)
{
    const char *store = work->attempt->agent->store;
    const char *digest = json_text(work->details, "record");
    if (download_blob(&work->erosd, digest, store, error) < 0)
        return NULL;
    return blobs_load_json(store, digest, error);
}

static int load_inputs(struct work *work, const char *digest, struct inputs *inputs,
                       struct error *error)
{
    const struct agent *agent = work->attempt->agent;
    if (!(inputs->record = inputs_load_record(work, error)))
        return -1;
    char series[PATH_MAX + 32];
    TEXT_PUT(series, "inputs 1 of %u in %s", work->attempt->user.uid, job_root(inputs->record));
    if ((*digest &&
         download_list(&work->erosd, digest, agent->store, agent->cache, series, error) < 0) ||
        blobs_load_manifest(agent->store, digest, &inputs->all, error) < 0)
        return -1;
    /* A job may change its inputs, whatever their modes. */
    for (size_t i = 0; i < inputs->all.count; i++) {
        struct entry *entry = &inputs->all.entries[i];
        entry->mode |= entry->is_folder ? S_IRWXU : S_IRUSR | S_IWUSR;
    }
    return environments_split(&inputs->all, job_root(inputs->record),
                              json_child(inputs->record, "checkpoints"), &inputs->environments,
                              &inputs->rest, error);
}

/* Only saves time, so it is tried once. */
int task_fetch_ahead(struct work *work, struct error *error)
{
    struct local_attempt *attempt = work->attempt;
    struct fetch fetch = {.client = &work->erosd, .cache = attempt->agent->cache};
    AUTO(inputs_release) struct inputs inputs = {0};
    traffic_meter(&work->erosd, attempt, TRANSFER_INPUTS);
    if (load_inputs(work, json_text(work->details, "foreseen"), &inputs, error) == 0)
        fetch_ahead(&fetch, &inputs.rest, &attempt->is_pinned, error);
    local_attempt_post_kind(attempt, LOCAL_EVENT_FETCHED_AHEAD);
    return 0;
}

static bool can_bear_overlay(const char *scratch_dir)
{
    struct statfs disk;
    if (statfs(scratch_dir, &disk) < 0)
        return false;
    return disk.f_type == EXT4_SUPER_MAGIC || disk.f_type == XFS_SUPER_MAGIC ||
           disk.f_type == BTRFS_SUPER_MAGIC || disk.f_type == F2FS_SUPER_MAGIC ||
           disk.f_type == TMPFS_MAGIC;
}

void inputs_unpin(struct local_attempt *attempt)
{
    char pin[PATH_MAX];
    local_attempt_path(pin, attempt, SCRATCH_ENVIRONMENTS_PIN);
    cache_unpin(attempt->agent->cache, pin, false);
    *attempt->environments = '\0';
}

/* Returns 1 if they must be copied like the rest. */
static int provide_environments(struct local_attempt *attempt, struct fetch *fetch,
                                const struct inputs *inputs, struct error *error)
{
    char pin[PATH_MAX];
    char name[DIGEST_SIZE];
    inputs_unpin(attempt);
    if (inputs->environments.count == 0 || !can_bear_overlay(attempt->agent->config.scratch_dir))
        return 1;
    local_attempt_path(pin, attempt, SCRATCH_ENVIRONMENTS_PIN);
    int status =
        environments_provide(fetch, &inputs->environments, &attempt->user, pin, name, error);
    if (status == 0)
        TEXT_PUT(attempt->environments, "%s", name);
    return status;
}

static int fill_work(struct local_attempt *attempt, struct fetch *fetch,
                     const struct inputs *inputs, struct error *error)
{
    int must_copy = provide_environments(attempt, fetch, inputs, error);
    if (must_copy < 0)
        return -1;
    const struct manifest *copied = must_copy ? &inputs->all : &inputs->rest;
    struct users_folder folder;
    if (users_folder_open(&folder, attempt, SCRATCH_WORK, copied, error) < 0 ||
        fetch_tree(fetch, copied, &folder.tree, error) < 0)
        return -1;
    return checkpoint_restore(&folder.tree, copied, error);
}

int inputs_fetch(struct work *work, struct error *error)
{
    struct local_attempt *attempt = work->attempt;
    const char *digest = json_text(work->details, "inputs");
    bool are_spoilt = attempt->placed_staging && attempt->placed_staging != work->task.staging;
    if (text_equal(attempt->staged_inputs, digest) && !are_spoilt)
        return 0;
    struct fetch fetch = {.client = &work->erosd, .cache = attempt->agent->cache};
    AUTO_JSON json_object *news = json_object_new_object();
    json_set_integer(news, "began", time(NULL));
    AUTO(inputs_release) struct inputs inputs = {0};
    if ((*attempt->staged_inputs && users_folder_remove(attempt, SCRATCH_WORK, error) < 0) ||
        load_inputs(work, digest, &inputs, error) < 0 ||
        fill_work(attempt, &fetch, &inputs, error) < 0)
        return -1;
    TEXT_PUT(attempt->staged_inputs, "%s", digest);
    attempt->placed_staging = attempt->begun_staging = 0;
    json_set_integer(news, "kept_bytes", fetch.kept_bytes);
    json_set_integer(news, "horizon", cache_horizon(fetch.cache));
    HOLD(&attempt->agent->lock);
    json_object_put(attempt->cache_news);
    attempt->cache_news = json_copy(news);
    return 0;
}
