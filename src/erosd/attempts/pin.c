#include <fcntl.h>
#include <libgen.h>
#include <sys/stat.h>

#include "erosd/attempts/file_task.h"
#include "erosd/attempts/joblog.h"
#include "lib/base/text.h"
#include "lib/stage/blobs.h"
#include "lib/stage/tree.h"
#include "lib/stage/turn.h"

#define ANNOUNCE_BYTES (32 << 20)

static void announce_restart(const struct attempt_context *context)
{
    const struct attempt *attempt = context->attempt;
    char nodes[REASON_SIZE] = "";
    for (int i = 0; i < attempt->member_count; i++)
        TEXT_APPEND(nodes, "%s%s", i ? "," : "", attempt->members[i].name);
    joblog_note(context, "%s%sattempt %lld: %s on %s", attempt->cause, *attempt->cause ? "; " : "",
                (long long)attempt->number, attempt->variant, nodes);
}

/* A script that writes into a folder of the submit directory expects that folder to be there. */
static int mirror_folder(const struct tree *tree, const char *output, struct manifest *inputs,
                         struct error *error)
{
    char path[PATH_MAX];
    TEXT_PUT(path, "%s", output);
    for (char *folder = path; !text_equal(folder, "."); folder = dirname(folder)) {
        struct stat status;
        AUTO_CLOSE int fd = tree_open(tree, folder, O_RDONLY | O_DIRECTORY, 0, error);
        if (fd >= 0 && fstat(fd, &status) == 0)
            return manifest_add(inputs,
                                &(struct entry){.path = folder,
                                                .is_folder = true,
                                                .mode = status.st_mode & ACCESSPERMS},
                                error);
    }
    return 0;
}

static int survey_inputs(const struct attempt_context *context, const struct tree *tree,
                         struct manifest *inputs, struct error *error)
{
    json_object *paths = json_child(context->record, "inputs");
    JSON_FOREACH (path, paths)
        if (tree_survey(tree, json_object_get_string(path), context->controller->blobs, inputs,
                        error) < 0)
            return fail_in(error, "input");
    paths = json_child(context->record, "outputs");
    JSON_FOREACH (path, paths)
        if (mirror_folder(tree, json_object_get_string(path), inputs, error) < 0)
            return -1;
    manifest_sort(inputs);
    return 0;
}

/* Lets the nodes fill their caches while the files are still being copied. */
static void announce_inputs(const struct attempt_context *context, const char *digest)
{
    struct error ignored;
    HOLD(&context->controller->lock);
    struct attempt *attempt = attempt_find(context->controller, context->attempt->key, &ignored);
    TEXT_PUT(attempt->foreseen, "%s", digest);
    attempt_save(context->controller, attempt, &ignored);
}

static int64_t bytes_lacking(const char *store, const struct manifest *manifest)
{
    int64_t bytes = 0;
    for (size_t i = 0; i < manifest->count; i++) {
        const struct entry *entry = &manifest->entries[i];
        bytes += entry->is_folder || blobs_claim(store, entry->digest) ? 0 : entry->size;
    }
    return bytes;
}

int pin_inputs(struct attempt_context *context, struct error *error)
{
    struct attempt *attempt = context->attempt;
    bool is_retry = *attempt->undelivered;
    if (!is_retry && joblog_prepare(context, error) < 0)
        return -1;
    if (!is_retry && attempt->number > 1)
        announce_restart(context);
    if (*attempt->inputs)
        return 0;
    const char *store = context->controller->blobs;
    struct tree tree = {.user = &context->user, .root = json_text(context->record, "submit_dir")};
    char foreseen[DIGEST_SIZE];
    AUTO_MANIFEST struct manifest surveyed = {0};
    if (survey_inputs(context, &tree, &surveyed, error) < 0 ||
        blobs_add_manifest(store, &surveyed, foreseen, error) < 0)
        return -1;
    if (bytes_lacking(store, &surveyed) >= ANNOUNCE_BYTES)
        announce_inputs(context, foreseen);
    /* Of jobs that start together with the same inputs, only the first copies them. */
    AUTO_TURN struct turn turn;
    turn_take(&turn, foreseen);
    AUTO_MANIFEST struct manifest inputs = {0};
    if (tree_capture_surveyed(&tree, &surveyed, store, &inputs, error) < 0)
        return fail_in(error, "input");
    return blobs_add_manifest(store, &inputs, attempt->inputs, error);
}
