/* Makes an attempt's scratch, fills it with the inputs and the checkpoint, and clears it again. */
#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/vfs.h>

#include "agent/meter/traffic.h"
#include "agent/work/account.h"
#include "agent/work/earlier.h"
#include "agent/work/held.h"
#include "agent/work/saves.h"
#include "agent/work/site.h"
#include "agent/work/tasks.h"
#include "agent/work/view.h"
#include "agent/work/work_tree.h"
#include "lib/base/file.h"
#include "lib/base/log.h"
#include "lib/base/text.h"
#include "lib/config/inbox.h"
#include "lib/job/job_paths.h"
#include "lib/stage/blobs.h"
#include "lib/stage/checkpoint.h"
#include "lib/stage/download.h"
#include "lib/stage/environments.h"
#include "lib/stage/fetch.h"
#include "lib/stage/list_download.h"
#include "lib/stage/stored.h"

/* One of the user's folders in scratch. */
struct folder {
    char root[PATH_MAX];
    struct tree tree;
};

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

/* The record also names the outputs, which may have to be made safe with erosd out of reach. */
static json_object *load_record(struct work *work, struct error *error)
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
    if (!(inputs->record = load_record(work, error)))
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
static int open_folder(struct folder *folder, const struct local_attempt *attempt, const char *part,
                       const struct manifest *manifest, struct error *error)
{
    char scratch[PATH_MAX];
    if (!realpath(attempt->agent->config.scratch_dir, scratch))
        return fail_errno(error, "cannot use %s", attempt->agent->config.scratch_dir);
    scratch_path(folder->root, scratch, attempt->key, part);
    folder->tree =
        (struct tree){.user = &attempt->user, .root = folder->root, .follows_no_links = true};
    struct entry top = {.path = ".", .is_folder = true, .mode = 0700};
    bool is_first_try = faccessat(AT_FDCWD, folder->root, F_OK, AT_SYMLINK_NOFOLLOW) < 0;
    if (is_first_try && check_space(attempt->agent, manifest, error) < 0)
        return -1;
    return tree_make_room(&folder->tree, &top, error);
}

/* Root must not walk a tree that its user could swap for a link meanwhile. */
static int remove_as_user(const struct local_attempt *attempt, const char *part,
                          struct error *error)
{
    char path[PATH_MAX];
    local_attempt_path(path, attempt, part);
    ACT_AS(&attempt->user);
    return folder_remove(path, error);
}

static int create_scratch(struct local_attempt *attempt, struct error *error)
{
    char job[PATH_MAX];
    local_attempt_path(job, attempt, SCRATCH_JOB);
    /* The state is stored first, so that a later agent knows whose folder it is. */
    local_attempt_tell(attempt, LOCAL_EVENT_LOOK);
    if (mkdir(job, 0700) < 0 && errno != EEXIST)
        return fail_errno(error, "cannot create %s", job);
    if (chown(job, attempt->user.uid, attempt->user.gid) < 0)
        return fail_errno(error, "cannot hand %s to its user", job);
    /* For the next job of a user whom /etc/passwd does not list. */
    return inbox_create_own(attempt->agent->config.scratch_dir, attempt->user.uid, error);
}

/* Only saves time, so it is tried once. */
int task_fetch_ahead(struct work *work, struct error *error)
{
    struct local_attempt *attempt = work->attempt;
    struct fetch fetch = {.client = &work->erosd, .cache = attempt->agent->cache};
    AUTO(inputs_release) struct inputs inputs = {0};
    traffic_meter(&work->erosd, attempt, CARGO_INPUTS);
    if (load_inputs(work, json_text(work->details, "foreseen"), &inputs, error) == 0)
        fetch_ahead(&fetch, &inputs.rest, &attempt->is_pinned, error);
    local_attempt_tell(attempt, LOCAL_EVENT_FETCHED_AHEAD);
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

static void release_environments(struct local_attempt *attempt)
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
    release_environments(attempt);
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
    struct folder folder;
    if (open_folder(&folder, attempt, SCRATCH_WORK, copied, error) < 0 ||
        fetch_tree(fetch, copied, &folder.tree, error) < 0)
        return -1;
    return checkpoint_restore(&folder.tree, copied, error);
}

