#include "lib/base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <fts.h>
#include <libgen.h>
#include <string.h>
#include <sys/sendfile.h>
#include <sys/stat.h>

#include "lib/base/cleanup.h"
#include "lib/base/text.h"
#include "lib/base/token.h"

#define WRITEBACK_BYTES (8 << 20)

static int copy_bounded(int fd, FILE *out, size_t limit)
{
    struct stat status;
    if (fstat(fd, &status) == 0 && (size_t)status.st_size > limit) {
        errno = EFBIG;
        return -1;
    }
    char block[16384];
    ssize_t got;
    for (size_t total = 0; (got = read(fd, block, sizeof block)) > 0;) {
        total += (size_t)got;
        if (total > limit) {
            errno = EFBIG;
            return -1;
        }
        if (fwrite(block, 1, (size_t)got, out) != (size_t)got)
            return -1;
    }
    return got < 0 ? -1 : fflush(out);
}

char *file_read(const char *path, size_t limit, size_t *size, struct error *error)
{
    char *data = NULL;
    size_t length = 0;
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
    FILE *out = fd < 0 ? NULL : open_memstream(&data, &length);
    int status = out ? copy_bounded(fd, out, limit) : -1;
    if (status < 0 && errno == EFBIG)
        error_set(error, EFBIG, "%s is larger than the limit of %zu bytes", path, limit);
    else if (status < 0)
        error_set_errno(error, "cannot read %s", path);
    release_stream(&out);
    if (status < 0) {
        free(data);
        return NULL;
    }
    if (size)
        *size = length;
    return data;
}

int file_write_all(int fd, const void *data, size_t size)
{
    for (const char *at = data; size > 0;) {
        ssize_t written = TEMP_FAILURE_RETRY(write(fd, at, size));
        if (written < 0)
            return -1;
        at += written;
        size -= (size_t)written;
    }
    return 0;
}

int file_write_through(int fd, const void *data, size_t size, off_t length)
{
    if (length % WRITEBACK_BYTES + size >= WRITEBACK_BYTES)
        sync_file_range(fd, 0, length, SYNC_FILE_RANGE_WRITE);
    return file_write_all(fd, data, size);
}

int file_copy(int source, int copy)
{
    for (off_t offset = 0;;) {
        ssize_t copied = copy_file_range(source, &offset, copy, NULL, WRITEBACK_BYTES, 0);
        if (copied < 0) /* as between two filesystems */
            copied = sendfile(copy, source, &offset, WRITEBACK_BYTES);
        if (copied <= 0)
            return (int)copied;
        sync_file_range(copy, offset - copied, copied, SYNC_FILE_RANGE_WRITE);
    }
}

int draft_open(struct draft *draft, const char *path, mode_t mode, struct error *error)
{
    char unique[TOKEN_SIZE];
    token_create(unique);
    const char *slash = strrchr(path, '/');
    int folder_length = slash ? (int)(slash - path) + 1 : 0;
    draft->fd = -1;
    errno = ENAMETOOLONG;
    if (TEXT_PUT(draft->path, "%s", path) &&
        TEXT_PUT(draft->temporary, "%.*s.eros-draft-%s", folder_length, path, unique))
        draft->fd = open(draft->temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    if (draft->fd >= 0)
        return 0;
    draft->temporary[0] = '\0';
    return fail_errno(error, "cannot write %s", path);
}

int draft_write(struct draft *draft, const void *data, size_t size, struct error *error)
{
    if (file_write_all(draft->fd, data, size) < 0)
        return fail_errno(error, "cannot write %s", draft->path);
    return 0;
}

int draft_commit(struct draft *draft, struct error *error)
{
    if (fsync(draft->fd) < 0 || rename(draft->temporary, draft->path) < 0) {
        error_set_errno(error, "cannot write %s", draft->path);
        draft_discard(draft);
        return -1;
    }
    close(draft->fd);
    /* A folder that may be written but not read cannot be synced; the file is whole anyway. */
    AUTO_CLOSE int folder = open(dirname(draft->temporary), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder >= 0)
        fsync(folder);
    draft->temporary[0] = '\0';
    return 0;
}

void draft_discard(struct draft *draft)
{
    if (!draft->temporary[0])
        return;
    close(draft->fd);
    unlink(draft->temporary);
    draft->temporary[0] = '\0';
}

int file_replace(const char *path, const void *data, size_t size, mode_t mode, struct error *error)
{
    AUTO(draft_discard) struct draft draft = {0};
    if (draft_open(&draft, path, mode, error) < 0 || draft_write(&draft, data, size, error) < 0)
        return -1;
    return draft_commit(&draft, error);
}

bool file_is_same(const char *first, const char *second)
{
    struct stat one;
    struct stat other;
    return stat(first, &one) == 0 && stat(second, &other) == 0 && one.st_dev == other.st_dev &&
           one.st_ino == other.st_ino;
}

int folder_create(const char *path, mode_t mode, struct error *error)
{
    char prefix[PATH_MAX];
    if (!TEXT_PUT(prefix, "%s/", path))
        return fail_code(error, ENAMETOOLONG, "path too long: %s", path);
    for (char *slash = strchr(prefix + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        if (mkdir(prefix, mode) < 0 && errno != EEXIST)
            return fail_errno(error, "cannot create %s", prefix);
        *slash = '/';
    }
    /* With its final slash the path resolves only if it is a folder. */
    if (faccessat(AT_FDCWD, prefix, F_OK, AT_EACCESS) < 0)
        return fail_errno(error, "cannot create %s", path);
    return 0;
}

int folder_remove(const char *path, struct error *error)
{
    char *roots[] = {(char *)path, NULL};
    FTS *walk = fts_open(roots, FTS_PHYSICAL | FTS_NOCHDIR | FTS_XDEV, NULL);
    if (!walk)
        return fail_errno(error, "cannot remove %s", path);
    int status = 0;
    for (FTSENT *entry; (entry = fts_read(walk));) {
        if (entry->fts_info == FTS_D)
            chmod(entry->fts_path, S_IRWXU); /* jobs leave read-only folders behind */
        else if (remove(entry->fts_path) < 0 && errno != ENOENT && status == 0)
            status = fail_errno(error, "cannot remove %s", entry->fts_path);
    }
    fts_close(walk);
    return status;
}
