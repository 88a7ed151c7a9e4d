#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

#include "erosd/attempts/file_task.h"
#include "erosd/attempts/joblog.h"
#include "erosd/attempts/view.h"
#include "lib/base/path.h"
#include "lib/base/text.h"
#include "lib/job/job_paths.h"
#include "lib/stage/blobs.h"
#include "lib/stage/tree.h"

#define RESULT_RECORD_VERSION 1

struct results {
    struct manifest inputs;
    struct manifest seen; /* what the nodes before this one delivered */
    struct tree tree;
    bool may_have_rivals;
    bool lacks_some; /* a node has left a file out, such as a dangling link */
    struct batch batch;
};

static void results_release(struct results *results)
{
    manifest_release(&results->inputs);
    manifest_release(&results->seen);
    batch_discard(&results->batch);
}

enum rival {
    RIVAL_NONE,
    RIVAL_SAME,
    RIVAL_DIFFERENT,
};

static enum rival find_rival(const struct attempt_context *context, const struct results *results,
                             const struct entry *entry)
{
    if (!results->may_have_rivals || entry->is_folder)
        return RIVAL_NONE;
    struct error absent;
    struct stat status;
    AUTO_CLOSE int fd = tree_open(&results->tree, entry->path, O_RDONLY, 0, &absent);
    if (fd < 0 || fstat(fd, &status) < 0 || !S_ISREG(status.st_mode) ||
        status.st_ctime <= context->attempt->started)
        return RIVAL_NONE;
    char digest[DIGEST_SIZE];
    return status.st_size == entry->size && digest_file(digest, fd, entry->size, NO_COPY) >= 0 &&
                   text_equal(digest, entry->digest)
               ? RIVAL_SAME
               : RIVAL_DIFFERENT;
}

static int publish_entry(const struct attempt_context *context, struct results *results,
                         const char *node, const struct entry *entry, struct error *error)
{
    /* An input that lies among the outputs must not overwrite what the user has made of it. */
    if (manifest_holds(&results->inputs, entry) || manifest_holds(&results->seen, entry))
        return 0;
    char shown[PATH_MAX];
    char renamed[PATH_MAX];
    struct entry placed = *entry;
    if (manifest_find(&results->seen, entry->path)) {
        TEXT_PUT(renamed, "%s.%s", entry->path, node);
        placed.path = renamed;
        job_path_shown(shown, context->record, entry->path);
        joblog_note(context, "several nodes wrote %s; the copy from %s is %s.%s", shown, node,
                    shown, node);
    }
    char late[PATH_MAX];
    enum rival rival = find_rival(context, results, &placed);
    if (rival == RIVAL_DIFFERENT) {
        TEXT_PUT(late, "%s.job-%lld", placed.path, (long long)context->attempt->job_id);
        job_path_shown(shown, context->record, placed.path);
        joblog_note(context, "%s has changed since this attempt began; the job's copy is %s%s",
                    shown, shown, late + strlen(placed.path));
        placed.path = late;
    }
    if (rival == RIVAL_SAME)
        return 0;
    return tree_publish(&results->tree, &placed, context->controller->blobs, &results->batch,
                        error);
}

static int publish_outputs(const struct attempt_context *context, struct results *results,
                           const struct listing *listing, struct error *error)
{
    const char *node = listing->part.node;
    bool is_due = listing->publication == BEING_PUBLISHED;
    AUTO_MANIFEST struct manifest outputs = {0};
    if (blobs_load_manifest(context->controller->blobs, listing->part.manifest, &outputs, error) <
        0)
        return is_due ? -1 : 0;
    int status = 0;
    for (size_t i = 0; status == 0 && i < outputs.count && is_due; i++)
        status = publish_entry(context, results, node, &outputs.entries[i], error);
    /* Those before a file that fails are delivered all the same. */
    if (batch_commit(&results->batch, error) < 0 || status < 0)
        return -1;
    results->lacks_some |= outputs.note != NULL;
    if (outputs.note && is_due)
        joblog_note(context, "left on %s: %s", node, outputs.note);
    struct manifest parts[] = {results->seen, outputs};
    struct manifest seen = {0};
    status = manifest_merge(&seen, &results->inputs, parts, COUNT_OF(parts), error);
    manifest_release(&results->seen);
    results->seen = seen;
    return status;
}

