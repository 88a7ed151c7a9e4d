#include "stage/batch.h"

#include <fcntl.h>
#include <libgen.h>

#include "base/text.h"

int batch_add(struct batch *batch, struct draft *draft, int64_t size, struct error *error)
{
    if (!batch->drafts && !(batch->drafts = malloc(BATCH_FILES_MAX * sizeof *draft))) {
        ACT_AS(batch->user);
        return draft_commit(draft, error);
    }
    batch->drafts[batch->count++] = *draft;
    *draft->temporary = '\0';
    batch->bytes += size;
    return batch->count < BATCH_FILES_MAX && batch->bytes < BATCH_BYTES
               ? 0
               : batch_commit(batch, error);
}

/* A folder that may be written but not read cannot be synced; its files are whole anyway. */
static void sync_folders(struct draft *drafts, int count)
{
    const char *last = NULL;
    for (int i = 0; i < count; i++) {
        const char *folder = dirname(drafts[i].path);
        AUTO_CLOSE int fd =
            text_equal(folder, last) ? -1 : open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
        if (fd >= 0)
            fsync(fd);
        last = folder;
    }
}

static int put_in_place(struct draft *drafts, int count, struct error *error)
{
    /* With all of them on their way, the first fsync commits the journal for the rest. */
    for (int i = 0; i < count; i++)
        sync_file_range(drafts[i].fd, 0, 0, SYNC_FILE_RANGE_WRITE);
    for (int i = 0; i < count; i++)
        if (fsync(drafts[i].fd) < 0)
            return fail_errno(error, "cannot write %s", drafts[i].path);
    for (int i = 0; i < count; i++) {
        if (rename(drafts[i].temporary, drafts[i].path) < 0)
            return fail_errno(error, "cannot write %s", drafts[i].path);
        close(drafts[i].fd);
        *drafts[i].temporary = '\0';
    }
    sync_folders(drafts, count);
    return 0;
}

int batch_commit(struct batch *batch, struct error *error)
{
    if (batch->count == 0)
        return 0;
    int status;
    {
        ACT_AS(batch->user);
        status = put_in_place(batch->drafts, batch->count, error);
    }
    batch_discard(batch);
    return status;
}

void batch_discard(struct batch *batch)
{
    if (batch->count > 0) {
        ACT_AS(batch->user);
        for (int i = 0; i < batch->count; i++)
            draft_discard(&batch->drafts[i]);
    }
    free(batch->drafts);
    *batch = (struct batch){.user = batch->user};
}
