#include <fcntl.h>
#include <libgen.h>
#include <sys/stat.h>

#include "erosd/attempts/file_task.h"
#include "erosd/attempts/joblog.h"
#include "erosd/attempts/post.h"
#include "lib/base/path.h"
#include "lib/base/text.h"
#include "lib/job/job_paths.h"
#include "lib/stage/blobs.h"
#include "lib/stage/tree.h"
#include "lib/stage/turn.h"

#define ANNOUNCE_BYTES (32 << 20)

/* A script expects the folders that it writes into to be there. Adds the deepest that exists. */
static int mirror_folder(const struct tree *tree, const char *below_root, struct manifest *inputs,
                         struct error *error)
{
    char path[PATH_MAX];
    if (!below_root || !path_normalise(path, below_root))
        return 0;
    for (char *folder = path; !text_equal(folder, "."); folder = dirname(folder)) {
        struct stat status;
        AUTO_CLOSE int fd = tree_open(tree, folder, O_PATH | O_DIRECTORY, 0, error);
        if (fd >= 0 && fstat(fd, &status) == 0)
            return manifest_add(inputs,
                                &(struct entry){.path = folder,
                                                .is_folder = true,
                                                .mode = status.st_mode & ACCESSPERMS},
                                error);
    }
    return 0;
}

static int mirror_folders(const json_object *record, const struct tree *tree,
                          struct manifest *inputs, struct error *error)
{
    static const char *const lists[] = {"outputs", "checkpoints", "live"};
    const char *submit_dir = json_text(record, "submit_dir");
    if (mirror_folder(tree, path_below(submit_dir, tree->root), inputs, error) < 0)
        return -1;
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        JSON_FOREACH (path, json_child(record, lists[i]))
            if (mirror_folder(tree, json_object_get_string(path), inputs, error) < 0)
                return -1;
    /* srun's own files are usually put beside the log. */
    for (enum stream stream = 0; stream < STREAM_COUNT; stream++) {
        const char *log = json_text(record, stream_name(stream));
        if ((path_below(log, submit_dir) || path_below(log, json_text(record, "project"))) &&
            mirror_folder(tree, path_below(log, tree->root), inputs, error) < 0)
            return -1;
    }
    return 0;
}

static int survey_inputs(const struct attempt_context *context, const struct tree *tree,
                         struct manifest *inputs, struct error *error)
{
    JSON_FOREACH (path, json_child(context->record, "inputs"))
        if (tree_survey(tree, json_object_get_string(path), context->controller->blobs, inputs,
                        error) < 0)
            return fail_in(error, "input");
    if (mirror_folders(context->record, tree, inputs, error) < 0)
        return -1;
    manifest_sort(inputs);
    return 0;
}

/* Lets the nodes fill their caches while the files are still being copied. */
static void announce_inputs(const struct attempt_context *context, const char *digest)
{
    struct error ignored;
    attempt_post_to(context->controller, context->attempt->key,
                    &(struct event){.kind = EVENT_FORESEEN, .digest = digest}, &ignored);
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
    const char *store = context->controller->blobs;
    struct tree tree = {.user = &context->user, .root = job_root(context->record)};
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
    return blobs_add_manifest(store, &inputs, digest, error);
}
