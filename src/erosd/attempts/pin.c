/* Pins a job's inputs: copies them to the store, where later edits do not reach them. */
#include <fcntl.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <time.h>

#include "erosd/attempts/disk_quota.h"
#include "erosd/attempts/file_task.h"
#include "erosd/attempts/joblog.h"
#include "erosd/attempts/post.h"
#include "erosd/attempts/record.h"
#include "lib/base/clock.h"
#include "lib/base/text.h"
#include "lib/job/job_paths.h"
#include "lib/stage/blobs.h"
#include "lib/stage/travel.h"
#include "lib/stage/turn.h"

#define ANNOUNCE_BYTES (32 << 20)
#define LOOK_SECONDS 0.25

struct reading {
    const struct attempt_context *context;
    double look_at;
};

/* A job that is requeued still needs its inputs. One that has ended, as by scancel, does not. */
static bool is_unwanted(void *argument)
{
    struct reading *reading = argument;
    struct controller *controller = reading->context->controller;
    struct error gone;
    if (clock_seconds() < reading->look_at)
        return false;
    reading->look_at = clock_seconds() + LOOK_SECONDS;
    HOLD(&controller->lock);
    const struct attempt *attempt = attempt_find(controller, reading->context->attempt->key, &gone);
    return !attempt || attempt->phase == PHASE_COLLECTING || attempt->phase == PHASE_PUBLISHING ||
           attempt->phase == PHASE_CLOSED;
}

static void note_time(const struct attempt_context *context)
{
    char path[PATH_MAX];
    struct error ignored;
    if (blobs_note_path(path, context->controller->blobs, context->attempt->record, NOTE_PINNED,
                        &ignored) < 0)
        return;
    unlink(path);
    mknod(path, S_IFREG | 0600, 0);
}

/* The note is lost with the store, and with a record that changes, as for a log named by %N. */
struct timespec pinned_at(const struct attempt_context *context)
{
    char path[PATH_MAX];
    struct stat status;
    struct error ignored;
    if (blobs_note_path(path, context->controller->blobs, context->attempt->record, NOTE_PINNED,
                        &ignored) == 0 &&
        stat(path, &status) == 0)
        return status.st_mtim;
    return (struct timespec){context->attempt->started + 1, 0};
}

static int survey_inputs(const struct attempt_context *context, const struct tree *tree,
                         struct manifest *inputs, struct error *error)
{
    AUTO_MANIFEST struct manifest listed = {0};
    if (inputs_list(&listed, context->record, &context->user, error) < 0)
        return -1;
    return tree_survey_listed(tree, &listed, context->controller->blobs, inputs, error);
}

/* Lets the nodes fill their caches while the files are still being copied. */
static int announce_inputs(const struct attempt_context *context, const struct manifest *surveyed,
                           struct error *error)
{
    char digest[DIGEST_SIZE];
    struct error ignored;
    if (blobs_add_manifest(context->controller->blobs, surveyed, digest, error) < 0)
        return -1;
    attempt_post_to(context->controller, context->attempt->key,
                    &(struct event){.kind = EVENT_FORESEEN, .digest = digest}, &ignored);
    return 0;
}

static int sort_out(const char *store, const struct manifest *surveyed, struct manifest *stored,
                    struct manifest *lacking, struct error *error)
{
    for (size_t i = 0; i < surveyed->count; i++) {
        const struct entry *entry = &surveyed->entries[i];
        bool is_stored = !entry_is_file(entry) || blobs_claim_input(store, entry->digest);
        if (manifest_add(is_stored ? stored : lacking, entry, error) < 0)
            return -1;
    }
    return 0;
}

/* Of jobs that start together and lack the same large file, only the first copies it. */
static int copy_lacking(const char *store, const struct tree *tree, const struct manifest *lacking,
                        struct manifest *inputs, struct error *error)
{
    const struct entry *largest = lacking->entries;
    for (size_t i = 0; i < lacking->count; i++)
        if (lacking->entries[i].size > largest->size)
            largest = &lacking->entries[i];
    AUTO_TURN struct turn turn;
    turn_take(&turn, largest->digest);
    AUTO_MANIFEST struct manifest copied = {0};
    if (tree_capture_surveyed(tree, lacking, store, &copied, error) < 0)
        return -1;
    for (size_t i = 0; i < copied.count; i++) {
        blobs_claim_input(store, copied.entries[i].digest);
        if (manifest_add(inputs, &copied.entries[i], error) < 0)
            return -1;
    }
    manifest_sort(inputs);
    return 0;
}

static int take_inputs(const struct attempt_context *context, struct manifest *inputs,
                       struct error *error)
{
    const char *store = context->controller->blobs;
    const struct attempt *attempt = context->attempt;
    struct reading reading = {.context = context};
    struct tree tree = {.user = &context->user,
                        .root = job_root(context->record),
                        .record = context->record,
                        .stop_check = &(struct stop_check){is_unwanted, &reading}};
    AUTO_MANIFEST struct manifest surveyed = {0};
    AUTO_MANIFEST struct manifest lacking = {0};
    if (survey_inputs(context, &tree, &surveyed, error) < 0 ||
        sort_out(store, &surveyed, inputs, &lacking, error) < 0 ||
        disk_quota_admit(context->controller, attempt->uid, attempt->key, &lacking, error) < 0 ||
        (manifest_bytes(&lacking) >= ANNOUNCE_BYTES &&
         announce_inputs(context, &surveyed, error) < 0))
        return -1;
    return lacking.count > 0 ? copy_lacking(store, &tree, &lacking, inputs, error) : 0;
}

/* No longer than the record can have meant, in case the clock has been set back. */
static void wait_for_submitter(const json_object *record)
{
    double left = (double)json_integer(record, "inputs_ready_at") - clock_time_of_day();
    if (left > 0)
        clock_sleep(MIN(left, SUBMITTER_SECONDS));
}

int pin_inputs(const struct attempt_context *context, char digest[DIGEST_SIZE], struct error *error)
{
    const struct attempt *attempt = context->attempt;
    bool is_first_try = attempt->number == 1 && !*attempt->inputs && !attempt->obstacle;
    if (is_first_try && joblog_prepare(context, error) < 0)
        return -1;
    if (*attempt->inputs && !attempt->has_lost_inputs) {
        text_put(digest, DIGEST_SIZE, "%s", attempt->inputs);
        return 0;
    }
    wait_for_submitter(context->record);
    note_time(context);
    AUTO_MANIFEST struct manifest inputs = {0};
    if (take_inputs(context, &inputs, error) < 0)
        return fail_in(error, "input");
    if (blobs_add_manifest(context->controller->blobs, &inputs, digest, error) < 0)
        return -1;
    char advice[2 * PATH_MAX];
    if (inputs_lack_python(advice, sizeof advice, &inputs, context->record, &context->user))
        joblog_note(context, "%s", advice);
    return 0;
}
