/* fts(3) will not do: it reads a whole folder before a limit can stop it, and enters /proc/PID. */
#include "lib/stage/listing.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

#include "lib/base/path.h"
#include "lib/base/text.h"

#define PATHS_MIB_MAX 32 /* which keeps a manifest within JSON_BLOB_MAX */

struct walk {
    const struct tree *tree;
    struct tree as_is; /* for the thread that is the user already */
    struct manifest *found;
    size_t count; /* with those that are left out */
    size_t path_bytes;
    bool is_full;
    char path[PATH_MAX];
    int depth;
    struct stat above[TREE_DEPTH_MAX + 1];
};

int listing_skip(const struct tree *tree, const char *path, const char *cause, struct error *error)
{
    if (!tree->skipped)
        return fail_code(error, EINVAL, "%s/%s: %s", tree->root, path, cause);
    text_append(tree->skipped, tree->skipped_size, "%s%s: %s", *tree->skipped ? "; " : "", path,
                cause);
    return 0;
}

static int skip(const struct walk *walk, const char *cause, struct error *error)
{
    return listing_skip(walk->tree, walk->path, cause, error);
}

static int count_in(struct walk *walk, const char *path, struct error *error)
{
    for (; *path; path++)
        walk->path_bytes += (unsigned char)*path < ' ' ? strlen("\\u0000") : 1;
    if (walk->path_bytes > PATHS_MIB_MAX << 20)
        return fail_code(error, EINVAL,
                         "the paths are over %d MiB together; pack the files into an archive",
                         PATHS_MIB_MAX);
    return manifest_check_count(++walk->count, error);
}

static int skip_unreadable(const struct walk *walk, int folder, const char *name,
                           struct error *error)
{
    int code = errno;
    struct stat link;
    if (fstatat(folder, name, &link, AT_SYMLINK_NOFOLLOW) == 0)
        return skip(walk, "a symbolic link leads to nothing that can be read", error);
    /* A temporary file may be gone already, and not every node writes every output. */
    if (code == ENOENT && (walk->depth > 0 || walk->tree->skipped))
        return 0;
    return skip(walk, strerrordesc_np(code), error);
}

static bool is_above(const struct walk *walk, const struct stat *status)
{
    for (int i = 0; i < walk->depth; i++)
        if (walk->above[i].st_ino == status->st_ino && walk->above[i].st_dev == status->st_dev)
            return true;
    return false;
}

static int visit(struct walk *walk, int folder, const char *name, struct error *error);

static int visit_each(struct walk *walk, DIR *folder, struct error *error)
{
    size_t length = text_equal(walk->path, ".") ? 0 : strlen(walk->path);
    int status = 0;
    for (const struct dirent *item; (errno = 0, item = readdir(folder));) {
        if (text_equal(item->d_name, ".") || text_equal(item->d_name, ".."))
            continue;
        if (text_put(walk->path + length, PATH_MAX - length, length ? "/%s" : "%s", item->d_name))
            status |= visit(walk, dirfd(folder), item->d_name, error);
        else
            status |= listing_skip(walk->tree, item->d_name, "the path is too long", error);
        if (walk->is_full || (status < 0 && !walk->tree->skipped))
            return -1;
    }
    walk->path[length] = '\0';
    return errno ? status | skip(walk, strerrordesc_np(errno), error) : status;
}

static int enter(struct walk *walk, const struct stat *status, struct error *error)
{
    struct error closed;
    int fd = tree_open(&walk->as_is, walk->path, O_RDONLY | O_DIRECTORY, 0, &closed);
    if (fd < 0)
        return closed.code == ENOENT ? 0 : skip(walk, strerrordesc_np(closed.code), error);
    DIR *folder = fdopendir(fd);
    if (!folder) {
        close(fd);
        return fail_memory(error);
    }
    struct entry entry = {walk->path, true, .mode = status->st_mode & ACCESSPERMS};
    walk->above[walk->depth++] = *status;
    int result =
        manifest_add(walk->found, &entry, error) < 0 ? -1 : visit_each(walk, folder, error);
    walk->depth--;
    closedir(folder);
    return result;
}

static int visit(struct walk *walk, int folder, const char *name, struct error *error)
{
    struct stat status;
    if ((walk->is_full = count_in(walk, walk->path, error) < 0))
        return -1;
    if (fstatat(folder, name, &status, 0) < 0)
        return skip_unreadable(walk, folder, name, error);
    if (!S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode))
        return skip(walk, "neither a file nor a folder", error);
    if (is_above(walk, &status))
        return skip(walk, "a symbolic link leads back to a folder above it", error);
    if (walk->depth > TREE_DEPTH_MAX)
        return fail_code(error, EINVAL, "%s is more than %d folders deep", walk->path,
                         TREE_DEPTH_MAX);
    if (S_ISDIR(status.st_mode))
        return enter(walk, &status, error);
    struct entry entry = {walk->path, .mode = status.st_mode & ACCESSPERMS};
    return manifest_add(walk->found, &entry, error);
}

int listing_make(struct manifest *found, const struct tree *tree, const char *path,
                 const struct manifest *earlier, struct error *error)
{
    char full[PATH_MAX];
    struct walk walk = {.tree = tree, .as_is = {.root = tree->root}, .found = found};
    for (size_t i = 0; i < earlier->count; i++)
        if (count_in(&walk, earlier->entries[i].path, error) < 0)
            return -1;
    if (tree_path(full, tree, path, error) < 0)
        return -1;
    if (!path_normalise(walk.path, path))
        return fail_code(error, EINVAL, "the path '%s' leaves its folder", path);
    ACT_AS(tree->user);
    return visit(&walk, AT_FDCWD, full, error);
}
