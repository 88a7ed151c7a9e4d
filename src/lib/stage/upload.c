#include "lib/stage/upload.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <sys/param.h>
#include <sys/stat.h>

#include "lib/base/file.h"
#include "lib/base/text.h"
#include "lib/base/thread.h"
#include "lib/stage/blobs.h"

#define PAUSED_MAX 64

struct upload {
    const char *store;
    char digest[DIGEST_SIZE];
    int64_t total;
    int64_t offset;     /* of the sender's next byte */
    struct draft draft; /* its fd is -1 if the store has the blob already */
    struct follower follower;
};

/*
 * A large blob comes in many requests, and each takes up the digest where the last one left it.
 * That is sound because a partial file only grows.
 */
static pthread_mutex_t pausing = PTHREAD_MUTEX_INITIALIZER;
static struct paused {
    char digest[DIGEST_SIZE];
    ino_t inode;
    struct follower follower;
} paused[PAUSED_MAX];

static struct paused *slot_of(const struct upload *upload)
{
    return &paused[text_hash(TEXT_HASH_START, upload->digest) % PAUSED_MAX];
}

static void pause_digest(struct upload *upload, const struct stat *partial)
{
    struct paused *slot = slot_of(upload);
    HOLD(&pausing);
    follower_release(&slot->follower);
    *slot = (struct paused){.inode = partial->st_ino, .follower = upload->follower};
    TEXT_PUT(slot->digest, "%s", upload->digest);
    upload->follower = (struct follower){0};
}

static void resume_digest(struct upload *upload)
{
    struct stat partial;
    struct paused *slot = slot_of(upload);
    HOLD(&pausing);
    if (!text_equal(slot->digest, upload->digest))
        return;
    /* A new file may have the number of an old one, but it is empty when it is first seen here. */
    if (fstat(upload->draft.fd, &partial) == 0 && partial.st_ino == slot->inode &&
        partial.st_size >= slot->follower.position)
        upload->follower = slot->follower;
    else
        follower_release(&slot->follower);
    *slot = (struct paused){0};
}

int64_t upload_progress(const char *store, const char *digest)
{
    char partial[PATH_MAX];
    struct stat status;
    TEXT_PUT(partial, "%s/%s" NOTE_PARTIAL, store, digest);
    return stat(partial, &status) == 0 ? status.st_size : 0;
}

static int open_partial(struct upload *upload, struct error *error)
{
    struct draft *draft = &upload->draft;
    if (blobs_claim(upload->store, upload->digest))
        return 0;
    int64_t rest = upload->total - upload_progress(upload->store, upload->digest);
    if (blobs_check_room(upload->store, rest, error) < 0)
        return -1;
    TEXT_PUT(draft->temporary, "%s" NOTE_PARTIAL, draft->path);
    draft->fd = open(draft->temporary, O_RDWR | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
    if (draft->fd < 0)
        return fail_errno(error, "cannot write %s", draft->temporary);
    resume_digest(upload);
    return 0;
}

struct upload *upload_create(const char *store, const char *digest, int64_t total, int64_t offset,
                             struct error *error)
{
    struct upload *upload = malloc(sizeof *upload);
    if (!upload) {
        error_set(error, 0, "out of memory");
        return NULL;
    }
    *upload = (struct upload){.store = store, .total = total, .offset = offset, .draft.fd = -1};
    TEXT_PUT(upload->digest, "%s", digest);
    if (blobs_path(upload->draft.path, store, digest, error) == 0 &&
        open_partial(upload, error) == 0)
        return upload;
    upload_destroy(upload);
    return NULL;
}

void upload_destroy(void *argument)
{
    struct upload *upload = argument;
    release_descriptor(&upload->draft.fd);
    follower_release(&upload->follower);
    free(upload);
}

static void unlock(const int *fd)
{
    flock(*fd, LOCK_UN);
}

/* Writes only what continues the file: another sender may be ahead. */
int upload_write(struct upload *upload, const char *data, size_t size, struct error *error)
{
    int64_t start = upload->offset;
    if ((upload->offset += (int64_t)size) > upload->total)
        return fail_code(error, EINVAL, "the upload of %s is too long", upload->digest);
    if (upload->draft.fd < 0)
        return 0;
    AUTO(unlock) int fd = upload->draft.fd;
    int64_t have = flock(fd, LOCK_EX) < 0 ? -1 : lseek(fd, 0, SEEK_END);
    if (have < 0 ||
        (start <= have && have < upload->offset &&
         file_write_through(fd, data + (have - start), (size_t)(upload->offset - have), have) <
             0) ||
        follower_read(&upload->follower, fd, CATCH_UP_FACTOR * (int64_t)size) < 0)
        return fail_errno(error, "cannot write %s", upload->draft.temporary);
    return 0;
}

int upload_splice(struct upload *upload, const char *source, int64_t offset, int64_t size,
                  struct error *error)
{
    char block[1 << 17];
    int64_t length;
    AUTO_CLOSE int fd = blobs_open(upload->store, source, &length, error);
    if (fd < 0)
        return -1;
    if (offset < 0 || size < 0 || size > length - offset)
        return fail_code(error, EINVAL, "%s has no such bytes", source);
    for (ssize_t got; size > 0; size -= got, offset += got) {
        if ((got = pread(fd, block, (size_t)MIN(size, (int64_t)sizeof block), offset)) <= 0)
            return fail_code(error, EINVAL, "cannot read the blob %s", source);
        if (upload_write(upload, block, (size_t)got, error) < 0)
            return -1;
    }
    return 0;
}

int64_t upload_finish(struct upload *upload, struct error *error)
{
    struct draft *draft = &upload->draft;
    struct stat status;
    char digest[DIGEST_SIZE];
    if (draft->fd < 0)
        return upload->total;
    if (flock(draft->fd, LOCK_EX) < 0 || fstat(draft->fd, &status) < 0)
        return fail_errno(error, "cannot read %s", draft->temporary);
    AUTO_CLOSE int fd = draft->fd; /* closing it unlocks it */
    draft->fd = -1;
    if (blobs_claim(upload->store, upload->digest))
        return upload->total;
    /* Another sender has dropped this file, and its name may be a new one's by now. */
    if (status.st_nlink == 0)
        return 0;
    if (status.st_size < upload->total) {
        pause_digest(upload, &status);
        return status.st_size;
    }
    if (follower_finish(&upload->follower, fd, digest) < 0)
        return fail_errno(error, "cannot read %s", draft->temporary);
    if (strcmp(digest, upload->digest) != 0) {
        unlink(draft->temporary);
        return fail_code(error, EINVAL, "the upload of %s has another digest", upload->digest);
    }
    struct draft whole = *draft;
    whole.fd = dup(fd);
    return draft_commit(&whole, error) < 0 ? -1 : upload->total;
}
