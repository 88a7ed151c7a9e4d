/*
 * Agents offer outputs and checkpoints as manifests. The reply lists what the store lacks; once it
 * lacks nothing, the offer takes effect, whole.
 */
#include <sys/wait.h>
#include <sysexits.h>

#include "erosd/attempts/file_task.h"
#include "erosd/attempts/handlers.h"
#include "erosd/attempts/joblog.h"
#include "erosd/attempts/progress.h"
#include "lib/base/path.h"
#include "lib/base/text.h"
#include "lib/stage/blobs.h"
#include "lib/stage/offer.h"
#include "lib/stage/upload.h"

enum offer_kind {
    OFFER_OUTPUTS,
    OFFER_CHECKPOINT,
};

static int note_offer(struct controller *controller, const struct request *request,
                      enum offer_kind kind, struct error *error)
{
    const char *digest = json_text(request->json, "manifest");
    if (!digest_is_valid(digest))
        return fail_code(error, EINVAL, "the offer names no manifest");
    struct member *member;
    HOLD(&controller->lock);
    struct attempt *attempt = reported_attempt(controller, request, &member, error);
    if (!attempt)
        return -1;
    char *offered = kind == OFFER_OUTPUTS ? member->offered_outputs : member->offered_checkpoint;
    if (text_equal(offered, digest))
        return 0;
    text_put(offered, DIGEST_SIZE, "%s", digest);
    return attempt_save_quietly(controller, attempt, error);
}

/* Returns how many blobs the reply asks for. */
static int take_offer(struct controller *controller, struct request *request, enum offer_kind kind,
                      struct manifest *manifest, struct error *error)
{
    const char *digest = json_text(request->json, "manifest");
    if (note_offer(controller, request, kind, error) < 0)
        return -1;
    return offer_list_missing(controller->blobs, digest, manifest, request->reply, error);
}

static bool is_declared(const json_object *record, const char *path)
{
    json_object *outputs = json_child(record, "outputs");
    JSON_FOREACH (output, outputs)
        if (path_is_within(path, json_object_get_string(output)))
            return true;
    return false;
}

/* Otherwise the user would see only a job that never ends. */
static void tell_of_full_store(const struct attempt_context *attempt_context,
                               const struct request *request, const struct manifest *outputs)
{
    struct controller *controller = attempt_context->controller;
    struct error full;
    const struct entry *stuck = NULL;
    json_object *missing = json_child(request->reply, "missing");
    for (size_t i = 0; !stuck && outputs->count > 0 && i < json_count(missing); i++) {
        const struct entry *entry = &outputs->entries[json_object_get_int(json_at(missing, i))];
        int64_t rest = entry->size - upload_progress(controller->blobs, entry->digest);
        stuck = blobs_check_room(controller->blobs, rest, &full) < 0 ? entry : NULL;
    }
    struct error over;
    if (!stuck || *attempt_context->attempt->undelivered)
        return;
    joblog_note(attempt_context, "output %s: %s; it waits on its node", stuck->path, full.text);
    HOLD(&controller->lock);
    struct attempt *attempt = attempt_find(controller, request->arguments[0], &over);
    if (attempt)
        TEXT_PUT(attempt->undelivered, "%s", full.text);
}

int handle_outputs(void *context, struct request *request, struct error *error)
{
    struct controller *controller = context;
    AUTO_MANIFEST struct manifest outputs = {0};
    int missing = take_offer(controller, request, OFFER_OUTPUTS, &outputs, error);
    AUTO(attempt_context_release) struct attempt_context attempt_context = {0};
    if (missing < 0 ||
        attempt_context_open(&attempt_context, controller, request->arguments[0], error) < 0)
        return -1;
    for (size_t i = 0; i < outputs.count; i++)
        if (!is_declared(attempt_context.record, outputs.entries[i].path))
            return fail_code(error, EINVAL, "%s is not a declared output", outputs.entries[i].path);
    if (missing > 0) {
        tell_of_full_store(&attempt_context, request, &outputs);
        return 0;
    }

    struct member *member;
    HOLD(&controller->lock);
    struct attempt *attempt = reported_attempt(controller, request, &member, error);
    if (!attempt)
        return -1;
    /* Files may not have reached the disk before a reboot: such an attempt is about to be redone.
     */
    const struct node *node = node_find(controller, member->name);
    bool doubtful = node && !text_equal(node->boot_id, member->boot_id) && !attempt->released &&
                    !*attempt->reason;
    if (attempt->phase < PHASE_COLLECTING || doubtful)
        return fail_code(error, EAGAIN, "outputs are not wanted yet");
    if (!member->delivered) {
        TEXT_PUT(member->outputs, "%s", json_text(request->json, "manifest"));
        TEXT_PUT(member->skipped, "%s", json_text(request->json, "skipped"));
        member->delivered = true;
    }
    /* A job that depends on this one must not take part of the result for all of it. */
    if (json_flag(request->json, "incomplete") && text_equal(attempt->outcome, OUTCOME_COMPLETED)) {
        TEXT_PUT(attempt->outcome, OUTCOME_FAILED);
        attempt->wait_status = W_EXITCODE(EX_IOERR, 0);
    }
    return attempt_save(controller, attempt, error);
}

