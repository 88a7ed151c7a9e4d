/*
 * Makes parts of what a stopped attempt has left. Outputs stay where the job wrote them, and only
 * their manifest goes to the store; a log is copied there.
 */
#include <errno.h>
#include <fcntl.h>

#include "agent/meter/traffic.h"
#include "agent/work/tasks.h"
#include "agent/work/work_log.h"
#include "agent/work/work_tree.h"
#include "lib/base/text.h"
#include "lib/stage/blobs.h"
#include "lib/stage/download.h"
#include "lib/stage/travel.h"

/* Past this many, one flush of the whole disk is quicker than one for each file. */
#define FLUSHED_SINGLY_MAX 64

/* What the job's files are compared with. A list that is lost only makes more count as changed. */
static struct travel travel_home(const struct work *work, const struct work_tree *folder,
                                 struct manifest *inputs)
{
    struct local_attempt *attempt = work->attempt;
    struct error lost;
    blobs_load_manifest(attempt->agent->store, json_text(work->details, "inputs"), inputs, &lost);
    struct travel travel = {.tree = &folder->tree,
                            .record = folder->record,
                            .inputs = inputs,
                            .staged = work_tree_staged_at(attempt)};
    HOLD(&attempt->agent->lock);
    /* An attempt that the last release staged has had no work log added to its log. */
    travel.has_log = attempt->state.assignment.batch_step_pid != 0 && travel.staged.tv_sec != 0;
    return travel;
}

static int survey_outputs(struct work *work, struct manifest *outputs, bool *is_incomplete,
                          struct error *error)
{
    struct local_attempt *attempt = work->attempt;
    const char *store = attempt->agent->store;
    const char *digest = json_text(work->details, "record");
    traffic_meter(&work->erosd, attempt, TRANSFER_OUTPUTS);
    if (download_blob(&work->erosd, digest, store, error) < 0)
        return -1;
    AUTO_WORK_TREE struct work_tree folder;
    work_tree_open(&folder, attempt, work->details);
    if (!folder.record)
        return fail_code(error, ENODATA, "the job's record is damaged");
    char skipped[2 * REASON_SIZE] = "";
    char rest[1024] = "";
    folder.tree.skipped = skipped;
    folder.tree.skipped_size = sizeof skipped;
    folder.tree.has_unreadable = is_incomplete;
    AUTO_MANIFEST struct manifest inputs = {0};
    AUTO_TRAVEL struct travel travel = travel_home(work, &folder, &inputs);
    if (outputs_survey(outputs, &travel, error) < 0) {
        *is_incomplete = true;
        TEXT_APPEND(skipped, "%s%s", *skipped ? "; " : "", error->text);
    }
    /* Without the list, as after an upgrade, the inputs would be named as the job's work. */
    bool knows_inputs = inputs.count > 0 || json_count(json_child(folder.record, "inputs")) == 0;
    if (knows_inputs && !json_flag(folder.record, "implicit_outputs") && travel_named(&travel, 0))
        outputs_name_rest(rest, sizeof rest, &travel);
    if ((*skipped && !(outputs->note = text_format("%s", skipped))) ||
        (*rest && !(outputs->rest = text_format("%s", rest))))
        return fail_memory(error);
    return 0;
}

static int survey_rest(struct work *work, struct manifest *rest, struct error *error)
{
    struct local_attempt *attempt = work->attempt;
    char delivered[DIGEST_SIZE];
    AUTO_MANIFEST struct manifest inputs = {0};
    AUTO_MANIFEST struct manifest outputs = {0};
    AUTO_WORK_TREE struct work_tree folder;
    work_tree_open(&folder, attempt, work->details);
    local_attempt_own_manifest(delivered, attempt, PART_OUTPUTS);
    blobs_load_manifest(attempt->agent->store, delivered, &outputs, error);
    AUTO_TRAVEL struct travel travel = travel_home(work, &folder, &inputs);
    return outputs_survey_rest(rest, &travel, &outputs, error);
}

static int capture_log(const struct work *work, struct manifest *log, struct error *error)
{
    const struct local_attempt *attempt = work->attempt;
    char root[PATH_MAX];
    char skipped[REASON_SIZE] = ""; /* most jobs have one log for both streams */
    AUTO_WORK_TREE struct work_tree folder;
    work_tree_open(&folder, attempt, work->details);
    while (work_logs_take(attempt, &folder.tree))
        ;
    tree_scratch(root, &folder.tree);
    struct tree tree = {&attempt->user, root, skipped, sizeof skipped, .follows_no_links = true};
    for (enum stream stream = 0; stream < STREAM_COUNT; stream++)
        if (tree_capture(&tree, stream_name(stream), attempt->agent->store, log, error) < 0)
            return -1;
    return 0;
}

static int list_files(struct work *work, struct part *part, struct manifest *files,
                      struct error *error)
{
    if (part->kind == PART_REST)
        return survey_rest(work, files, error);
    if (part->kind != PART_OUTPUTS)
        return capture_log(work, files, error);
    return survey_outputs(work, files, &part->is_incomplete, error);
}

int task_seal(struct work *work, struct error *error)
{
    struct local_attempt *attempt = work->attempt;
    struct agent *agent = attempt->agent;
    struct part part;
    {
        HOLD(&agent->lock);
        part = local_new_part(&attempt->state, (enum part_kind)work->task.part.kind,
                              attempt->number, agent->node->name, time(NULL));
    }
    AUTO_MANIFEST struct manifest files = {0};
    if (list_files(work, &part, &files, error) < 0)
        return -1;
    part.bytes = manifest_bytes(&files);
    if ((files.count > 0 || files.note || files.rest) &&
        blobs_add_manifest(agent->store, &files, part.manifest, error) < 0)
        return -1;
    return post_part(attempt, LOCAL_EVENT_MADE, &part, error);
}

static int flush_path(const struct tree *tree, const char *path, bool whole_disk,
                      struct error *error)
{
    AUTO_CLOSE int fd = tree_open(tree, path, O_RDONLY, 0, error);
    if (fd < 0)
        return 0; /* sending it will find that it has changed */
    if ((whole_disk ? syncfs(fd) : fsync(fd)) < 0 && errno != EINVAL)
        return fail_errno(error, "cannot flush %s", path);
    return 0;
}

int task_flush(struct work *work, struct error *error)
{
    struct local_attempt *attempt = work->attempt;
    char manifest[DIGEST_SIZE];
    AUTO_MANIFEST struct manifest outputs = {0};
    AUTO_WORK_TREE struct work_tree folder;
    work_tree_open(&folder, attempt, work->details);
    local_attempt_own_manifest(manifest, attempt, PART_OUTPUTS);
    bool whole_disk = blobs_load_manifest(attempt->agent->store, manifest, &outputs, error) < 0 ||
                      outputs.count > FLUSHED_SINGLY_MAX;
    for (size_t i = 0; !whole_disk && i < outputs.count; i++)
        if (flush_path(&folder.tree, outputs.entries[i].path, false, error) < 0)
            return -1;
    if ((whole_disk || outputs.count > 0) && flush_path(&folder.tree, ".", whole_disk, error) < 0)
        return -1;
    local_attempt_post_kind(attempt, LOCAL_EVENT_FLUSHED);
    return 0;
}
