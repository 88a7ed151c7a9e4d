#include "plugins/spank/mount_point.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>

#include "lib/base/path.h"
#include "lib/base/text.h"
#include "lib/job/job_paths.h"
#include "plugins/spank/mounts.h"

/* A path as the node has it, with its links resolved. */
struct location {
    char existing[PATH_MAX];
    char missing[PATH_MAX]; /* what follows, or "." */
    char whole[PATH_MAX];
};

static int locate(struct location *location, const char *path, const struct job_user *user,
                  struct error *error)
{
    char start[PATH_MAX];
    char normal[PATH_MAX];
    if (*path != '/' || !path_normalise(normal, path + strspn(path, "/")) ||
        !path_join(start, "/", normal))
        return fail(error, "it is no plain full path");
    TEXT_PUT(location->whole, "%s", start);
    WITH_RIGHTS_OF(user);
    while (!realpath(start, location->existing)) {
        if (errno != ENOENT)
            return fail_errno(error, "cannot look at the node's own");
        path_to_parent(start);
    }
    TEXT_PUT(location->missing, "%s", path_below(location->whole, start));
    if (!path_join(location->whole, location->existing, location->missing))
        return fail(error, "the path is too long");
    return 0;
}

static bool overlaps(const char *path, const char *folder)
{
    char real[PATH_MAX];
    return realpath(folder, real) && (path_below(path, real) || path_below(real, path));
}

/* Slurm may be installed in a folder such as /apps, and looks for plugins and libraries there. */
static bool is_beside_slurm(const char *path)
{
    char top[PATH_MAX];
    if (!realpath("/proc/self/exe", top))
        return true;
    *strchrnul(top + 1, '/') = '\0';
    return !text_equal(top, "/opt") && path_below(path, top);
}

static bool is_nodes_own(const struct location *location, const struct config *config)
{
    const char *package = path_below(location->existing, "/opt");
    return path_is_of_system(location->whole) || text_equal(location->whole, "/opt") ||
           (package && !text_equal(package, ".")) || is_beside_slurm(location->whole) ||
           overlaps(location->whole, config->scratch_dir) ||
           overlaps(location->whole, config->run_dir);
}

bool folder_is_everybodys(const struct stat *status)
{
    return status->st_uid == 0 && status->st_mode & S_ISVTX && status->st_mode & S_IWOTH;
}

/* In a folder such as /tmp anyone can take a name first, and later put other files in its place. */
static bool is_squatted(const struct location *location, uid_t user)
{
    char path[PATH_MAX];
    TEXT_PUT(path, "%s", location->existing);
    struct stat below = {0};
    for (struct stat status; lstat(path, &status) == 0; below = status) {
        if (folder_is_everybodys(&status) && below.st_uid != 0 && below.st_uid != user)
            return true;
        if (text_equal(path, "/"))
            break;
        path_to_parent(path);
    }
    return false;
}

bool folder_is_empty(const char *folder)
{
    DIR *listing = opendir(folder);
    if (!listing)
        return false;
    int count = 0;
    while (count <= 2 && readdir(listing))
        count++;
    closedir(listing);
    return count <= 2; /* "." and ".." */
}

static int open_existing(const struct location *location, const struct job_user *user,
                         struct error *error)
{
    WITH_RIGHTS_OF(user);
    AUTO_CLOSE int fd = open_folder_exactly(AT_FDCWD, location->whole, O_PATH);
    if (fd < 0)
        return fail_errno(error, "cannot use the node's own");
    char opened[32];
    TEXT_PUT(opened, "/proc/self/fd/%d", fd);
    if (faccessat(fd, ".", W_OK, AT_EACCESS) < 0 && !folder_is_empty(opened))
        return fail(error, "the node has such a folder of its own, which you may not change");
    int copy = fcntl(fd, F_DUPFD_CLOEXEC, 0);
    return copy < 0 ? fail_errno(error, "cannot use the node's own") : copy;
}

/* Opens the last of them, or sets errno. `made` is optional. */
static int make_missing(const struct location *location, int parent, json_object *made)
{
    char rest[PATH_MAX];
    char path[PATH_MAX];
    TEXT_PUT(rest, "%s", location->missing);
    TEXT_PUT(path, "%s", text_equal(location->existing, "/") ? "" : location->existing);
    int folder = fcntl(parent, F_DUPFD_CLOEXEC, 0);
    for (char *names = rest, *name; folder >= 0 && (name = strsep(&names, "/"));) {
        AUTO_CLOSE int above = folder;
        struct stat status;
        TEXT_APPEND(path, "/%s", name);
        if (mkdirat(above, name, 0755) < 0 ||
            fstatat(above, name, &status, AT_SYMLINK_NOFOLLOW) < 0)
            return -1;
        json_object *entry = json_append(made, json_object_new_object());
        json_set_text(entry, "path", path);
        json_set_integer(entry, "uid", status.st_uid);
        json_set_integer(entry, "gid", status.st_gid);
        folder = open_folder_exactly(above, name, O_PATH);
    }
    return folder;
}

/*
 * In /tmp they are root's, so that jobs of several users can share them and none can remove them.
 */
static int make_real(const struct location *location, int parent, const struct job_user *user,
                     json_object *made)
{
    struct stat status;
    if (fstat(parent, &status) == 0 && folder_is_everybodys(&status))
        return make_missing(location, parent, made);
    WITH_RIGHTS_OF(user);
    return make_missing(location, parent, made);
}

static int open_as(const struct job_user *user, int from, const char *path, int flags)
{
    WITH_RIGHTS_OF(user);
    return open_folder_exactly(from, path, flags);
}

/* Fails with EEXIST if someone has made it since we looked. */
static int open_missing(const struct location *location, const struct job_user *user,
                        json_object *made, struct error *error)
{
    AUTO_CLOSE int parent = open_as(user, AT_FDCWD, location->existing, O_PATH);
    int point = parent < 0 ? -1 : make_real(location, parent, user, made);
    if (point >= 0)
        return point;
    if (errno != EACCES && errno != EPERM && errno != EROFS)
        return fail_errno(error, "cannot make it in the node's %s", location->existing);
    /* To cover a folder that the user cannot list would let them replace what is in it. */
    AUTO_CLOSE int listable = open_as(user, AT_FDCWD, location->existing, O_RDONLY);
    if (listable < 0)
        return fail_errno(error, "cannot read the node's %s", location->existing);
    AUTO_CLOSE int cover = mount_cover(listable, location->existing, NULL, error);
    if (cover < 0)
        return -1;
    point = make_missing(location, cover, NULL);
    return point < 0 ? fail_errno(error, "cannot make it in the node's %s", location->existing)
                     : point;
}

static int try_to_open(const char *path, const struct job_user *user, const struct config *config,
                       json_object *made, struct error *error)
{
    struct location location;
    if (locate(&location, path, user, error) < 0)
        return -1;
    if (is_nodes_own(&location, config))
        return fail(error, "it would lie among the node's own programs");
    if (is_squatted(&location, user->uid))
        return fail(error, "another user has made %s on the node", location.existing);
    return text_equal(location.missing, ".") ? open_existing(&location, user, error)
                                             : open_missing(&location, user, made, error);
}

/* Jobs that start together race to make the same folders. Each race lost brings us one deeper. */
int mount_point_open(const char *path, const struct job_user *user, const struct config *config,
                     json_object *made, struct error *error)
{
    int point = try_to_open(path, user, config, made, error);
    for (const char *slash = path; point < 0 && error->code == EEXIST && slash;
         slash = strchr(slash + 1, '/'))
        point = try_to_open(path, user, config, made, error);
    return point;
}
