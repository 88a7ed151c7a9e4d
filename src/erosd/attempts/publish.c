#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

#include "erosd/attempts/file_task.h"
#include "erosd/attempts/joblog.h"
#include "lib/base/text.h"
#include "lib/stage/blobs.h"
#include "lib/stage/tree.h"

#define RESULT_RECORD_VERSION 1

struct results {
    struct manifest inputs;
    struct manifest seen; /* what the nodes before this one delivered */
    struct tree tree;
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

/* Once Slurm has shown a job's end, its user may have run it again, with a better result. */
static enum rival find_rival(const struct attempt_context *context, const struct tree *tree,
                             const struct entry *entry)
{
    if (!context->attempt->released || entry->is_folder)
        return RIVAL_NONE;
    struct error absent;
    struct stat status;
    AUTO_CLOSE int fd = tree_open(tree, entry->path, O_RDONLY, 0, &absent);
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
                         const struct member *member, const struct entry *entry,
                         struct error *error)
{
    /* An input that lies among the outputs must not overwrite what the user has made of it. */
    if (manifest_holds(&results->inputs, entry) || manifest_holds(&results->seen, entry))
        return 0;
    char renamed[PATH_MAX];
    struct entry placed = *entry;
    if (manifest_find(&results->seen, entry->path)) {
        TEXT_PUT(renamed, "%s.%s", entry->path, member->name);
        placed.path = renamed;
        joblog_note(context, "several nodes wrote %s; the copy from %s is %s", entry->path,
                    member->name, renamed);
    }
    char late[PATH_MAX];
    enum rival rival = find_rival(context, &results->tree, &placed);
    if (rival == RIVAL_DIFFERENT) {
        TEXT_PUT(late, "%s.job-%lld", placed.path, (long long)context->attempt->job_id);
        joblog_note(context, "%s has changed since this attempt began; the job's copy is %s",
                    placed.path, late);
        placed.path = late;
    }
    if (rival == RIVAL_SAME)
        return 0;
    return tree_publish(&results->tree, &placed, context->controller->blobs, &results->batch,
                        error);
}

static int publish_member(const struct attempt_context *context, struct results *results,
                          const struct member *member, struct error *error)
{
    AUTO_MANIFEST struct manifest outputs = {0};
    if (blobs_load_manifest(context->controller->blobs, member->outputs, &outputs, error) < 0)
        return -1;
    int status = 0;
    for (size_t i = 0; status == 0 && i < outputs.count && !member->published; i++)
        status = publish_entry(context, results, member, &outputs.entries[i], error);
    /* Those before a file that fails are delivered all the same. */
    if (batch_commit(&results->batch, error) < 0 || status < 0)
        return -1;
    if (*member->skipped && !member->published)
        joblog_note(context, "left on %s: %s", member->name, member->skipped);
    struct manifest parts[] = {results->seen, outputs};
    struct manifest seen = {0};
    status = manifest_merge(&seen, &results->inputs, parts, COUNT_OF(parts), error);
    manifest_release(&results->seen);
    results->seen = seen;
    return status;
}

static void note_missing_outputs(const struct attempt_context *context,
                                 const struct results *results)
{
    json_object *paths = json_child(context->record, "outputs");
    JSON_FOREACH (item, paths) {
        const char *path = json_object_get_string(item);
        if (!manifest_find(&results->seen, path) && !manifest_find(&results->inputs, path))
            joblog_note(context, "the job wrote no output '%s'", path);
    }
}

static json_object *describe_job(const struct attempt_context *context,
                                 const struct manifest *inputs, struct error *error)
{
    const struct attempt *attempt = context->attempt;
    AUTO_JSON json_object *rows = NULL;
    {
        HOLD(&context->controller->lock);
        if (!(rows = store_attempts_of(context->controller->store, attempt->job_id, error)))
            return NULL;
    }
    json_object *attempts = attempt_history(rows, attempt->token);
    json_set_integer(json_at(attempts, json_count(attempts) - 1), "ended", attempt->ended);
    json_object *record = json_object_new_object();
    json_set_integer(record, "version", RESULT_RECORD_VERSION);
    json_set_integer(record, "job_id", attempt->job_id);
    json_set(record, "attempts", attempts);
    json_object *digests = json_add_object(record, "input_sha256");
    for (size_t i = 0; i < inputs->count; i++)
        if (!inputs->entries[i].is_folder)
            json_set_text(digests, inputs->entries[i].path, inputs->entries[i].digest);
    return record;
}

static int publish_record(const struct attempt_context *context, const struct results *results,
                          struct error *error)
{
    char path[PATH_MAX];
    TEXT_PUT(path, "%s/eros-%lld.json", results->tree.root, (long long)context->attempt->job_id);
    AUTO_JSON json_object *record = describe_job(context, &results->inputs, error);
    if (!record)
        return -1;
    ACT_AS(&context->user);
    return json_save(path, record, (mode_t)json_integer(context->record, "file_mode"), error);
}

int publish_results(struct attempt_context *context, struct error *error)
{
    const struct attempt *attempt = context->attempt;
    AUTO(results_release)
    struct results results = {
        .tree = {.user = &context->user, .root = json_text(context->record, "submit_dir")},
        .batch = {.user = &context->user}};
    if (blobs_load_manifest(context->controller->blobs, attempt->inputs, &results.inputs, error) <
        0)
        return -1;
    bool complete = true;
    /* What has been published keeps its name, so those nodes go first. */
    for (int pass = 0; pass < 2; pass++)
        for (int i = 0; i < attempt->member_count; i++) {
            const struct member *member = &attempt->members[i];
            complete &= member->delivered;
            if (member->delivered && member->published == (pass == 0) &&
                publish_member(context, &results, member, error) < 0)
                return -1;
        }
    if (json_count(json_child(context->record, "outputs")) > 0 &&
        publish_record(context, &results, error) < 0)
        return -1;
    if (complete && *attempt->reason)
        joblog_note(context, "%s", attempt->reason);
    if (complete && text_equal(attempt->outcome, OUTCOME_COMPLETED))
        note_missing_outputs(context, &results);
    return 0;
}
