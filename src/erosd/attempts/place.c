#include "erosd/attempts/place.h"

#include <string.h>

#include "erosd/attempts/file_task.h"
#include "erosd/attempts/joblog.h"
#include "erosd/attempts/live_files.h"
#include "lib/base/text.h"
#include "lib/job/job_paths.h"
#include "lib/stage/blobs.h"

#define RENAMES_TOLD_MAX 10

int placing_begin(struct placing *placing, const struct attempt_context *context,
                  struct error *error)
{
    const struct attempt *attempt = context->attempt;
    placing->context = context;
    placing->tree = (struct tree){.user = &context->user, .root = job_root(context->record)};
    placing->batch.user = &context->user;
    placing->destination = (struct destination){.tree = &placing->tree,
                                                .inputs = &placing->inputs,
                                                .pinned = pinned_at(context),
                                                .record = context->record,
                                                .is_late = attempt->standing >= STANDING_ENDED};
    /* Without the list of inputs, more files count as edited. */
    if (blobs_load_manifest(context->controller->blobs, attempt->inputs, &placing->inputs, error) <
        0)
        return error->code == ENODATA ? 0 : -1;
    return 0;
}

void placing_release(struct placing *placing)
{
    manifest_release(&placing->inputs);
    manifest_release(&placing->seen);
    batch_discard(&placing->batch);
}

int placing_remember(struct placing *placing, const struct manifest *outputs, struct error *error)
{
    struct manifest parts[] = {placing->seen, *outputs};
    struct manifest seen = {0};
    int status = manifest_merge(&seen, &placing->inputs, parts, COUNT_OF(parts), error);
    manifest_release(&placing->seen);
    placing->seen = seen;
    return status;
}

/*
 * Puts the suffix after the first `length` bytes of the path. The log has that name amid the words.
 */
static void rename_entry(struct placing *placing, char path[PATH_MAX], size_t length,
                         const char *suffix, const char *before, const char *after)
{
    char name[PATH_MAX];
    char rest[PATH_MAX];
    char shown[PATH_MAX];
    TEXT_PUT(name, "%.*s", (int)length, path);
    TEXT_PUT(rest, "%s", path + length);
    text_put(path, PATH_MAX, "%s.%s%s", name, suffix, rest);
    job_path_shown(shown, placing->context->record, name);
    /* What lies below a folder that was renamed needs no line of its own. */
    if (!*rest && ++placing->renamed_count <= RENAMES_TOLD_MAX)
        joblog_note(placing->context, "%s%s%s is %s.%s", before, shown, after, shown, suffix);
}

/*
 * The length of the start of the path at which an earlier node has delivered something else, or 0.
 */
static size_t find_clash(const struct placing *placing, const struct entry *entry)
{
    char folder[PATH_MAX];
    TEXT_PUT(folder, "%s", entry->path);
    /* This is also why nothing is written through a link that the job has delivered. */
    for (char *slash = folder; (slash = strchr(slash, '/')); *slash++ = '/') {
        *slash = '\0';
        const struct entry *above = manifest_find(&placing->seen, folder);
        if (above && !above->is_folder)
            return (size_t)(slash - folder);
    }
    return manifest_find(&placing->seen, entry->path) ? strlen(entry->path) : 0;
}

/* The job has put a folder in the place of an input's link, which must not lead its files away. */
static void remove_replaced_link(struct placing *placing, const struct entry *folder,
                                 const char *full)
{
    char text[PATH_MAX];
    const struct entry *input = manifest_find(&placing->inputs, folder->path);
    if (!input || !input->link)
        return;
    ACT_AS(placing->tree.user);
    if (readlink(full, text, sizeof text) >= 0)
        unlink(full);
}

/*
 * Gives the entry the job's suffix if something is in its way. False if there is nothing to write.
 */
