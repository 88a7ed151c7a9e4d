#include "agent/state/state_file.h"

#include <assert.h>
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>

#include "lib/base/clock.h"
#include "lib/base/fields.h"
#include "lib/base/file.h"
#include "lib/base/text.h"
#include "lib/stage/blobs.h"

#define STATE_FILE "state.json"
#define STATE_VERSION 2
#define STATE_BYTES_MAX (16 << 20)

static const struct field state_fields[] = {
    FIELD(struct local_state, boot_id),
    FIELD(struct local_state, phase),
    FIELD(struct local_state, staging),
    AMOUNT(struct local_state, started),
    FIELD(struct local_state, end),
    FIELD(struct local_state, reason),
    FIELD(struct local_state, is_launch_failure),
    FIELD(struct local_state, has_exited),
    FIELD(struct local_state, wait_status),
    AMOUNT(struct local_state, round),
    AMOUNT(struct local_state, whole_round),
    FIELD(struct local_state, sealed),
    FIELD(struct local_state, is_flushed),
    FIELD(struct local_state, keeps_log),
    FIELD(struct local_state, is_log_sent),
    AMOUNT(struct local_state, log_bytes),
    {0},
};

static const struct field copy_fields[] = {
    FIELD(struct copy, wish),
    FIELD(struct copy, is_own),
    FIELD(struct copy, is_at_peer),
    {0},
};

static json_object *state_to_json(const struct local_state *state)
{
    json_object *file = fields_to_json(state_fields, state);
    json_set_integer(file, "version", STATE_VERSION);
    json_set(file, "assignment", assignment_to_json(&state->assignment));
    json_set(file, "order", order_to_json(&state->order));
    json_object *sent = json_add_object(file, "log_sent");
    for (enum stream stream = 0; stream < STREAM_COUNT; stream++)
        json_set_integer(sent, stream_name(stream), state->log_sent[stream]);
    json_object *copies = json_add_array(file, "copies");
    for (int i = 0; i < state->copy_count; i++)
        json_set(json_append(copies, fields_to_json(copy_fields, &state->copies[i])), "part",
                 part_to_json(&state->copies[i].part));
    return file;
}

