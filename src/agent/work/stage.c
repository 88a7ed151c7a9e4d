/* Makes an attempt's scratch, fills it with the inputs and the checkpoint, and clears it again. */
#include <errno.h>
#include <sys/stat.h>

#include "agent/meter/traffic.h"
#include "agent/work/account.h"
#include "agent/work/attempt_layout.h"
#include "agent/work/disk_watch.h"
#include "agent/work/earlier.h"
#include "agent/work/held.h"
#include "agent/work/inputs.h"
#include "agent/work/log.h"
#include "agent/work/looks.h"
#include "agent/work/tasks.h"
#include "agent/work/users_folder.h"
#include "agent/work/view.h"
#include "agent/work/work_tree.h"
#include "lib/base/log.h"
#include "lib/base/text.h"
#include "lib/config/inbox.h"
#include "lib/stage/blobs.h"
#include "lib/stage/checkpoint.h"
#include "lib/stage/download.h"
#include "lib/stage/fetch.h"
#include "lib/stage/stored.h"

static int create_scratch(struct local_attempt *attempt, struct error *error)
{
    char job[PATH_MAX];
    local_attempt_path(job, attempt, SCRATCH_JOB);
    /* The state is stored first, so that a later agent knows whose folder it is. */
    local_attempt_post_kind(attempt, LOCAL_EVENT_LOOK);
    if (mkdir(job, 0700) < 0 && errno != EEXIST)
        return fail_errno(error, "cannot create %s", job);
    if (chown(job, attempt->user.uid, attempt->user.gid) < 0)
        return fail_errno(error, "cannot hand %s to its user", job);
    /* For the next job of a user whom /etc/passwd does not list. */
    return inbox_create_own(attempt->agent->config.scratch_dir, attempt->user.uid, error);
}

/* What is fetched of one part: its manifest or, once that is here, its share of the files. */
struct share {
    const json_object *part;
    const struct manifest *files; /* NULL for the manifest */
    const struct checkpoint_layout *layout;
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
    if (layout_split(&own, &placed, share->layout, share->files, error) < 0 ||
        fetch_tree(&fetch, &own, &share->layout->own, error) < 0)
        return -1;
    return placed.count > 0 ? fetch_tree(&fetch, &placed, &share->layout->work, error) : 0;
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

static void tell_of_overruled(struct local_attempt *attempt, const struct manifest *merged,
                              const struct manifest *part, struct error *told)
{
    struct error message;
    const struct entry *lost = checkpoint_find_overruled(merged, part);
    if (!lost || *told->text || !local_attempt_is_on_batch_host(attempt))
        return;
    error_set(&message, 0,
              "several nodes saved different versions of %s in the checkpoint, and all get the "
              "first node's; give each node's files their own names",
              lost->path);
    tell_user(attempt, told, &message);
}

static int fetch_files(struct work *work, const struct manifest *merged,
                       const struct checkpoint_layout *layout, struct error *error)
{
    const char *store = work->attempt->agent->store;
    bool *is_taken = calloc(merged->count + 1, sizeof *is_taken);
    if (!is_taken)
        return fail_memory(error);
    int status = 0;
    struct error told = {0};
    JSON_FOREACH (part, json_child(work->details, "start")) {
        AUTO_MANIFEST struct manifest listed = {0};
        AUTO_MANIFEST struct manifest files = {0};
        held_await_arrival(work->attempt->agent, json_text(part, "manifest"), &work->slot->abandon);
        if (blobs_load_manifest(store, json_text(part, "manifest"), &listed, error) < 0 ||
            take_share(&files, merged, is_taken, &listed, error) < 0 ||
            fetch_share(work, &(struct share){part, &files, layout}, error) < 0) {
            status = -1;
            break;
        }
        tell_of_overruled(work->attempt, merged, &listed, &told);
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
static int keep_base(struct work *work, const struct checkpoint_layout *layout,
                     const struct manifest *merged, struct error *error)
{
    struct local_attempt *attempt = work->attempt;
    const char *store = attempt->agent->store;
    char digest[DIGEST_SIZE] = "";
    AUTO_MANIFEST struct manifest found = {0};
    bool has_inputs = is_one_of_several(attempt) && !layout_is_covered(layout, merged);
    const struct manifest *base = has_inputs ? &found : merged;
    if ((has_inputs && layout_capture(layout, NULL, store, &found, error) < 0) ||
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
    traffic_meter(&work->erosd, attempt, TRANSFER_CHECKPOINT);
    AUTO_MANIFEST struct manifest merged = {0};
    struct users_folder folder;
    AUTO_LAYOUT struct attempt_layout layout = {0};
    HOLD(&attempt->committing);
    if (attempt_layout_open(&layout, attempt, error) < 0 || merge_start(work, &merged, error) < 0)
        return -1;
    attempt_layout_follow_no_links(&layout, attempt);
    if (merged.count > 0 && attempt_layout_has_places(&layout))
        attempt->placed_staging = work->task.staging;
    if (attempt->begun_staging != work->task.staging &&
        (users_folder_remove(attempt, SCRATCH_CHECKPOINT, error) < 0 ||
         layout_clear(&layout.layout, &merged, error) < 0))
        return -1;
    attempt->begun_staging = work->task.staging;
    if (users_folder_open(&folder, attempt, SCRATCH_CHECKPOINT, &merged, error) < 0 ||
        fetch_files(work, &merged, &layout.layout, error) < 0)
        return -1;
    attempt->begun_staging = 0; /* from here on, its modes may keep a second try out */
    if (layout_restore(&layout.layout, &merged, error) < 0)
        return -1;
    earlier_note(attempt, &merged);
    return keep_base(work, &layout.layout, &merged, error) < 0 ? -1 : saves_begin(attempt, error);
}

int task_stage(struct work *work, struct error *error)
{
    struct local_attempt *attempt = work->attempt;
    struct agent *agent = attempt->agent;
    if (json_integer(work->details, "staging") != work->task.staging)
        return fail_code(error, EAGAIN, "its order is changing");
    traffic_meter(&work->erosd, attempt, TRANSFER_INPUTS);
    AUTO_JSON json_object *record = NULL;
    if (create_scratch(attempt, error) == 0 && (record = inputs_load_record(work, error)) &&
        account_check(attempt->user.uid, record, error) == 0 && inputs_fetch(work, error) == 0 &&
        fetch_checkpoint(work, error) == 0 && view_describe(attempt, record, error) == 0) {
        work_tree_note_staged(attempt, work->details);
        traffic_admit(attempt);
        struct local_event staged = {.kind = LOCAL_EVENT_STAGED, .staging = work->task.staging};
        if (local_attempt_post(attempt, &staged, error) == 0)
            return 0;
    }
    if (error->code == ENODATA)
        held_audit(agent);
    if (error->code == ENOSPC && disk_room_is_coming(attempt, false))
        return -1;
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
    inputs_unpin(attempt);
    users_folder_remove(attempt, SCRATCH_JOB, error);
    if (rmdir(job) < 0 && errno != ENOENT)
        log_line("cannot empty %s as its user; it stays", job);
    local_attempt_post_kind(attempt, LOCAL_EVENT_CLEARED);
    return 0;
}