/* Also notes what erosd needs to send the next such job here. */
static int fetch_inputs(struct work *work, struct error *error)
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
    if ((*attempt->staged_inputs && remove_as_user(attempt, SCRATCH_WORK, error) < 0) ||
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

/* What is fetched of one part: its manifest or, once that is here, its share of the files. */
struct share {
    const json_object *part;
    const struct manifest *files; /* NULL for the manifest */
    const struct checkpoint_site *site;
};

static int fetch_share_from(struct work *work, const struct share *share, struct client *client,
                            struct error *error)
{
    struct agent *agent = work->attempt->agent;
    const char *manifest = json_text(share->part, "manifest");
    if (!share->files && !client)
        return blobs_check(agent->store, manifest, error);
    if (!share->files)
        return download_blob(client, manifest, agent->store, error);
    AUTO_JSON json_object *earlier = earlier_files(work->attempt);
    struct fetch fetch = {client, agent->cache, earlier, .store = agent->store};
    AUTO_MANIFEST struct manifest own = {0};
    AUTO_MANIFEST struct manifest placed = {0};
    if (site_split(&own, &placed, share->site, share->files, error) < 0 ||
        fetch_tree(&fetch, &own, &share->site->own, error) < 0)
        return -1;
    return placed.count > 0 ? fetch_tree(&fetch, &placed, &share->site->work, error) : 0;
}

static bool is_sources_fault(const struct error *error)
{
    return error->code == EAGAIN || error->code == ENODATA;
}

/* What this node's own store has is never fetched, whatever the source. */
static int fetch_share(struct work *work, const struct share *share, struct error *error)
{
    const json_object *sources = json_child(share->part, "sources");
    if (json_count(sources) == 0)
        return fetch_share_from(work, share, NULL, error);
    JSON_FOREACH (source, sources) {
        const char *address = json_object_get_string(source);
        AUTO(client_release) struct client peer = agent_peer_client(work->attempt->agent, address);
        peer.abandon = &work->slot->abandon;
        if (fetch_share_from(work, share, *address ? &peer : &work->erosd, error) == 0)
            return 0;
        if (!is_sources_fault(error) || work->slot->abandon)
            break;
    }
    return -1;
}

/* Moves from `wanted` to `share` the files that a part has, and gives it all the folders. */
static int take_share(struct manifest *share, const struct manifest *wanted, bool *is_taken,
                      const struct manifest *part, struct error *error)
{
    for (size_t i = 0; i < wanted->count; i++) {
        const struct entry *entry = &wanted->entries[i];
        bool has_it = !is_taken[i] && entry_is_file(entry) && manifest_holds(part, entry);
        is_taken[i] |= has_it;
        if ((has_it || entry->is_folder) && manifest_add(share, entry, error) < 0)
            return -1;
    }
    return 0;
}

static int fetch_files(struct work *work, const struct manifest *merged,
                       const struct checkpoint_site *site, struct error *error)
{
    const char *store = work->attempt->agent->store;
    bool *is_taken = calloc(merged->count + 1, sizeof *is_taken);
    if (!is_taken)
        return fail_memory(error);
    int status = 0;
    JSON_FOREACH (part, json_child(work->details, "start")) {
        AUTO_MANIFEST struct manifest listed = {0};
        AUTO_MANIFEST struct manifest files = {0};
        held_await_arrival(work->attempt->agent, json_text(part, "manifest"), &work->slot->abandon);
        if (blobs_load_manifest(store, json_text(part, "manifest"), &listed, error) < 0 ||
            take_share(&files, merged, is_taken, &listed, error) < 0 ||
            fetch_share(work, &(struct share){part, &files, site}, error) < 0) {
            status = -1;
            break;
        }
    }
    free(is_taken);
    return status;
}

static int merge_start(struct work *work, struct manifest *merged, struct error *error)
{
    AUTO_JSON json_object *digests = json_object_new_array();
    JSON_FOREACH (part, json_child(work->details, "start")) {
        if (fetch_share(work, &(struct share){.part = part}, error) < 0)
            return -1;
        json_append(digests, json_object_new_string(json_text(part, "manifest")));
    }
    return stored_parts_merge(merged, work->attempt->agent->store, digests, error);
}

static bool is_one_of_several(struct local_attempt *attempt)
{
    HOLD(&attempt->agent->lock);
    return attempt->state.assignment.member_count > 1;
}

/* A commit tells by it what this node has changed, so it has the inputs that lie in a place. */
static int keep_base(struct work *work, const struct checkpoint_site *site,
                     const struct manifest *merged, struct error *error)
{
    struct local_attempt *attempt = work->attempt;
    const char *store = attempt->agent->store;
    char digest[DIGEST_SIZE] = "";
    AUTO_MANIFEST struct manifest found = {0};
    bool has_inputs = is_one_of_several(attempt) && !site_is_covered(site, merged);
    const struct manifest *base = has_inputs ? &found : merged;
    if ((has_inputs && site_capture(site, NULL, store, &found, error) < 0) ||
        (base->count > 0 && blobs_add_manifest(store, base, digest, error) < 0))
        return -1;
    /* With EROS_RESUME the start is of attempt 0, and says nothing of this job's ways. */
    const json_object *start = json_at(json_child(work->details, "start"), 0);
    HOLD(&attempt->agent->lock);
    attempt->commits_itself = json_integer(start, "attempt") > 0 && !merged->note;
    TEXT_PUT(attempt->base, "%s", digest);
    return 0;
}

static int fetch_checkpoint(struct work *work, struct error *error)
{
    struct local_attempt *attempt = work->attempt;
    traffic_meter(&work->erosd, attempt, CARGO_CHECKPOINT);
    AUTO_MANIFEST struct manifest merged = {0};
    struct folder folder;
    AUTO_SITE struct attempt_site site = {0};
    HOLD(&attempt->committing);
    if (attempt_site_open(&site, attempt, error) < 0 ||
        attempt_site_follow_no_links(&site, attempt, error) < 0 ||
        merge_start(work, &merged, error) < 0)
        return -1;
    if (merged.count > 0 && attempt_site_has_places(&site))
        attempt->placed_staging = work->task.staging;
    if (attempt->begun_staging != work->task.staging &&
        (remove_as_user(attempt, SCRATCH_CHECKPOINT, error) < 0 ||
         site_clear(&site.site, &merged, error) < 0))
        return -1;
    attempt->begun_staging = work->task.staging;
    if (open_folder(&folder, attempt, SCRATCH_CHECKPOINT, &merged, error) < 0 ||
        fetch_files(work, &merged, &site.site, error) < 0)
        return -1;
    attempt->begun_staging = 0; /* from here on, its modes may keep a second try out */
    if (site_restore(&site.site, &merged, error) < 0)
        return -1;
    earlier_note(attempt, &merged);
    return keep_base(work, &site.site, &merged, error) < 0 ? -1 : saves_begin(attempt, error);
}

int task_stage(struct work *work, struct error *error)
{
    struct local_attempt *attempt = work->attempt;
    struct agent *agent = attempt->agent;
    if (json_integer(work->details, "staging") != work->task.staging)
        return fail_code(error, EAGAIN, "its order is changing");
    traffic_meter(&work->erosd, attempt, CARGO_INPUTS);
    AUTO_JSON json_object *record = NULL;
    if (create_scratch(attempt, error) == 0 && (record = load_record(work, error)) &&
        account_check(work, error) == 0 && fetch_inputs(work, error) == 0 &&
        fetch_checkpoint(work, error) == 0 && view_describe(attempt, record, error) == 0) {
        work_tree_note_staged(attempt, work->details);
        traffic_admit(attempt);
        struct local_event staged = {.kind = LOCAL_EVENT_STAGED, .staging = work->task.staging};
        if (local_attempt_post(attempt, &staged, error) == 0)
            return 0;
    }
    if (error->code == ENODATA)
        held_audit(agent);
    if (!is_sources_fault(error) && !work->slot->abandon) {
        error_prefix(error, "cannot stage the job");
        local_attempt_interrupt(attempt, error->text, true);
    }
    return -1;
}

int task_clear(struct work *work, struct error *error)
{
    struct local_attempt *attempt = work->attempt;
    char job[PATH_MAX];
    local_attempt_path(job, attempt, SCRATCH_JOB);
    HOLD(&attempt->committing);
    earlier_keep_last_commit(attempt);
    view_withdraw(attempt);
    release_environments(attempt);
    remove_as_user(attempt, SCRATCH_JOB, error);
    if (rmdir(job) < 0 && errno != ENOENT)
        log_line("cannot empty %s as its user; it stays", job);
    local_attempt_tell(attempt, LOCAL_EVENT_CLEARED);
    return 0;
}