static bool give_way(struct placing *placing, const char *node, struct entry *entry)
{
    static const char *const causes[] = {
        [CONFLICT_EDITED] = " has changed since the job began; the job's copy",
        [CONFLICT_UNSEEN] =
            " did not travel, so only `#EROS output` would replace it; the job's copy",
        [CONFLICT_FOLDER] = " is a folder; what the job wrote under that name",
        [CONFLICT_CLOSED] = " leads to a file that you may not replace; the job's copy"};
    char suffix[32];
    TEXT_PUT(suffix, "job-%lld", (long long)placing->context->attempt->job_id);
    size_t blocked = conflict_of_folder(&placing->destination, entry);
    if (blocked)
        rename_entry(placing, entry->path, blocked, suffix, "", " is no folder; the job's folder");
    enum conflict conflict = live_make_way(placing->context, &placing->destination, node, entry);
    if (conflict == CONFLICT_SAME)
        destination_renew_time(&placing->destination, entry);
    if (causes[conflict])
        rename_entry(placing, entry->path, strlen(entry->path), suffix, "", causes[conflict]);
    return conflict != CONFLICT_SAME;
}

/* False if there is nothing to write. */
static bool choose_name(struct placing *placing, const char *node, struct entry *entry)
{
    char full[PATH_MAX];
    char words[NODE_NAME_MAX + 64];
    const struct attempt_context *context = placing->context;
    size_t clash = find_clash(placing, entry);
    job_path_full(full, context->record, entry->path);
    if (clash) {
        TEXT_PUT(words, "; the copy from %s", node);
        rename_entry(placing, entry->path, clash, node, "several nodes wrote ", words);
    } else if (entry->is_folder) {
        remove_replaced_link(placing, entry, full);
    } else if (joblog_is_at(context, full)) {
        TEXT_PUT(words, " is the job's log; what %s wrote under that name", node);
        rename_entry(placing, entry->path, strlen(entry->path), node, "", words);
    }
    return give_way(placing, node, entry);
}

static int write_entry(struct placing *placing, struct entry entry, struct error *error)
{
    char real[PATH_MAX];
    const char *store = placing->context->controller->blobs;
    struct tree tree = placing->tree;
    tree.mark = mark_for_replacement(&placing->destination, &entry);
    if (entry.link)
        return tree_publish_link(&tree, &entry, error);
    if (!destination_path(real, &placing->destination, &entry))
        return tree_publish(&tree, &entry, store, &placing->batch, error);
    tree.root = "/";
    entry.path = real + 1;
    /* At once, since another link may lead to the same file. */
    return tree_publish(&tree, &entry, store, &placing->batch, error) < 0
               ? -1
               : batch_commit(&placing->batch, error);
}

static int place_entry(struct placing *placing, const char *node, struct entry entry,
                       struct error *error)
{
    char path[PATH_MAX];
    /* The job has written an input again as it was, so only its time is news. */
    if (entry.is_inherited)
        destination_renew_time(&placing->destination, &entry);
    if (entry.is_inherited || manifest_holds(&placing->inputs, &entry) ||
        manifest_holds(&placing->seen, &entry))
        return 0;
    TEXT_PUT(path, "%s", entry.path);
    entry.path = path;
    return choose_name(placing, node, &entry) ? write_entry(placing, entry, error) : 0;
}

static int place_some(struct placing *placing, const char *node, const struct manifest *outputs,
                      bool links, struct error *error)
{
    int status = 0;
    for (size_t i = 0; status == 0 && i < outputs->count; i++)
        if ((outputs->entries[i].link != NULL) == links)
            status = place_entry(placing, node, outputs->entries[i], error);
    return batch_commit(&placing->batch, error) < 0 ? -1 : status;
}

/* Links come last, so that whoever follows one finds its target. */
int place_outputs(struct placing *placing, const char *node, const struct manifest *outputs,
                  struct error *error)
{
    placing->renamed_count = 0;
    if (place_some(placing, node, outputs, false, error) < 0 ||
        place_some(placing, node, outputs, true, error) < 0)
        return -1;
    if (placing->renamed_count > RENAMES_TOLD_MAX)
        joblog_note(placing->context, "%d more of the outputs from %s have got such a suffix",
                    placing->renamed_count - RENAMES_TOLD_MAX, node);
    return 0;
}
