#include "agent/work/users_folder.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/statvfs.h>

#include "lib/base/file.h"
#include "lib/stage/cache.h"

/* To find out by filling the disk would stop the node's other jobs. */
static int check_space(const struct agent *agent, const struct manifest *manifest,
                       struct error *error)
{
    struct statvfs disk;
    int64_t bytes = 0;
    for (size_t i = 0; i < manifest->count; i++)
        bytes += cache_footprint(manifest->entries[i].size);
    if (statvfs(agent->config.scratch_dir, &disk) < 0 || disk.f_blocks == 0)
        return 0;
    int64_t space = (int64_t)(disk.f_bavail * disk.f_frsize) + cache_size(agent->cache);
    if (bytes <= space)
        return 0;
    return fail_code(error, ENOSPC, "its files take %lld MiB, and %s has space for %lld MiB",
                     (long long)(bytes >> 20), agent->config.scratch_dir, (long long)(space >> 20));
}

/* The user may be on this node already, and could lead root's writes elsewhere by a link. */
int users_folder_open(struct users_folder *folder, const struct local_attempt *attempt,
                      const char *part, const struct manifest *manifest, struct error *error)
{
    char scratch[PATH_MAX];
    if (!realpath(attempt->agent->config.scratch_dir, scratch))
        return fail_errno(error, "cannot use %s", attempt->agent->config.scratch_dir);
    scratch_path(folder->root, scratch, attempt->key, part);
    folder->tree =
        (struct tree){.user = &attempt->user, .root = folder->root, .follows_no_links = true};
    struct entry top = {.path = ".", .is_folder = true, .mode = 0700};
    bool is_first_try = faccessat(AT_FDCWD, folder->root, F_OK, AT_SYMLINK_NOFOLLOW) < 0;
    if (is_first_try && check_space(attempt->agent, manifest, error) < 0)
        return -1;
    return tree_make_room(&folder->tree, &top, error);
}

/* Root must not walk a tree that its user could swap for a link meanwhile. */
int users_folder_remove(const struct local_attempt *attempt, const char *part, struct error *error)
{
    char path[PATH_MAX];
    local_attempt_path(path, attempt, part);
    ACT_AS(&attempt->user);
    return folder_remove(path, error);
}
