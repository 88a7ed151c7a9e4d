/* Publishes a job's results: puts the outputs that are home into the submit directory. */
#include <string.h>

#include "erosd/attempts/file_task.h"
#include "erosd/attempts/joblog.h"
#include "erosd/attempts/place.h"
#include "erosd/attempts/view.h"
#include "lib/base/path.h"
#include "lib/base/text.h"
#include "lib/job/job_paths.h"
#include "lib/stage/blobs.h"
#include "lib/stage/travel.h"

#define RESULT_RECORD_VERSION 1

struct results {
    struct placing placing;
    json_object *written; /* a set: the outputs at or below which some node has written */
    bool lacks_some;      /* a node has left a file out, such as a dangling link */
};

static void results_release(struct results *results)
{
    placing_release(&results->placing);
    json_object_put(results->written);
}

/* A folder that is there only because the controller has it, and is still empty, does not count. */
static void note_written(const json_object *record, struct results *results,
                         const struct manifest *outputs)
{
    const struct manifest *inputs = &results->placing.inputs;
    JSON_FOREACH (item, json_child(record, "outputs")) {
        const char *path = json_object_get_string(item);
        const struct entry *input = manifest_find(inputs, path);
        bool is_written = input && !input->is_folder;
        for (size_t i = 0; !is_written && i < outputs->count; i++) {
            const struct entry *entry = &outputs->entries[i];
            is_written = path_is_within(entry->path, path) &&
                         (entry->is_inherited || !manifest_holds(inputs, entry));
        }
        if (is_written)
            json_set_flag(results->written, path, true);
    }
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
    if (is_due && place_outputs(&results->placing, node, &outputs, error) < 0)
        return -1;
    results->lacks_some |= outputs.note != NULL;
    if (outputs.note && is_due)
        joblog_note(context, "left on %s: %s", node, outputs.note);
    if (outputs.rest && is_due)
        joblog_note(context, "not among the outputs, and left on %s: %s", node, outputs.rest);
    note_written(context->record, results, &outputs);
    return placing_remember(&results->placing, &outputs, error);
}

/* The job's log may be the only thing that it writes into an output's folder. */
static bool holds_log(const json_object *record, const char *output)
{
    for (enum stream stream = 0; stream < STREAM_COUNT; stream++) {
        char log[PATH_MAX];
        if (job_log_path(log, record, stream_name(stream)) && path_is_within(log, output) &&
            !text_equal(output, "."))
            return true;
    }
    return false;
}

/* True if there are any. A job that has failed is not expected to have written them. */
static bool find_missing_outputs(const struct attempt_context *context,
                                 const struct results *results)
{
    bool is_any_missing = false;
    JSON_FOREACH (item, json_child(context->record, "outputs")) {
        char shown[PATH_MAX];
        const char *path = json_object_get_string(item);
        if (json_flag(results->written, path) || holds_log(context->record, path))
            continue;
        is_any_missing = true;
        if (context->attempt->outcome == OUTCOME_COMPLETED)
            joblog_note(context, "the job wrote no output '%s'",
                        job_path_shown(shown, context->record, path));
    }
    return is_any_missing;
}

/* Python environments, by their paths. Each gets "" for a start. */
static json_object *find_environments(const struct manifest *inputs)
{
    json_object *environments = json_object_new_object();
    for (size_t i = 0; i < inputs->count; i++) {
        char folder[PATH_MAX];
        const char *path = inputs->entries[i].path;
        const char *name = basename(path);
        if (name > path && name_marks_environment(name) &&
            TEXT_PUT(folder, "%.*s", (int)(name - path) - 1, path))
            json_set_text(environments, folder, "");
    }
    return environments;
}

/* Folds a file into the digest of the outermost environment that holds it, if there is one. */
static bool fold_into_environment(json_object *environments, const struct entry *entry)
{
    char folder[PATH_MAX];
    TEXT_PUT(folder, "%s", entry->path);
    for (char *slash = folder; (slash = strchr(slash, '/')); *slash++ = '/') {
        *slash = '\0';
        if (!json_child(environments, folder))
            continue;
        char line[PATH_MAX + 2 * DIGEST_SIZE];
        char digest[DIGEST_SIZE];
        TEXT_PUT(line, "%s%s%s", json_text(environments, folder), entry->digest, slash + 1);
        digest_of(digest, line, strlen(line));
        json_set_text(environments, folder, digest);
        return true;
    }
    return false;
}

/* An environment has tens of thousands of files, and gets one digest for them all. */
static void describe_inputs(json_object *described, const json_object *record,
                            const struct manifest *inputs)
{
    char shown[PATH_MAX];
    AUTO_JSON json_object *environments = find_environments(inputs);
    json_object *files = json_add_object(described, "input_sha256");
    for (size_t i = 0; environments && i < inputs->count; i++) {
        const struct entry *entry = &inputs->entries[i];
        if (entry_is_file(entry) && !fold_into_environment(environments, entry))
            json_set_text(files, job_path_shown(shown, record, entry->path), entry->digest);
    }
    json_object *folders = json_add_object(described, "environments");
    if (!environments)
        return;
    json_object_object_foreach (environments, folder, digest)
        if (*json_object_get_string(digest))
            json_set_text(folders, job_path_shown(shown, record, folder),
                          json_object_get_string(digest));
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
    describe_inputs(record, context->record, inputs);
    return record;
}

static int publish_record(const struct attempt_context *context, const struct results *results,
                          struct error *error)
{
    char path[PATH_MAX];
    TEXT_PUT(path, "%s/eros-%lld.json", json_text(context->record, "submit_dir"),
             (long long)context->attempt->job_id);
    AUTO_JSON json_object *record = describe_job(context, &results->placing.inputs, error);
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
    AUTO(results_release) struct results results = {.written = json_object_new_object()};
    bool is_named = !json_flag(context->record, "implicit_outputs");
    if (placing_begin(&results.placing, context, error) < 0)
        return -1;
    published->is_whole = has_all_results(context);
    if (publish_all(context, &results, error) < 0 ||
        (is_named && json_count(json_child(context->record, "outputs")) > 0 &&
         publish_record(context, &results, error) < 0))
        return -1;
    published->keeps_rest = is_named && published->is_whole &&
                            (find_missing_outputs(context, &results) || results.lacks_some);
    return 0;
}
