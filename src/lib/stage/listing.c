/* fts(3) will not do: it reads a whole folder before a limit can stop it, and enters /proc/PID. */
#include "lib/stage/listing.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/param.h>

#include "lib/base/path.h"
#include "lib/base/text.h"
#include "lib/job/job_paths.h"
#include "lib/stage/digest_cache.h"
#include "lib/stage/links.h"

#define PATHS_MIB_MAX 32 /* which keeps a manifest within JSON_BLOB_MAX */

struct walk {
    const struct tree *tree;
    struct tree as_is; /* for the thread that is the user already */
    struct manifest *found;
    const struct link_rules *links; /* for a checkpoint */
    struct travel *travel;    /* for inputs or outputs. With neither, every link is followed */
    int links_followed;       /* on the way to `path`, by those rules */
    struct listing_size size; /* with what is left out */
    bool is_full;
    char path[PATH_MAX];
    int depth;
    struct stat above[TREE_DEPTH_MAX + 1];
};

const char *listing_shown(char shown[PATH_MAX], const struct tree *tree, const char *path)
{
    return tree->record ? job_path_shown(shown, tree->record, path) : path;
}

int listing_skip(const struct tree *tree, const char *path, const char *cause, struct error *error)
{
    char shown[PATH_MAX];
    if (!tree->skipped)
        return fail_code(error, EINVAL, "%s/%s: %s", text_equal(tree->root, "/") ? "" : tree->root,
                         path, cause);
    text_append(tree->skipped, tree->skipped_size, "%s%s: %s", *tree->skipped ? "; " : "",
                listing_shown(shown, tree, path), cause);
    return 0;
}

/* Other codes say that there is nothing to read, as at the end of a dangling link. */
static void note_unreadable(const struct tree *tree, int code)
{
    if (tree->has_unreadable && code != ENOENT && code != ENOTDIR && code != ELOOP && code != ENXIO)
        *tree->has_unreadable = true;
}

int listing_skip_unreadable(const struct tree *tree, const char *path, int code,
                            struct error *error)
{
    note_unreadable(tree, code);
    return listing_skip(tree, path, strerrordesc_np(code), error);
}

static int skip(const struct walk *walk, const char *cause, struct error *error)
{
    return listing_skip(walk->tree, walk->path, cause, error);
}

static int skip_unreadable(const struct walk *walk, int code, struct error *error)
{
    return listing_skip_unreadable(walk->tree, walk->path, code, error);
}

static int count_text(struct listing_size *size, const char *text, struct error *error)
{
    for (; *text; text++)
        size->text_bytes += (unsigned char)*text < ' ' ? strlen("\\u0000") : 1;
    if (size->text_bytes > PATHS_MIB_MAX << 20)
        return fail_code(error, EINVAL,
                         "the paths are over %d MiB together; pack the files into an archive",
                         PATHS_MIB_MAX);
    return 0;
}

int listing_count(struct listing_size *size, const char *path, struct error *error)
{
    return count_text(size, path, error) < 0 ? -1 : manifest_check_count(++size->count, error);
}

void listing_set_time(struct entry *entry, const struct stat *status)
{
    const int64_t most_seconds = INT64_MAX / NANOSECONDS - 1;
    int64_t seconds = MAX(MIN(status->st_mtim.tv_sec, most_seconds), -most_seconds);
    entry->has_time = true;
    entry->modified_ns = seconds * NANOSECONDS + status->st_mtim.tv_nsec;
}

/* The entry at the walk's path. */
static struct entry describe(struct walk *walk, const struct stat *status)
{
    struct entry entry = {walk->path, S_ISDIR(status->st_mode),
                          .mode = status->st_mode & ACCESSPERMS};
    if (walk->travel && S_ISREG(status->st_mode))
        entry.size = status->st_size;
    if (walk->links || (walk->travel && S_ISREG(status->st_mode)))
        listing_set_time(&entry, status);
    if (walk->links && entry.is_folder)
        entry.mode = status->st_mode & FOLDER_MODES;
    return entry;
}

static int skip_without_status(const struct walk *walk, int folder, const char *name,
                               struct error *error)
{
    int code = errno;
    struct stat link;
    if (fstatat(folder, name, &link, AT_SYMLINK_NOFOLLOW) == 0) {
        note_unreadable(walk->tree, code);
        return skip(walk, "a symbolic link leads to nothing that can be read", error);
    }
    /* A temporary file may be gone already, and not every node writes every output. */
    if (code == ENOENT && (walk->depth > 0 || walk->tree->skipped))
        return 0;
    return skip_unreadable(walk, code, error);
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
            status |= listing_skip_unreadable(walk->tree, item->d_name, ENAMETOOLONG, error);
        if (walk->is_full || (status < 0 && !walk->tree->skipped))
            return -1;
    }
    walk->path[length] = '\0';
    return errno ? status | skip_unreadable(walk, errno, error) : status;
}

