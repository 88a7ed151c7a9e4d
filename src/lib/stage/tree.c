#include "lib/stage/tree.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <pthread.h>
#include <string.h>
#include <sys/stat.h>

#include "lib/base/file.h"
#include "lib/base/text.h"
#include "lib/base/token.h"
#include "lib/stage/blobs.h"
#include "lib/stage/conflict.h"

int tree_path(char full[PATH_MAX], const struct tree *tree, const char *path, struct error *error)
{
    if (!text_put(full, PATH_MAX, "%s/%s", text_equal(tree->root, "/") ? "" : tree->root, path))
        return fail_code(error, ENAMETOOLONG, "the path is too long: %s", path);
    return 0;
}

static int link_rule(const struct tree *tree)
{
    return tree->follows_no_links ? O_NOFOLLOW : 0;
}

int tree_open(const struct tree *tree, const char *path, int flags, mode_t mode,
              struct error *error)
{
    char full[PATH_MAX];
    if (tree_path(full, tree, path, error) < 0)
        return -1;
    if ((!tree->seen_at && !tree->beside) || tree->follows_no_links)
        return identity_open(tree->user, full, flags | link_rule(tree), mode, error);
    ACT_AS(tree->user);
    int fd = identity_open(NULL, full, flags | O_NOFOLLOW, mode, error);
    if (fd >= 0 || (error->code != ELOOP && error->code != ENOTDIR))
        return fd;
    if (tree_resolve(full, tree, path) < 0)
        return fail_errno(error, "cannot read %s", path);
    return identity_open(NULL, full, flags | O_NOFOLLOW, mode, error);
}

/* Opens a folder, after making what is missing of it. */
static int reach_folder(const struct tree *tree, char *path, mode_t mode, struct error *error)
{
    int flags = O_PATH | O_DIRECTORY | link_rule(tree);
    int fd = identity_open(NULL, path, flags, 0, error);
    char *slash = strrchr(path, '/');
    if (fd >= 0 || error->code != ENOENT || !slash || slash == path)
        return fd;
    *slash = '\0';
    AUTO_CLOSE int parent = reach_folder(tree, path, mode, error);
    *slash = '/';
    if (parent < 0)
        return -1;
    if (slash[1] && mkdirat(parent, slash + 1, mode) < 0 && errno != EEXIST)
        return fail_errno(error, "cannot create %s", path);
    return identity_open(NULL, path, flags, 0, error);
}

int tree_make_room(const struct tree *tree, const struct entry *entry, struct error *error)
{
    char full[PATH_MAX];
    if (tree_path(full, tree, entry->path, error) < 0)
        return -1;
    /* A folder that is only implied may be entered by whoever may read the file. */
    mode_t mode = entry->is_folder ? entry->mode : entry->mode | (entry->mode & 0444) >> 2;
    ACT_AS(tree->user);
    AUTO_CLOSE int fd =
        reach_folder(tree, entry->is_folder ? full : dirname(full), mode | S_IRWXU, error);
    return fd < 0 ? -1 : 0;
}

struct digesting {
    int fd;
    char *digest;
};

static void *run_digest(void *argument)
{
    const struct digesting *digesting = argument;
    digest_file(digesting->digest, digesting->fd, INT64_MAX, NO_COPY);
    return NULL;
}

/* A digest takes longer than a copy and its flush, so a large blob gets a thread for it. */
static int copy_and_digest(char digest[DIGEST_SIZE], int blob, int64_t size, int copy)
{
    pthread_t thread;
    struct digesting digesting = {blob, digest};
    if (size < BATCH_BYTES || pthread_create(&thread, NULL, run_digest, &digesting) != 0)
        return digest_file(digest, blob, INT64_MAX, copy) < 0 ? -1 : 0;
    int status = file_copy(blob, copy) < 0 ? -1 : fdatasync(copy);
    int code = errno;
    pthread_join(thread, NULL);
    errno = code;
    return status;
}

static int write_draft(struct draft *draft, const struct tree *tree, const struct entry *entry,
                       int blob, int64_t size, struct error *error)
{
    char full[PATH_MAX];
    char digest[DIGEST_SIZE] = "";
    if (tree_path(full, tree, entry->path, error) < 0)
        return -1;
    ACT_AS(tree->user);
    if (draft_open(draft, full, entry->mode, error) < 0)
        return -1;
    if (copy_and_digest(digest, blob, size, draft->fd) < 0) {
        error_set_errno(error, "cannot write %s", full);
    } else if (!text_equal(digest, entry->digest)) {
        error_set(error, EIO, "the copy of %s has another digest", entry->path);
    } else {
        mark_put(draft->temporary, full, tree->mark);
        return 0;
    }
    draft_discard(draft);
    return -1;
}

int tree_publish(const struct tree *tree, const struct entry *entry, const char *store,
                 struct batch *batch, struct error *error)
{
    int64_t size;
    struct draft draft;
    struct error rot;
    if (tree_make_room(tree, entry, error) < 0)
        return -1;
    if (!entry_is_file(entry))
        return 0;
    AUTO_CLOSE int blob = blobs_require(store, entry->digest, &size, error);
    if (blob < 0)
        return fail_in(error, "%s", entry->path);
    if (write_draft(&draft, tree, entry, blob, size, error) == 0)
        return batch_add(batch, &draft, size, error);
    if (error->code == EIO && blobs_check(store, entry->digest, &rot) < 0 && rot.code == ENODATA)
        return fail_code(error, ENODATA, "the stored copy of %s is damaged", entry->path);
    return -1;
}

int tree_publish_link(const struct tree *tree, const struct entry *entry, struct error *error)
{
    char full[PATH_MAX];
    char draft[PATH_MAX];
    char unique[TOKEN_SIZE];
    if (tree_path(full, tree, entry->path, error) < 0 || tree_make_room(tree, entry, error) < 0)
        return -1;
    token_create(unique);
    int folder_length = (int)(strrchr(full, '/') - full);
    ACT_AS(tree->user);
    errno = ENAMETOOLONG;
    if (!TEXT_PUT(draft, "%.*s/.eros-draft-%s", folder_length, full, unique) ||
        symlink(entry->link, draft) < 0)
        return fail_errno(error, "cannot write %s", full);
    mark_put(draft, full, tree->mark);
    if (rename(draft, full) < 0) {
        error_set_errno(error, "cannot write %s", full);
        unlink(draft);
        return -1;
    }
    AUTO_CLOSE int folder = open(dirname(draft), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder >= 0)
        fsync(folder);
    return 0;
}
