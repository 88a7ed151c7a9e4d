#include "lib/traffic/cgroup.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <string.h>
#include <sys/vfs.h>

#include "lib/base/cleanup.h"
#include "lib/base/text.h"
#include "lib/process/processes.h"

#define OWN_PREFIX "eros-attempt-"

/* The second is where systemd mounts it beside version 1. */
static const char *find_hierarchy(void)
{
    static const char *const places[] = {"/sys/fs/cgroup", "/sys/fs/cgroup/unified"};
    struct statfs status;
    for (size_t i = 0; i < COUNT_OF(places); i++)
        if (statfs(places[i], &status) == 0 && status.f_type == CGROUP2_SUPER_MAGIC)
            return places[i];
    return NULL;
}

int cgroup_of(char folder[PATH_MAX], pid_t pid, struct error *error)
{
    const char *hierarchy = find_hierarchy();
    if (!hierarchy)
        return fail(error, "no cgroup2 hierarchy is mounted under /sys/fs/cgroup");
    AUTO_FREE char *cgroup = process_cgroup(pid, "");
    if (!cgroup)
        return fail_code(error, ESRCH, "process %d has ended", pid);
    text_put(folder, PATH_MAX, "%s%s", hierarchy, cgroup);
    return 0;
}

int cgroup_enter(const char *folder, pid_t pid, struct error *error)
{
    char path[PATH_MAX];
    TEXT_PUT(path, "%s/cgroup.procs", folder);
    AUTO_CLOSE int fd = open(path, O_WRONLY | O_CLOEXEC);
    if (fd < 0 || (dprintf(fd, "%d", pid) < 0 && errno != ESRCH))
        return fail_errno(error, "cannot move a process into the job's cgroup");
    return 0;
}

/* Slurm's cgroup/v2 plugin keeps each slurmstepd in JOB/step_NAME/slurm. */
bool cgroup_for_attempt(char folder[PATH_MAX], const char *of_step, const char *key)
{
    const char *leaf = strrchr(of_step, '/');
    const char *step = leaf ? memrchr(of_step, '/', leaf - of_step) : NULL;
    bool is_slurms = text_equal(leaf, "/slurm") && text_after(step, "/step_");
    if (is_slurms)
        text_put(folder, PATH_MAX, "%.*s", (int)(step - of_step), of_step);
    else
        text_put(folder, PATH_MAX, "%s/" OWN_PREFIX "%s", of_step, key);
    return is_slurms;
}

bool cgroup_is_ours_or(const char *folder, const char *parent)
{
    const char *rest = text_after(folder, parent);
    return rest && (!*rest || (text_after(rest, "/" OWN_PREFIX) && !strchr(rest + 1, '/')));
}

void cgroup_sweep(const char *parent)
{
    DIR *folder = opendir(parent);
    if (!folder)
        return;
    for (const struct dirent *entry; (entry = readdir(folder));)
        if (text_after(entry->d_name, OWN_PREFIX))
            unlinkat(dirfd(folder), entry->d_name, AT_REMOVEDIR);
    closedir(folder);
}
