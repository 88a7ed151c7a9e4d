#include "agent/work/work_tree.h"

#include <sys/stat.h>

#include "agent/work/work_log.h"
#include "lib/base/text.h"
#include "lib/job/job_paths.h"
#include "lib/stage/blobs.h"

#define STAGED_STAMP SCRATCH_JOB "/staged"

void work_tree_open(struct work_tree *work, const struct local_attempt *attempt,
                    const json_object *details)
{
    struct error lost;
    local_attempt_real_path(work->root, attempt, SCRATCH_WORK);
    work->record = blobs_load_json(attempt->agent->store, json_text(details, "record"), &lost);
    work->tree = (struct tree){.user = &attempt->user,
                               .root = work->root,
                               .seen_at = work->record ? job_root(work->record) : work->root,
                               .record = work->record};
}

void work_tree_release(struct work_tree *work)
{
    json_object_put(work->record);
}

void work_tree_note_staged(struct local_attempt *attempt, const json_object *details)
{
    char path[PATH_MAX];
    AUTO_WORK_TREE struct work_tree work;
    work_tree_open(&work, attempt, details);
    work_logs_begin(attempt, &work.tree);
    local_attempt_path(path, attempt, STAGED_STAMP);
    ACT_AS(&attempt->user);
    unlink(path);
    mknod(path, S_IFREG | 0600, 0);
}

struct timespec work_tree_staged_at(const struct local_attempt *attempt)
{
    char path[PATH_MAX];
    struct stat status;
    local_attempt_path(path, attempt, STAGED_STAMP);
    return lstat(path, &status) == 0 ? status.st_mtim : (struct timespec){0};
}
