/* The part of tree.h that reads: it digests a tree's files, and copies them into a store. */
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>

#include "lib/base/text.h"
#include "lib/stage/blobs.h"
#include "lib/stage/digest_cache.h"
#include "lib/stage/listing.h"
#include "lib/stage/turn.h"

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
    const struct stop_check *check = capture->tree->stop_check;
    bool has_room = !store || blobs_check_room(store, size, error) == 0;
    if (!has_room && error->code != ENOSPC)
        return -1;
    if (capture->copies && has_room) {
        /* Nodes may be waiting for the files before this one. */
        if (size >= BATCH_BYTES && batch_commit(&capture->batch, error) < 0)
            return -1;
        return blobs_add_file(store, fd, size, entry->digest, &capture->batch, check, error);
    }
    if ((size = digest_file_until(entry->digest, fd, size, NO_COPY, check)) < 0)
        return fail_errno(error, "cannot read it");
    /* A full store may have this file already, from another job. */
    return !capture->copies || blobs_claim(store, entry->digest) ? size : -1;
}

/* The same, unless this or another thread has read the file as it is now. */
static int64_t take_in(struct capture *capture, int fd, const struct stat *status,
                       struct entry *entry, struct error *error)
{
    if (!digest_cache_is_settled(fd, status))
        return read_file(capture, fd, status->st_size, entry, error);
    char name[DIGEST_SIZE];
    TEXT_PUT(name, "%d %jx %jx", capture->copies, (uintmax_t)status->st_dev,
             (uintmax_t)status->st_ino);
    AUTO_TURN struct turn turn;
    turn_take(&turn, name);
    if (digest_cache_recall(status, entry->digest) &&
        (!capture->copies || blobs_claim(capture->store, entry->digest)))
        return status->st_size;
    int64_t size = read_file(capture, fd, status->st_size, entry, error);
    /* If it changed meanwhile, it never has this status again. */
    if (size == status->st_size)
        digest_cache_remember(status, entry->digest);
    return size;
}

static int capture_entry(struct capture *capture, struct entry entry, struct error *error)
{
    const struct tree *tree = capture->tree;
    struct stat status;
    if (!entry_is_file(&entry) ||
        (*entry.digest && (!capture->copies || blobs_claim(capture->store, entry.digest))))
        return manifest_add(capture->manifest, &entry, error);
    AUTO_CLOSE int fd = tree_open(tree, entry.path, O_RDONLY, 0, error);
    if (fd < 0 && error->code == ENOENT)
        return 0; /* a temporary file, renamed or removed since it was listed */
    if (fd < 0)
        return listing_skip_unreadable(tree, entry.path, error->code, error);
    if (fstat(fd, &status) < 0 || !S_ISREG(status.st_mode))
        return listing_skip(tree, entry.path, "neither a file nor a folder", error);
    if (entry.has_time)
        listing_set_time(&entry, &status); /* it may have been replaced since it was listed */
    entry.size = take_in(capture, fd, &status, &entry, error);
    if (entry.size < 0 && error->code == EIO && tree->has_unreadable)
        *tree->has_unreadable = true;
    char shown[PATH_MAX];
    if (entry.size < 0)
        return fail_in(error, "%s", listing_shown(shown, tree, entry.path));
    return manifest_add(capture->manifest, &entry, error);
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

int tree_survey_listed(const struct tree *tree, const struct manifest *listed, const char *store,
                       struct manifest *manifest, struct error *error)
{
    struct capture capture = {.tree = tree, .store = store, .manifest = manifest};
    return capture_listed(&capture, listed, 0, error);
}

int tree_capture(const struct tree *tree, const char *path, const char *store,
                 struct manifest *manifest, struct error *error)
{
    struct capture capture = {.tree = tree, .store = store, .copies = true, .manifest = manifest};
    AUTO_MANIFEST struct manifest listed = {0};
    int status = listing_make(&listed, tree, path, manifest, error);
    return capture_listed(&capture, &listed, status, error);
}

int tree_capture_surveyed(const struct tree *tree, const struct manifest *surveyed,
                          const char *store, struct manifest *manifest, struct error *error)
{
    struct capture capture = {.tree = tree, .store = store, .copies = true, .manifest = manifest};
    return capture_listed(&capture, surveyed, 0, error);
}