static const struct entry *find_input(const struct walk *walk)
{
    const struct manifest *inputs = walk->travel ? walk->travel->inputs : NULL;
    return inputs ? manifest_find(inputs, walk->path) : NULL;
}

/* Whether the job has found this folder there, so that it is no output. */
static bool is_given_folder(const struct walk *walk)
{
    const struct entry *input = find_input(walk);
    if (input)
        return input->is_folder;
    return walk->travel && walk->travel->inputs && text_equal(walk->path, ".") &&
           json_flag(walk->travel->record, "implicit_outputs");
}

static int enter(struct walk *walk, const struct stat *status, struct error *error)
{
    struct error closed;
    int fd = tree_open(&walk->as_is, walk->path, O_RDONLY | O_DIRECTORY, 0, &closed);
    if (fd < 0)
        return closed.code == ENOENT ? 0 : skip_unreadable(walk, closed.code, error);
    DIR *folder = fdopendir(fd);
    if (!folder) {
        close(fd);
        return fail_memory(error);
    }
    struct entry entry = describe(walk, status);
    walk->above[walk->depth++] = *status;
    int result = is_given_folder(walk) ? 0 : manifest_add(walk->found, &entry, error);
    if (result == 0)
        result = visit_each(walk, folder, error);
    walk->depth--;
    closedir(folder);
    return result;
}

/* `status` is not that of a link. */
static int visit_target(struct walk *walk, const struct stat *status, struct error *error)
{
    if (!S_ISREG(status->st_mode) && !S_ISDIR(status->st_mode))
        return walk->links ? 0 : skip(walk, "neither a file nor a folder", error);
    if (is_above(walk, status))
        return skip(walk, "a symbolic link leads back to a folder above it", error);
    if (walk->depth > TREE_DEPTH_MAX)
        return fail_code(error, EINVAL, "%s is more than %d folders deep", walk->path,
                         TREE_DEPTH_MAX);
    if (S_ISDIR(status->st_mode))
        return enter(walk, status, error);
    struct entry entry = describe(walk, status);
    return manifest_add(walk->found, &entry, error);
}

static int add_link(struct walk *walk, const struct stat *status, char *text, bool is_rooted,
                    struct error *error)
{
    struct entry entry = describe(walk, status);
    entry.link = text;
    entry.link_is_rooted = is_rooted;
    if (count_text(&walk->size, text, error) < 0)
        return -1;
    return manifest_add(walk->found, &entry, error);
}

static int visit_link(struct walk *walk, int folder, const char *name, const struct stat *status,
                      struct error *error)
{
    struct link link;
    struct stat target;
    if (link_read(&link, walk->links, folder, name, walk->path, walk->links_followed > 0, error) <
        0)
        return error->code == ENOENT ? 0 : -1;
    if (link.target_vanishes && lstat(link.real, &target) == 0 && !is_above(walk, &target)) {
        walk->links_followed++;
        int result = visit_target(walk, &target, error);
        walk->links_followed--;
        return result;
    }
    return add_link(walk, status, link.text, link.is_rooted, error);
}

/* A file that has not changed since it was last read need not even be opened. */
static int add_travelling_file(struct walk *walk, int folder, const char *name,
                               const struct stat *status, struct error *error)
{
    if (travel_is_log(walk->travel, walk->path) ||
        travel_is_untouched(walk->travel, walk->path, status))
        return 0;
    struct entry entry = describe(walk, status);
    if (digest_cache_recall(status, entry.digest) && faccessat(folder, name, R_OK, AT_EACCESS) < 0)
        *entry.digest = '\0';
    return manifest_add(walk->found, &entry, error);
}

/* `status` is not that of a link. */
static int visit_travelling_target(struct walk *walk, int folder, const char *name,
                                   const struct stat *status, struct error *error)
{
    if (S_ISREG(status->st_mode) && walk->depth <= TREE_DEPTH_MAX)
        return add_travelling_file(walk, folder, name, status, error);
    /* Tools leave sockets and pipes about, and an overlay has a device for a file that is gone. */
    bool is_named_input = walk->depth == 0 && !walk->travel->inputs;
    bool is_special = !S_ISREG(status->st_mode) && !S_ISDIR(status->st_mode);
    if ((is_special && !is_named_input) || is_above(walk, status))
        return 0;
    return visit_target(walk, status, error);
}