/* A folder that is there only because the submit directory has it, and is still empty, is none. */
static bool has_written(const struct results *results, const char *path)
{
    const struct entry *input = manifest_find(&results->inputs, path);
    if (!input)
        return manifest_find(&results->seen, path);
    for (size_t i = 0; input->is_folder && i < results->seen.count; i++)
        if (!text_equal(results->seen.entries[i].path, path) &&
            path_is_within(results->seen.entries[i].path, path))
            return true;
    return !input->is_folder;
}

/* True if there are any. A job that has failed is not expected to have written them. */
static bool find_missing_outputs(const struct attempt_context *context,
                                 const struct results *results)
{
    bool is_any_missing = false;
    JSON_FOREACH (item, json_child(context->record, "outputs")) {
        char shown[PATH_MAX];
        const char *path = json_object_get_string(item);
        if (has_written(results, path))
            continue;
        is_any_missing = true;
        if (context->attempt->outcome == OUTCOME_COMPLETED)
            joblog_note(context, "the job wrote no output '%s'",
                        job_path_shown(shown, context->record, path));
    }
    return is_any_missing;
}

static json_object *describe_job(const struct attempt_context *context,
                                 const struct manifest *inputs, struct error *error)
{
    const struct attempt *attempt = context->attempt;
    AUTO_JSON json_object *rows =
        store_attempts_of(context->controller->store, attempt->job_id, error);
    if (!rows)
        return NULL;
    json_object *attempts = attempt_history(rows, attempt->token);
    json_object *record = json_object_new_object();
    json_set_integer(record, "version", RESULT_RECORD_VERSION);
    json_set_integer(record, "job_id", attempt->job_id);
    json_set(record, "attempts", attempts);
    json_object *digests = json_add_object(record, "input_sha256");
    char shown[PATH_MAX];
    for (size_t i = 0; i < inputs->count; i++)
        if (entry_is_file(&inputs->entries[i]))
            json_set_text(digests, job_path_shown(shown, context->record, inputs->entries[i].path),
                          inputs->entries[i].digest);
    return record;
}

static int publish_record(const struct attempt_context *context, const struct results *results,
                          struct error *error)
{
    char path[PATH_MAX];
    TEXT_PUT(path, "%s/eros-%lld.json", json_text(context->record, "submit_dir"),
             (long long)context->attempt->job_id);
    AUTO_JSON json_object *record = describe_job(context, &results->inputs, error);
    if (!record)
        return -1;
    ACT_AS(&context->user);
    return json_save(path, record, (mode_t)json_integer(context->record, "file_mode"), error);
}

static bool has_all_results(const struct attempt_context *context)
{
    struct attempt_view seen;
    HOLD(&context->controller->lock);
    return attempt_has_all_results(context->attempt,
                                   attempt_view(&seen, context->controller, context->attempt));
}

/* Those that were published before keep their names, so they go first. */
static int publish_all(const struct attempt_context *context, struct results *results,
                       struct error *error)
{
    static const enum publication order[] = {PUBLISHED, BEING_PUBLISHED};
    for (size_t i = 0; i < COUNT_OF(order); i++)
        CATALOGUE_FOREACH (listing, &context->attempt->catalogue)
            if (listing->publication == order[i] &&
                listing->part.attempt == context->attempt->results_of &&
                publish_outputs(context, results, listing, error) < 0)
                return -1;
    return 0;
}

int publish_results(const struct attempt_context *context, struct event *published,
                    struct error *error)
{
    const struct attempt *attempt = context->attempt;
    AUTO(results_release)
    struct results results = {
        .tree = {.user = &context->user, .root = job_root(context->record)},
        .batch = {.user = &context->user},
        /* Once Slurm has shown a job's end, its user may have run it again, with a better result.
         */
        .may_have_rivals = attempt->standing >= STANDING_ENDED};
    /* Without the list of inputs, one that the user has edited cannot be told from an output. */
    if (blobs_load_manifest(context->controller->blobs, attempt->inputs, &results.inputs, error) <
        0) {
        if (error->code != ENODATA)
            return -1;
        results.may_have_rivals = true;
    }
    published->is_whole = has_all_results(context);
    if (publish_all(context, &results, error) < 0 ||
        (json_count(json_child(context->record, "outputs")) > 0 &&
         publish_record(context, &results, error) < 0))
        return -1;
    published->keeps_rest =
        published->is_whole && (find_missing_outputs(context, &results) || results.lacks_some);
    return 0;
}