/* A file in a new folder outlasts a loss of power only if the folder's name does. */
static int create_folder(const struct local_attempt *attempt, struct error *error)
{
    char path[PATH_MAX];
    local_attempt_path(path, attempt, "");
    if (mkdir(path, 0755) < 0)
        return errno == EEXIST ? 0 : fail_errno(error, "cannot create %s", path);
    AUTO_CLOSE int parent =
        open(attempt->agent->config.scratch_dir, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    return fsync(parent) < 0 ? fail_errno(error, "cannot flush %s", path) : 0;
}

int state_file_save(struct local_attempt *attempt, const struct local_state *state,
                    struct error *error)
{
    assert(!thread_holds(&attempt->agent->lock));
    AUTO_JSON json_object *file = state_to_json(state);
    json_set(file, "details", local_attempt_details(attempt));
    {
        HOLD(&attempt->agent->lock);
        json_set_text(file, "peer_address", attempt->peer_address);
        json_set_text(file, "base", attempt->base);
        json_set_flag(file, "has_places", attempt->has_places);
        json_set_flag(file, "commits_itself", attempt->commits_itself);
    }
    char path[PATH_MAX];
    local_attempt_path(path, attempt, STATE_FILE);
    return create_folder(attempt, error) < 0 ? -1 : json_save(path, file, 0600, error);
}

static int read_state(struct local_attempt *attempt, const json_object *file, struct error *error)
{
    struct local_state *state = &attempt->state;
    fields_from_json(state_fields, state, file);
    state->assignment = assignment_from_json(json_child(file, "assignment"));
    state->order = order_from_json(json_child(file, "order"));
    for (enum stream stream = 0; stream < STREAM_COUNT; stream++)
        state->log_sent[stream] = json_amount(json_child(file, "log_sent"), stream_name(stream));
    JSON_FOREACH (item, json_child(file, "copies")) {
        if (state->copy_count == COPIES_MAX)
            break;
        struct copy *copy = &state->copies[state->copy_count++];
        fields_from_json(copy_fields, copy, item);
        if (part_from_json(&copy->part, json_child(item, "part"), error) < 0)
            return -1;
    }
    attempt->details = json_object_get(json_child(file, "details"));
    TEXT_PUT(attempt->peer_address, "%s", json_text(file, "peer_address"));
    TEXT_PUT(attempt->base, "%s", json_text(file, "base"));
    attempt->has_places = json_flag(file, "has_places");
    attempt->commits_itself = json_flag(file, "commits_itself");
    return 0;
}

/* Version 1 kept each attempt's blobs in a folder of its own. */
static void move_spool(const struct local_attempt *attempt)
{
    char spool[PATH_MAX];
    char blob[PATH_MAX];
    struct error unfit;
    local_attempt_path(spool, attempt, "spool");
    DIR *folder = opendir(spool);
    if (!folder)
        return;
    for (const struct dirent *entry; (entry = readdir(folder));)
        if (blobs_path(blob, attempt->agent->store, entry->d_name, &unfit) == 0)
            renameat(dirfd(folder), entry->d_name, AT_FDCWD, blob);
    closedir(folder);
    folder_remove(spool, &unfit);
}

/* Only the commit of a job of one node is whole. The record of a round has a name in "round". */
static void migrate_commit(struct local_attempt *attempt, const json_object *file, time_t saved_at)
{
    struct local_state *state = &attempt->state;
    const char *manifest = json_text(file, "checkpoint");
    if (!digest_is_valid(manifest) || *json_text(file, "round") ||
        !state->assignment.batch_step_pid)
        return;
    struct copy *copy = &state->copies[state->copy_count++];
    copy->is_own = true;
    copy->part = local_new_part(state, PART_CHECKPOINT, attempt->number, attempt->agent->node->name,
                                saved_at);
    copy->part.round = ROUND_OF_OLD_UNSENT;
    copy->part.siblings = 1;
    TEXT_PUT(copy->part.manifest, "%s", manifest);
}

/* Version 1 does not name its boot, but one that was saved within the uptime is of this one. */
static void migrate(struct local_attempt *attempt, const json_object *file, time_t saved_at)
{
    struct local_state *state = &attempt->state;
    struct assignment assignment = assignment_from_json(file);
    bool is_this_boot = difftime(time(NULL), saved_at) < clock_seconds();
    local_begin(state, &assignment, is_this_boot ? attempt->agent->boot_id : "");
    move_spool(attempt);
    migrate_commit(attempt, file, saved_at);
    state->phase = LOCAL_STAGED;
    state->staging = assignment.batch_step_pid != 0; /* lets it commit, if it is the only node */
    if (*json_text(file, "reason")) {
        state->phase = LOCAL_STOPPING;
        state->end = END_INTERRUPTED;
        TEXT_PUT(state->reason, "%s", json_text(file, "reason"));
    }
    attempt->is_unstored = true;
}

int state_file_load(struct local_attempt *attempt, struct error *error)
{
    char path[PATH_MAX];
    struct stat status;
    local_attempt_path(path, attempt, STATE_FILE);
    if (stat(path, &status) < 0)
        return fail_errno(error, "cannot read %s", path);
    AUTO_JSON json_object *file = json_load(path, STATE_BYTES_MAX, error);
    if (!file)
        return -1;
    int64_t version = json_integer(file, "version");
    if (version == STATE_VERSION)
        return read_state(attempt, file, error);
    if (version != 1)
        return fail(error, "%s has version %lld, which this release does not read", path,
                    (long long)version);
    migrate(attempt, file, status.st_mtime);
    return 0;
}

void state_file_remove(const struct local_attempt *attempt)
{
    char path[PATH_MAX];
    struct error ignored;
    local_attempt_path(path, attempt, SCRATCH_JOB);
    bool has_users_files = faccessat(AT_FDCWD, path, F_OK, AT_SYMLINK_NOFOLLOW) == 0;
    local_attempt_path(path, attempt, "");
    if (!has_users_files)
        folder_remove(path, &ignored);
}
