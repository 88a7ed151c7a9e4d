#include "lib/stage/batch.h"

#include <aio.h>
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>

#include "lib/base/text.h"

int batch_add(struct batch *batch, struct draft *draft, int64_t size, struct error *error)
{
    if (!batch->drafts && !(batch->drafts = malloc(BATCH_FILES_MAX * sizeof *draft))) {
        ACT_AS(batch->user);
        return draft_commit(draft, error);
    }
    batch->drafts[batch->count++] = *draft;
    *draft->temporary = '\0';
    batch->bytes += size;
    if (batch->count < BATCH_FILES_MAX && batch->bytes < BATCH_BYTES)
        return 0;
    return batch_commit(batch, error);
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

/* Flushes that wait together are merged. syncfs() would also wait for everyone else's files. */
static int sync_files(const struct draft *drafts, int count, struct error *error)
{
    struct aiocb requests[BATCH_FILES_MAX];
    int started = 0;
    for (; count > 1 && started < count; started++) {
        requests[started] = (struct aiocb){.aio_fildes = drafts[started].fd,
                                           .aio_sigevent.sigev_notify = SIGEV_NONE};
        if (aio_fsync(O_SYNC, &requests[started]) < 0)
            break;
    }
    int status = 0;
    for (int i = 0; i < count; i++) {
        while (i < started && aio_error(&requests[i]) == EINPROGRESS)
            aio_suspend((const struct aiocb *[]){&requests[i]}, 1, NULL);
        if (i < started)
            errno = aio_error(&requests[i]);
        else if (fsync(drafts[i].fd) == 0)
            errno = 0;
        if (errno != 0)
            status = fail_errno(error, "cannot write %s", drafts[i].path);
    }
    return status;
}

static int put_in_place(struct draft *drafts, int count, struct error *error)
{
    if (sync_files(drafts, count, error) < 0)
        return -1;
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