/* A commit by one node counts at once; a round counts when every node has sent its part. */
static bool place_checkpoint(struct attempt *attempt, struct member *member, const char *digest,
                             const char *round)
{
    if (!*round) {
        TEXT_PUT(member->checkpoint, "%s", digest);
        return true;
    }
    TEXT_PUT(member->round, "%s", round);
    TEXT_PUT(member->round_checkpoint, "%s", digest);
    for (int i = 0; i < attempt->member_count; i++)
        if (!text_equal(attempt->members[i].round, member->round))
            return false;
    for (int i = 0; i < attempt->member_count; i++)
        TEXT_PUT(attempt->members[i].checkpoint, "%s", attempt->members[i].round_checkpoint);
    return true;
}

static int merge_checkpoints(const char *store, const struct attempt *attempt,
                             char digest[DIGEST_SIZE], struct error *error)
{
    AUTO_MANIFEST struct manifest base = {0};
    AUTO_MANIFEST struct manifest merged = {0};
    struct manifest parts[NODES_MAX] = {0};
    size_t count = 0;
    int status = blobs_load_manifest(store, attempt->first_checkpoint, &base, error);
    for (int i = 0; status == 0 && i < attempt->member_count; i++)
        if (*attempt->members[i].checkpoint)
            status =
                blobs_load_manifest(store, attempt->members[i].checkpoint, &parts[count++], error);
    if (status == 0)
        status = manifest_merge(&merged, &base, parts, count, error);
    while (count > 0)
        manifest_release(&parts[--count]);
    return status < 0 ? -1 : blobs_add_manifest(store, &merged, digest, error);
}

/* Names the files of the last checkpoint, whose pieces need not be sent again. */
static int name_earlier_files(struct controller *controller, struct request *request,
                              struct error *error)
{
    char digest[DIGEST_SIZE];
    {
        struct member *member;
        HOLD(&controller->lock);
        const struct attempt *attempt = reported_attempt(controller, request, &member, error);
        if (!attempt)
            return -1;
        TEXT_PUT(digest, "%s", attempt->checkpoint);
    }
    return offer_name_earlier(controller->blobs, digest, request->reply, error);
}

int handle_checkpoint(void *context, struct request *request, struct error *error)
{
    static pthread_mutex_t merging = PTHREAD_MUTEX_INITIALIZER;
    struct controller *controller = context;
    AUTO_MANIFEST struct manifest part = {0};
    int missing = take_offer(controller, request, OFFER_CHECKPOINT, &part, error);
    if (missing != 0)
        return missing < 0 ? -1 : name_earlier_files(controller, request, error);

    /* A merge reads manifests, too slow for the controller's lock, but must see the one before. */
    HOLD(&merging);
    AUTO_FREE struct attempt *copy = NULL;
    struct member *member;
    {
        HOLD(&controller->lock);
        struct attempt *attempt = reported_attempt(controller, request, &member, error);
        if (!attempt)
            return -1;
        if (!place_checkpoint(attempt, member, json_text(request->json, "manifest"),
                              json_text(request->json, "round")))
            return attempt_save_quietly(controller, attempt, error);
        if (!(copy = attempt_copy(attempt)))
            return fail_memory(error);
    }
    char merged[DIGEST_SIZE];
    if (merge_checkpoints(controller->blobs, copy, merged, error) < 0)
        return -1;
    HOLD(&controller->lock);
    struct attempt *attempt = reported_attempt(controller, request, &member, error);
    if (!attempt)
        return -1;
    TEXT_PUT(attempt->checkpoint, "%s", merged);
    TEXT_PUT(attempt->checkpoint_variant, "%s", attempt->variant);
    attempt->checkpoint_time = time(NULL);
    return attempt_save_quietly(controller, attempt, error);
}
