#include "plugins/spank/mounts.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/openat2.h>
#include <sys/mount.h>
#include <sys/syscall.h>

#include "lib/base/cleanup.h"
#include "lib/base/text.h"

#define SHOWN_ENTRIES_MAX 10000 /* each is a mount, of which a namespace may have 100,000 */

int open_folder_exactly(int from, const char *path, int flags)
{
    struct open_how how = {.flags = (unsigned)flags | O_DIRECTORY | O_CLOEXEC,
                           .resolve = RESOLVE_NO_SYMLINKS};
    return (int)syscall(SYS_openat2, from, path, &how, sizeof how);
}

static int attach(int tree, int folder, const char *name)
{
    if (tree < 0)
        return -1;
    return move_mount(tree, "", folder, name, MOVE_MOUNT_F_EMPTY_PATH | MOVE_MOUNT_T_EMPTY_PATH);
}

static int clone_tree(int folder, const char *name)
{
    return open_tree(folder, name,
                     OPEN_TREE_CLONE | OPEN_TREE_CLOEXEC | AT_RECURSIVE | AT_EMPTY_PATH |
                         AT_SYMLINK_NOFOLLOW | AT_NO_AUTOMOUNT);
}

int mount_bind(int source, int target)
{
    AUTO_CLOSE int tree = clone_tree(source, "");
    return attach(tree, target, "");
}

/* `options` are names and values in turn, and end with NULL. */
static int create_filesystem(const char *type, const char *const *options)
{
    AUTO_CLOSE int context = fsopen(type, FSOPEN_CLOEXEC);
    if (context < 0 || fsconfig(context, FSCONFIG_SET_STRING, "source", "eros", 0) < 0)
        return -1;
    for (; *options; options += 2)
        if (fsconfig(context, FSCONFIG_SET_STRING, options[0], options[1], 0) < 0)
            return -1;
    if (fsconfig(context, FSCONFIG_CMD_CREATE, NULL, NULL, 0) < 0)
        return -1;
    return fsmount(context, FSMOUNT_CLOEXEC, MOUNT_ATTR_NOSUID | MOUNT_ATTR_NODEV);
}

static int create_empty(void)
{
    return create_filesystem("tmpfs", (const char *[]){"mode", "755", "size", "1m", NULL});
}

int mount_empty(int target)
{
    AUTO_CLOSE int empty = create_empty();
    return attach(empty, target, "");
}

int mount_overlay(int upper, int lower, int work)
{
    const int folders[] = {upper, lower, work};
    char paths[COUNT_OF(folders)][32];
    for (size_t i = 0; i < COUNT_OF(folders); i++)
        TEXT_PUT(paths[i], "/proc/self/fd/%d", folders[i]);
    /* The agent reads the upper folder by itself, so what has changed must lie there whole. */
    const char *options[] = {"upperdir",     paths[0], "lowerdir", paths[1],   "workdir",
                             paths[2],       "index",  "off",      "metacopy", "off",
                             "redirect_dir", "off",    NULL};
    AUTO_CLOSE int overlay = create_filesystem("overlay", options);
    return attach(overlay, upper, "");
}

static int show_entry(int cover, int folder, const char *name, const struct stat *status)
{
    if (S_ISLNK(status->st_mode)) {
        char target[PATH_MAX] = "";
        if (readlinkat(folder, name, target, sizeof target - 1) < 0)
            return -1;
        return symlinkat(target, cover, name);
    }
    int made =
        S_ISDIR(status->st_mode) ? mkdirat(cover, name, 0) : mknodat(cover, name, S_IFREG, 0);
    if (made < 0)
        return -1;
    AUTO_CLOSE int tree = clone_tree(folder, name);
    return attach(tree, cover, name);
}

static void close_listing(DIR **listing)
{
    if (*listing)
        closedir(*listing);
}

static int show_entries(int cover, int folder, const char *path, const struct entry_filter *filter,
                        struct error *error)
{
    AUTO(close_listing) DIR *listing = fdopendir(fcntl(folder, F_DUPFD_CLOEXEC, 0));
    if (!listing)
        return fail_errno(error, "cannot read %s", path);
    int count = 0;
    for (const struct dirent *entry; (entry = readdir(listing));) {
        const char *name = entry->d_name;
        struct stat status;
        if (text_equal(name, ".") || text_equal(name, "..") ||
            fstatat(folder, name, &status, AT_SYMLINK_NOFOLLOW | AT_NO_AUTOMOUNT) < 0 ||
            (filter && !filter->keeps(filter->context, name, &status)))
            continue;
        if (++count > SHOWN_ENTRIES_MAX)
            return fail(error, "%s has more than %d entries", path, SHOWN_ENTRIES_MAX);
        if (show_entry(cover, folder, name, &status) < 0 && errno != ENOENT)
            return fail_errno(error, "cannot mount %s of %s", name, path);
    }
    return 0;
}

/* A mount on "/" is not seen until it is made the root. That moves all of the step's processes. */
static int become_root(int cover)
{
    char working[PATH_MAX];
    if (!getcwd(working, sizeof working))
        TEXT_PUT(working, "/");
    if (fchdir(cover) < 0 || syscall(SYS_pivot_root, ".", ".") < 0 || umount2(".", MNT_DETACH) < 0)
        return -1;
    return chdir(working) < 0 ? chdir("/") : 0;
}

int mount_cover(int folder, const char *path, const struct entry_filter *filter,
                struct error *error)
{
    AUTO_CLOSE int cover = create_empty();
    if (attach(cover, folder, "") < 0)
        return fail_errno(error, "cannot mount on %s", path);
    if (show_entries(cover, folder, path, filter, error) < 0) {
        char mounted[32];
        TEXT_PUT(mounted, "/proc/self/fd/%d", cover);
        umount2(mounted, MNT_DETACH);
        return -1;
    }
    if (text_equal(path, "/") && become_root(cover) < 0)
        return fail_errno(error, "cannot change the root folder");
    int copy = fcntl(cover, F_DUPFD_CLOEXEC, 0);
    return copy < 0 ? fail_errno(error, "cannot mount on %s", path) : copy;
}
