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
#include "stage/known.h"
#include "stage/turn.h"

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

struct capture {
    const struct tree *tree;
    const char *store;
    bool copies;
    struct batch batch;
    struct manifest *manifest;
};

/* Sets the entry's digest, and returns its size. */
static int64_t read_file(struct capture *capture, int fd, int64_t size, struct entry *entry,
                         struct error *error)
{
    const char *store = capture->store;
    bool has_room = !store || blobs_check_room(store, size, error) == 0;
    if (!has_room && error->code != ENOSPC)
        return -1;
    if (capture->copies && has_room) {
        /* Nodes may be waiting for the files before this one. */
        if (size >= BATCH_BYTES && batch_commit(&capture->batch, error) < 0)
            return -1;
        return blobs_add_file(store, fd, size, entry->digest, &capture->batch, error);
    }
    if ((size = digest_file(entry->digest, fd, size, NO_COPY)) < 0)
        return fail_errno(error, "cannot read it");
    /* A full store may have this file already, from another job. */
    return !capture->copies || blobs_claim(store, entry->digest) ? size : -1;
}

/* The same, unless this or another thread has read the file as it is now. */
static int64_t take_in(struct capture *capture, int fd, const struct stat *status,
                       struct entry *entry, struct error *error)
{
    if (!known_is_settled(fd, status))
        return read_file(capture, fd, status->st_size, entry, error);
    char name[DIGEST_SIZE];
    TEXT_PUT(name, "%d %jx %jx", capture->copies, (uintmax_t)status->st_dev,
             (uintmax_t)status->st_ino);
    AUTO_TURN struct turn turn;
    turn_take(&turn, name);
    if (known_recall(status, entry->digest) &&
        (!capture->copies || blobs_claim(capture->store, entry->digest)))
        return status->st_size;
    int64_t size = read_file(capture, fd, status->st_size, entry, error);
    /* If it changed meanwhile, it never has this status again. */
    if (size == status->st_size)
        known_remember(status, entry->digest);
    return size;
}

static int capture_entry(struct capture *capture, struct entry entry, struct error *error)
{
    const struct tree *tree = capture->tree;
    struct stat status;
    if (entry.is_folder || (*entry.digest && blobs_claim(capture->store, entry.digest)))
        return manifest_add(capture->manifest, &entry, error);
    AUTO_CLOSE int fd = tree_open(tree, entry.path, O_RDONLY, 0, error);
    if (fd < 0 && error->code == ENOENT)
        return 0; /* a temporary file, renamed or removed since it was listed */
    if (fd < 0)
        return skip(tree, entry.path, strerrordesc_np(error->code), error);
    if (fstat(fd, &status) < 0 || !S_ISREG(status.st_mode))
        return skip(tree, entry.path, "neither a file nor a folder", error);
    entry.size = take_in(capture, fd, &status, &entry, error);
    return entry.size < 0 ? fail_in(error, "%s", entry.path)
                          : manifest_add(capture->manifest, &entry, error);
}

/* `status` is that of the listing. The first error is the one that is told. */
static int capture_listed(struct capture *capture, const struct manifest *listed, int status,
                          struct error *error)
{
    struct error cause;
    for (size_t i = 0; (status == 0 || capture->tree->skipped) && i < listed->count; i++)
        if (capture_entry(capture, listed->entries[i], &cause) < 0 && status == 0)
            status = fail_code(error, cause.code, "%s", cause.text);
    manifest_sort(capture->manifest);
    if (batch_commit(&capture->batch, &cause) < 0 && status == 0)
        status = fail_code(error, cause.code, "%s", cause.text);
    return status;
}

static int capture_path(struct capture *capture, const char *path, struct error *error)
{
    AUTO_MANIFEST struct manifest listed = {0};
    int status = list(capture->tree, path, &listed, error);
    return capture_listed(capture, &listed, status, error);
}

int tree_survey(const struct tree *tree, const char *path, const char *store,
                struct manifest *manifest, struct error *error)
{
    struct capture capture = {.tree = tree, .store = store, .manifest = manifest};
    return capture_path(&capture, path, error);
}

int tree_capture(const struct tree *tree, const char *path, const char *store,
                 struct manifest *manifest, struct error *error)
{
    struct capture capture = {.tree = tree, .store = store, .copies = true, .manifest = manifest};
    return capture_path(&capture, path, error);
}

int tree_capture_surveyed(const struct tree *tree, const struct manifest *surveyed,
                          const char *store, struct manifest *manifest, struct error *error)
{
    struct capture capture = {.tree = tree, .store = store, .copies = true, .manifest = manifest};
    return capture_listed(&capture, surveyed, 0, error);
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

/* Gives a file that has no name the draft's place. */
static bool adopt(struct draft *draft, int unnamed)
{
    char path[64];
    TEXT_PUT(path, "/proc/self/fd/%d", unnamed);
    char linked[PATH_MAX];
    if (!TEXT_PUT(linked, "%s+", draft->temporary) || futimens(unnamed, NULL) < 0 ||
        linkat(AT_FDCWD, path, AT_FDCWD, linked, AT_SYMLINK_FOLLOW) < 0)
        return false;
    draft_discard(draft);
    TEXT_PUT(draft->temporary, "%s", linked);
    draft->fd = fcntl(unnamed, F_DUPFD_CLOEXEC, 0);
    return true;
}

static int write_draft(struct draft *draft, const struct tree *tree, const struct entry *entry,
                       int blob, int copy, struct error *error)
{
    char full[PATH_MAX];
    char digest[DIGEST_SIZE];
    if (full_path(full, tree, entry->path, error) < 0)
        return -1;
    ACT_AS(tree->user);
    if (draft_open(draft, full, entry->mode, error) < 0)
        return -1;
    if (copy != NO_COPY && adopt(draft, copy))
        return 0;
    if (digest_file(digest, blob, INT64_MAX, draft->fd) < 0)
        error_set_errno(error, "cannot write %s", full);
    else if (strcmp(digest, entry->digest) != 0)
        error_set(error, 0, "the stored copy of %s is damaged", entry->path);
    else
        return 0;
    draft_discard(draft);
    return -1;
}

int tree_publish(const struct tree *tree, const struct entry *entry, const char *store, int copy,
                 struct batch *batch, struct error *error)
{
    int64_t size;
    struct draft draft;
    if (tree_make_room(tree, entry, error) < 0)
        return -1;
    if (entry->is_folder)
        return 0;
    AUTO_CLOSE int blob = blobs_open(store, entry->digest, &size, error);
    if (blob < 0 || write_draft(&draft, tree, entry, blob, copy, error) < 0)
        return -1;
    return batch_add(batch, &draft, size, error);
}
