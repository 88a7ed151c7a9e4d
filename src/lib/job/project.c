/*
 * A .eros decides which of a user's files travel and which a job may replace, so nobody else may
 * have had a hand in it. One that somebody else owns is passed over rather than refused: otherwise
 * a /tmp/.eros would keep everyone from submitting below /tmp.
 */
#include "lib/job/project.h"

#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <pwd.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/xattr.h>

#include "lib/base/cleanup.h"
#include "lib/base/path.h"
#include "lib/base/text.h"

static bool is_own_or_roots(const struct stat *status)
{
    return status->st_uid == geteuid() || status->st_uid == 0;
}

/* Where each user has a group of their own, new files are commonly writable by that group. */
static bool is_private_group(gid_t gid)
{
    const struct passwd *user = getpwuid(geteuid());
    const struct group *group = user && user->pw_gid == gid ? getgrgid(gid) : NULL;
    if (!group || !text_equal(group->gr_name, user->pw_name))
        return false;
    for (char **member = group->gr_mem; *member; member++)
        if (!text_equal(*member, user->pw_name))
            return false;
    return true;
}

/* With an access control list, the group's bits stand for all whom it names. */
static bool others_can_write(int fd, const struct stat *status)
{
    if (status->st_mode & S_IWOTH)
        return true;
    return (status->st_mode & S_IWGRP) && (!is_private_group(status->st_gid) ||
                                           fgetxattr(fd, "system.posix_acl_access", NULL, 0) > 0);
}

static bool is_own_folder(const char *folder)
{
    struct stat status;
    return stat(folder, &status) == 0 && (status.st_uid == geteuid() || access(folder, W_OK) == 0);
}

static int pass_over(struct project *project, const char *path, const char *cause)
{
    if (!*project->warning)
        TEXT_PUT(project->warning, "%s is ignored, because %s", path, cause);
    text_printable(project->warning);
    return 0;
}

static int read_text(struct project *project, int fd, const char *path, struct error *error)
{
    AUTO_FREE char *text = calloc(PROJECT_TEXT_MAX + 2, 1);
    if (!text)
        return fail_memory(error);
    size_t size = 0;
    for (ssize_t got; (got = read(fd, text + size, PROJECT_TEXT_MAX + 1 - size));
         size += (size_t)got)
        if (got < 0)
            return fail_errno(error, "cannot read %s", path);
    if (size > PROJECT_TEXT_MAX)
        return fail(error, "%s is larger than %d bytes; name folders instead of their files", path,
                    PROJECT_TEXT_MAX);
    if (strlen(text) < size)
        return fail(error, "%s has NUL bytes, as UTF-16 does; save it as UTF-8", path);
    project->text = strdup(text);
    return project->text ? 0 : fail_memory(error);
}

static int look_in(struct project *project, const char *folder, struct error *error)
{
    char path[PATH_MAX];
    struct stat status;
    if (!path_join(path, folder, PROJECT_FILE) || lstat(path, &status) < 0 ||
        S_ISDIR(status.st_mode))
        return 0;
    if (!is_own_or_roots(&status))
        return pass_over(project, path, "it belongs to another user");
    if (!is_own_folder(folder))
        return pass_over(project, path, "its folder is not yours");

    /* It may be a link, so what counts is the file that was opened. */
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    if (fd < 0 && errno == EACCES && status.st_uid != geteuid())
        return pass_over(project, path, "you may not read it");
    if (fd < 0 || fstat(fd, &status) < 0)
        return fail_errno(error, "cannot read %s", path);
    if (!is_own_or_roots(&status))
        return pass_over(project, path, "it leads to another user's file");
    if (!S_ISREG(status.st_mode))
        return fail(error, "%s is not a plain file; remove it", path);
    if (others_can_write(fd, &status))
        return status.st_uid == geteuid()
                   ? fail(error, "other users can write to %s; run 'chmod go-w' on it", path)
                   : pass_over(project, path, "other users can write to it");
    TEXT_PUT(project->folder, "%s", folder);
    return read_text(project, fd, path, error);
}

static int look_from(struct project *project, const char *folder, struct error *error)
{
    char above[PATH_MAX];
    if (!path_tidy_full(above, folder))
        return 0;
    for (;; path_to_parent(above)) {
        if (look_in(project, above, error) < 0)
            return -1;
        if (project->text || text_equal(above, "/"))
            return 0;
    }
}

int project_find(struct project *project, const char *submit_dir, const char *current_dir,
                 struct error *error)
{
    if (look_from(project, submit_dir, error) < 0)
        return -1;
    bool has_looked = project->text || text_equal(current_dir, submit_dir);
    return has_looked ? 0 : look_from(project, current_dir, error);
}

void project_release(struct project *project)
{
    free(project->text);
}

const char *project_home(char home[PATH_MAX])
{
    const char *named = getenv("HOME");
    if (!text_after(named, "/")) {
        const struct passwd *user = getpwuid(geteuid());
        named = user ? user->pw_dir : NULL;
    }
    return named && (realpath(named, home) || text_put(home, PATH_MAX, "%s", named)) ? home : NULL;
}
