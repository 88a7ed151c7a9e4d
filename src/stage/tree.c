#include "stage/tree.h"

#include <errno.h>
#include <fcntl.h>
#include <fts.h>
#include <libgen.h>
#include <string.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "stage/blobs.h"

static int full_path(char full[PATH_MAX], const struct tree *tree, const char *path,
                     struct error *error)
{
    if (!text_put(full, PATH_MAX, "%s/%s", tree->root, path))
        return fail_code(error, ENAMETOOLONG, "the path is too long: %s", path);
    return 0;
}

int tree_open(const struct tree *tree, const char *path, int flags, mode_t mode,
              struct error *error)
{
    char full[PATH_MAX];
    if (full_path(full, tree, path, error) < 0)
        return -1;
    return identity_open(tree->user, full, flags, mode, error);
}

static int skip(const struct tree *tree, const char *path, const char *cause, struct error *error)
{
    if (!tree->skipped)
        return fail_code(error, EINVAL, "%s/%s: %s", tree->root, path, cause);
    text_append(tree->skipped, tree->skipped_size, "%s%s: %s", *tree->skipped ? "; " : "", path,
                cause);
    return 0;
}

static int list_item(const struct tree *tree, const FTSENT *item, struct manifest *found,
                     struct error *error)
{
    char path[PATH_MAX];
    if (!path_normalise(path, item->fts_path + strlen(tree->root) + 1))
        return skip(tree, item->fts_name, "the path is too long", error);
    switch (item->fts_info) {
    case FTS_DP:
        return 0;
    case FTS_D:
    case FTS_F:
        if (item->fts_level > TREE_DEPTH_MAX)
            return fail_code(error, EINVAL, "%s is more than %d folders deep", path,
                             TREE_DEPTH_MAX);
        struct entry entry = {.path = path,
                              .is_folder = item->fts_info == FTS_D,
                              .mode = item->fts_statp->st_mode & ACCESSPERMS};
        return manifest_add(found, &entry, error);
    case FTS_DC:
        return skip(tree, path, "a symbolic link leads back to a folder above it", error);
    case FTS_SLNONE:
        return skip(tree, path, "a symbolic link leads to nothing that can be read", error);
    case FTS_DEFAULT:
        return skip(tree, path, "neither a file nor a folder", error);
    default:
        /* A temporary file may be gone already, and not every node writes every output. */
        if (item->fts_errno == ENOENT && (item->fts_level > FTS_ROOTLEVEL || tree->skipped))
            return 0;
        return skip(tree, path, strerrordesc_np(item->fts_errno), error);
    }
}

static int list(const struct tree *tree, const char *path, struct manifest *found,
                struct error *error)
{
    char full[PATH_MAX];
    char *roots[] = {full, NULL};
    if (full_path(full, tree, path, error) < 0)
        return -1;
    ACT_AS(tree->user);
    FTS *walk = fts_open(roots, FTS_LOGICAL | FTS_NOCHDIR, NULL);
    if (!walk)
        return fail_errno(error, "cannot read %s", full);
    int status = 0;
    for (FTSENT *item; (item = fts_read(walk));) {
        if (list_item(tree, item, found, error) == 0)
            continue;
        status = -1;
        if (!tree->skipped || found->count == MANIFEST_ENTRIES_MAX)
            break;
        fts_set(walk, item, FTS_SKIP);
    }
    fts_close(walk);
    return status;
}

/* Returns the file's size. */
static int64_t take_in(int fd, int64_t size, const char *store, char digest[DIGEST_SIZE],
                       struct error *error)
{
    if (store && blobs_check_room(store, size, error) == 0)
        return blobs_add_file(store, fd, size, digest, error);
    if (store && error->code != ENOSPC)
        return -1;
    if ((size = digest_file(digest, fd, size, NO_COPY)) < 0)
        return fail_errno(error, "cannot read it");
    /* A full store may have this file already, from another job. */
    return !store || blobs_claim(store, digest) ? size : -1;
}

static int capture_file(const struct tree *tree, struct entry *entry, const char *store,
                        struct manifest *manifest, struct error *error)
{
    struct stat status;
    AUTO_CLOSE int fd = tree_open(tree, entry->path, O_RDONLY, 0, error);
    if (fd < 0 && error->code == ENOENT)
        return 0; /* a temporary file, renamed or removed since it was listed */
    if (fd < 0)
        return skip(tree, entry->path, strerrordesc_np(error->code), error);
    if (fstat(fd, &status) < 0 || !S_ISREG(status.st_mode))
        return skip(tree, entry->path, "neither a file nor a folder", error);
    entry->size = take_in(fd, status.st_size, store, entry->digest, error);
    return entry->size < 0 ? fail_in(error, "%s", entry->path)
                           : manifest_add(manifest, entry, error);
}

int tree_capture(const struct tree *tree, const char *path, const char *store,
                 struct manifest *manifest, struct error *error)
{
    AUTO_MANIFEST struct manifest found = {0};
    int status = list(tree, path, &found, error);
    for (size_t i = 0; (status == 0 || tree->skipped) && i < found.count; i++) {
        struct error cause;
        struct entry *entry = &found.entries[i];
        if ((entry->is_folder ? manifest_add(manifest, entry, &cause)
                              : capture_file(tree, entry, store, manifest, &cause)) < 0 &&
            status == 0)
            status = fail_code(error, cause.code, "%s", cause.text);
    }
    manifest_sort(manifest);
    return status;
}

int tree_make_room(const struct tree *tree, const struct entry *entry, struct error *error)
{
    char full[PATH_MAX];
    if (full_path(full, tree, entry->path, error) < 0)
        return -1;
    /* A folder that is only implied may be entered by whoever may read the file. */
    mode_t mode = entry->is_folder ? entry->mode : entry->mode | (entry->mode & 0444) >> 2;
    ACT_AS(tree->user);
    return folder_create(entry->is_folder ? full : dirname(full), mode | S_IRWXU, error);
}

int tree_publish(const struct tree *tree, const struct entry *entry, const char *store,
                 struct error *error)
{
    char full[PATH_MAX];
    char digest[DIGEST_SIZE];
    int64_t size;
    if (full_path(full, tree, entry->path, error) < 0 || tree_make_room(tree, entry, error) < 0)
        return -1;
    if (entry->is_folder)
        return 0;
    AUTO_CLOSE int blob = blobs_open(store, entry->digest, &size, error);
    if (blob < 0)
        return -1;
    ACT_AS(tree->user);
    AUTO(draft_discard) struct draft draft = {0};
    if (draft_open(&draft, full, entry->mode, error) < 0)
        return -1;
    if (digest_file(digest, blob, size, draft.fd) < 0)
        return fail_errno(error, "cannot write %s", full);
    if (strcmp(digest, entry->digest) != 0)
        return fail(error, "the stored copy of %s is damaged", entry->path);
    return draft_commit(&draft, error);
}
