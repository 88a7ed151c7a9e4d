/*
 * The path is walked as the kernel would walk it, from / down. realpath() would not do: it hides
 * the links on the way, and a user who can replace one of those decides where the path leads.
 */
#include "lib/base/root_folder.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/base/file.h"
#include "lib/base/text.h"

#define LINKS_MAX 40 /* as in the kernel */

struct walk {
    char here[PATH_MAX]; /* has no links; "" is the top */
    char ahead[PATH_MAX];
    int links;
};

static void step_back(struct walk *walk)
{
    char *slash = strrchr(walk->here, '/');
    if (slash)
        *slash = '\0';
}

/* Moves the next name from `ahead` to `here`. */
static bool step_forward(struct walk *walk)
{
    const char *name = walk->ahead + strspn(walk->ahead, "/");
    int length = (int)strcspn(name, "/");
    bool fits = true;
    if (length == 2 && text_after(name, ".."))
        step_back(walk);
    else if (length > 1 || (length == 1 && *name != '.'))
        fits = TEXT_APPEND(walk->here, "/%.*s", length, name);
    memmove(walk->ahead, name + length, strlen(name + length) + 1);
    return fits;
}

static int follow_link(struct walk *walk, struct error *error)
{
    char target[PATH_MAX] = "";
    if (readlink(walk->here, target, sizeof target - 1) < 0)
        return fail_errno(error, "cannot read the link %s", walk->here);
    if (++walk->links > LINKS_MAX || !TEXT_APPEND(target, "/%s", walk->ahead))
        return fail_code(error, ELOOP, "the links at %s have no end", walk->here);
    TEXT_PUT(walk->ahead, "%s", target);
    if (*target == '/')
        *walk->here = '\0';
    else
        step_back(walk);
    return 0;
}

/*
 * In a sticky folder such as /var/tmp users cannot replace what is root's, so it may be a parent.
 * Any group counts as users: root's may have members, and an ACL's grants show in the same bit.
 */
static int judge(const char *path, const struct stat *status, bool is_last, struct error *error)
{
    if (status->st_uid != 0)
        return fail_code(error, EPERM, "%s belongs to user %u, not to root", path, status->st_uid);
    bool is_open = !S_ISLNK(status->st_mode) && status->st_mode & (S_IWGRP | S_IWOTH);
    if (is_open && (is_last || !(status->st_mode & S_ISVTX)))
        return fail_code(error, EPERM, "users can write to %s", path);
    return 0;
}

int root_folder_check(const char *path, struct error *error)
{
    struct walk walk = {0};
    for (bool fits = TEXT_PUT(walk.ahead, "%s", path); fits; fits = step_forward(&walk)) {
        const char *here = *walk.here ? walk.here : "/";
        bool is_last = !walk.ahead[strspn(walk.ahead, "/")];
        struct stat status;
        if (lstat(here, &status) < 0)
            return errno == ENOENT ? 0 : fail_errno(error, "cannot look at %s", here);
        if (judge(here, &status, is_last, error) < 0)
            return -1;
        if (!S_ISLNK(status.st_mode) && is_last)
            return 0;
        if (S_ISLNK(status.st_mode) && follow_link(&walk, error) < 0)
            return -1;
    }
    return fail_code(error, ENAMETOOLONG, "path too long: %s", path);
}

int root_folder_create(const char *path, mode_t mode, struct error *error)
{
    if (root_folder_check(path, error) < 0 || folder_create(path, mode, error) < 0)
        return -1;
    /* Below a sticky parent, a user may have taken the name in between. */
    return root_folder_check(path, error);
}
