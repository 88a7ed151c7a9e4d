/*
 * The part of tree.h that follows links as a job would. On a node the job sees its files at the
 * controller's paths, and no other user's home, so the kernel would lead the agent elsewhere.
 */
#include <errno.h>
#include <string.h>

#include "lib/base/path.h"
#include "lib/base/text.h"
#include "lib/config/homes.h"
#include "lib/job/job_paths.h"
#include "lib/stage/tree.h"

#define LINKS_MAX 40 /* as in the kernel */

const char *tree_scratch(char scratch[PATH_MAX], const struct tree *tree)
{
    text_put(scratch, PATH_MAX, "%s", tree->root);
    path_to_parent(scratch);
    return scratch;
}

/* Where the file is that the job knows by this full path. */
static bool locate(char real[PATH_MAX], const struct tree *tree, const char *seen)
{
    char scratch[PATH_MAX];
    const char *rest = tree->seen_at ? path_below(seen, tree->seen_at) : NULL;
    if (!rest || path_below(seen, tree_scratch(scratch, tree)) ||
        (text_equal(tree->seen_at, "/") && seen[1] && path_is_of_system(seen)))
        return text_put(real, PATH_MAX, "%s", seen);
    return path_join(real, tree->root, rest);
}

static bool is_anothers_home(const char *real)
{
    struct stat status;
    if (lstat(real, &status) < 0 || status.st_uid == 0 || status.st_uid == geteuid())
        return false;
    const char *name = path_below(real, "/home");
    if (name && !strchr(name, '/'))
        return true;
    return status.st_uid >= FIRST_PERSON && folder_is_home_of(real, status.st_uid);
}

/* A link must not bring home what spank/eros has hidden from the job. */
static bool is_hidden(const struct tree *tree, const char *real)
{
    char folder[PATH_MAX];
    if (!tree->seen_at || path_below(real, tree_scratch(folder, tree)))
        return false;
    for (TEXT_PUT(folder, "%s", real); folder[1]; path_to_parent(folder))
        if (is_anothers_home(folder))
            return true;
    return false;
}

/* Returns the length of the link's text, 0 for anything else, or -1 with errno set. */
static ssize_t read_link(char text[PATH_MAX], const struct tree *tree, const char *seen)
{
    char real[PATH_MAX];
    if (tree->seen_at && (path_below(tree->seen_at, seen) || path_below(tree->root, seen)))
        return 0; /* a folder on the way to the root, by either of its names */
    /* /proc/self would be the daemon. */
    errno = path_below(seen, "/proc") ? ELOOP : ENAMETOOLONG;
    if (errno == ELOOP || !locate(real, tree, seen))
        return -1;
    ssize_t length = readlink(real, text, PATH_MAX - 1);
    return length < 0 && errno == EINVAL ? 0 : length;
}

/* Takes the names of `rest` one by one. Returns 0, or the value of errno. */
static int follow(char seen[PATH_MAX], const struct tree *tree, char rest[PATH_MAX])
{
    int links = 0;
    for (const char *name = rest; *(name += strspn(name, "/"));) {
        char text[PATH_MAX];
        char next[PATH_MAX];
        int length = (int)strcspn(name, "/");
        if (!TEXT_PUT(next, "%s/%.*s", seen, length, name) || !path_tidy_full(seen, next))
            return ENAMETOOLONG;
        name += length;
        ssize_t text_length = read_link(text, tree, seen);
        if (text_length < 0)
            return errno;
        if (text_length == 0)
            continue;
        if (++links > LINKS_MAX)
            return ELOOP;
        if (!TEXT_PUT(next, "%.*s%s", (int)text_length, text, name))
            return ENAMETOOLONG;
        text_put(rest, PATH_MAX, "%s", next);
        name = rest;
        if (*rest == '/')
            seen[1] = '\0';
        path_to_parent(seen);
    }
    return 0;
}

int tree_resolve(char real[PATH_MAX], const struct tree *tree, const char *path)
{
    char seen[PATH_MAX] = "/";
    char rest[PATH_MAX];
    const struct tree *view = tree->beside ? tree->beside : tree;
    if (!path_join(rest, tree->seen_at ? tree->seen_at : tree->root, path))
        errno = ENAMETOOLONG;
    else if ((errno = follow(seen, view, rest)) == 0 &&
             (!locate(real, view, seen) || is_hidden(view, real)))
        errno = ENOENT;
    return errno ? -1 : 0;
}