static int visit_travelling_link(struct walk *walk, int folder, const char *name,
                                 const struct stat *status, struct error *error)
{
    char text[PATH_MAX] = "";
    char real[PATH_MAX];
    struct stat target;
    if (readlinkat(folder, name, text, sizeof text - 1) < 0)
        return errno == ENOENT ? 0 : skip_unreadable(walk, errno, error);
    const struct entry *input = find_input(walk);
    if ((input && text_equal(input->link, text)) || travel_is_log(walk->travel, walk->path))
        return 0;
    enum link_fate fate = travel_judge_link(walk->travel, walk->path, text);
    if (fate == LINK_STAYS)
        return add_link(walk, status, text, false, error);
    errno = ENOENT;
    if (fate == LINK_IS_LOST || tree_resolve(real, walk->tree, walk->path) < 0 ||
        lstat(real, &target) < 0)
        return skip_without_status(walk, folder, name, error);
    return visit_travelling_target(walk, AT_FDCWD, real, &target, error);
}

static int visit_travelling(struct walk *walk, int folder, const char *name, struct error *error)
{
    struct stat status;
    /* A named path has a walk of its own. */
    if (walk->depth > 0 &&
        (travel_names(walk->travel, walk->path) || travel_excludes(walk->travel, walk->path)))
        return 0;
    if (!find_input(walk) && (walk->is_full = listing_count(&walk->size, walk->path, error) < 0))
        return -1;
    if (fstatat(folder, name, &status, AT_SYMLINK_NOFOLLOW) < 0)
        return skip_without_status(walk, folder, name, error);
    if (S_ISLNK(status.st_mode))
        return visit_travelling_link(walk, folder, name, &status, error);
    return visit_travelling_target(walk, folder, name, &status, error);
}

static int visit(struct walk *walk, int folder, const char *name, struct error *error)
{
    struct stat status;
    if (walk->travel)
        return visit_travelling(walk, folder, name, error);
    if ((walk->is_full = listing_count(&walk->size, walk->path, error) < 0))
        return -1;
    if (fstatat(folder, name, &status, walk->links ? AT_SYMLINK_NOFOLLOW : 0) < 0)
        return skip_without_status(walk, folder, name, error);
    if (S_ISLNK(status.st_mode))
        return visit_link(walk, folder, name, &status, error);
    return visit_target(walk, &status, error);
}

static int walk_from(struct walk *walk, const char *path, struct error *error)
{
    char full[PATH_MAX];
    if (tree_path(full, walk->tree, path, error) < 0)
        return -1;
    if (!path_normalise(walk->path, path))
        return fail_code(error, EINVAL, "the path '%s' leaves its folder", path);
    walk->as_is = (struct tree){
        .root = walk->tree->root, .seen_at = walk->tree->seen_at, .beside = walk->tree->beside};
    ACT_AS(walk->tree->user);
    return visit(walk, AT_FDCWD, full, error);
}

int listing_make(struct manifest *found, const struct tree *tree, const char *path,
                 const struct manifest *earlier, struct error *error)
{
    struct walk walk = {.tree = tree, .found = found};
    for (size_t i = 0; i < earlier->count; i++)
        if (listing_count(&walk.size, earlier->entries[i].path, error) < 0)
            return -1;
    return walk_from(&walk, path, error);
}

int listing_make_exact(struct manifest *found, const struct tree *tree, const char *path,
                       const char *scratch, struct error *error)
{
    struct link_rules links;
    if (link_rules_make(&links, tree, scratch, error) < 0)
        return -1;
    return walk_from(&(struct walk){.tree = tree, .found = found, .links = &links}, path, error);
}

/* The walk begins in the real folder that holds the path, so that a link there is judged too. */
static int walk_named(struct walk *walk, const char *path, struct error *error)
{
    char folder[PATH_MAX];
    char real[PATH_MAX];
    if (!path_normalise(walk->path, path))
        return fail_code(error, EINVAL, "the path '%s' leaves its folder", path);
    const char *name = basename(walk->path);
    TEXT_PUT(folder, "%.*s.", (int)(name - walk->path), walk->path);
    if (tree_resolve(real, walk->tree, folder) < 0) {
        bool is_absent = errno == ENOENT && walk->tree->skipped;
        return is_absent ? 0 : skip_unreadable(walk, errno, error);
    }
    if (!TEXT_APPEND(real, "/%s", name))
        return skip_unreadable(walk, ENAMETOOLONG, error);
    return visit(walk, AT_FDCWD, real, error);
}

static bool is_repeated(const struct travel *travel, size_t index)
{
    for (size_t i = 0; i < index; i++)
        if (text_equal(travel_named(travel, i), travel_named(travel, index)))
            return true;
    return false;
}

int listing_make_travelling(struct manifest *found, struct travel *travel, struct error *error)
{
    const struct tree *tree = travel->tree;
    struct walk walk = {.tree = tree,
                        .as_is = {.root = tree->root, .seen_at = tree->seen_at},
                        .found = found,
                        .travel = travel};
    int status = 0;
    const char *path;
    ACT_AS(tree->user);
    for (size_t i = 0; (path = travel_named(travel, i)); i++) {
        if (!is_repeated(travel, i))
            status |= walk_named(&walk, path, error);
        if (walk.is_full || (status < 0 && !tree->skipped))
            return -1;
    }
    return status;
}
