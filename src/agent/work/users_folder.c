#include "agent/work/users_folder.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/param.h>

#include "lib/base/file.h"
#include "lib/stage/cache.h"
#include "lib/stage/reserve.h"

/* To find out by filling the disk would take its reserve. */
static int check_space(const struct agent *agent, const struct manifest *manifest,
                       struct error *error)
{
    struct disk_space disk;
    int64_t bytes = 0;
    for (size_t i = 0; i < manifest->count; i++)
        bytes += cache_footprint(manifest->entries[i].size);
    if (disk_space_read(&disk, agent->config.scratch_dir) < 0)
        return 0;
    int64_t space = MAX(disk_space_for_jobs(&disk) + cache_size(agent->cache), 0);
    if (bytes <= space)
        return 0;
    return fail_code(error, ENOSPC,
                     "its files take %lld MiB, and %s has space for %lld MiB beside its reserve",
                     (long long)(bytes >> 20), agent->config.scratch_dir, (long long)(space >> 20));
}

/* The user may be on this node already, and could lead root's writes elsewhere by a link. */
int users_folder_open(struct users_folder *folder, const struct local_attempt *attempt,
                      const char *part, const struct manifest *manifest, struct error *error)
{
    local_attempt_real_path(folder->root, attempt, part);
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
