#include "agent/host/freezer.h"

#include <string.h>

#include "lib/base/cleanup.h"
#include "lib/base/file.h"
#include "lib/base/text.h"
#include "lib/process/priority.h"
#include "lib/process/processes.h"

#define STEP_FOLDER "/step_"
#define LIST_MAX (4U << 20)

static const struct version {
    const char *controllers;
    const char *filesystem;
    const char *option;
    const char *file;
    const char *thawed;
} versions[] = {
    {"freezer", "cgroup", "freezer", "freezer.state", "THAWED\n"},
    {"", "cgroup2", NULL, "cgroup.freeze", "0\n"},
};

/* A line of mountinfo is "ID PARENT DEVICE ROOT POINT ... - TYPE SOURCE OPTIONS". */
static bool find_in_mount(char folder[PATH_MAX], const char *line, const struct version *version,
                          const char *cgroup)
{
    char root[1024];
    char point[1024];
    char type[32];
    char options[256];
    const char *tail = strstr(line, " - ");
    if (!tail || sscanf(line, "%*s %*s %*s %1023s %1023s", root, point) != 2 ||
        sscanf(tail, " - %31s %*s %255s", type, options) != 2 ||
        !text_equal(type, version->filesystem) ||
        (version->option && !text_list_has(options, version->option)))
        return false;
    const char *below = text_equal(root, "/") ? cgroup : text_after(cgroup, root);
    return below && *below == '/' && text_put(folder, PATH_MAX, "%s%s", point, below);
}

/* False if the process is in no step's cgroup of this version. */
static bool find_folder(char folder[PATH_MAX], pid_t pid, const struct version *version)
{
    struct error gone;
    AUTO_FREE char *cgroup = process_cgroup(pid, version->controllers);
    if (!cgroup || !strstr(cgroup, STEP_FOLDER))
        return false;
    AUTO_FREE char *mounts = file_read("/proc/self/mountinfo", LIST_MAX, NULL, &gone);
    for (char *rest = mounts, *line; (line = strsep(&rest, "\n"));)
        if (find_in_mount(folder, line, version, cgroup))
            return true;
    return false;
}

/* Writes the path of the file by which the process's cgroup, or one above it, is frozen. */
static bool find_frozen(char path[PATH_MAX], pid_t pid, const struct version *version)
{
    char folder[PATH_MAX];
    if (!find_folder(folder, pid, version))
        return false;
    for (; strstr(folder, STEP_FOLDER); *strrchr(folder, '/') = '\0') {
        struct error gone;
        text_put(path, PATH_MAX, "%s/%s", folder, version->file);
        AUTO_FREE char *state = file_read(path, 64, NULL, &gone);
        if (state && !text_equal(state, version->thawed))
            return true;
    }
    return false;
}

bool freezer_holds(pid_t pid)
{
    char path[PATH_MAX];
    for (size_t i = 0; i < COUNT_OF(versions); i++)
        if (find_frozen(path, pid, &versions[i]))
            return true;
    return false;
}

void freezer_thaw(pid_t pid)
{
    char path[PATH_MAX];
    struct error gone;
    for (size_t i = 0; i < COUNT_OF(versions); i++)
        if (find_frozen(path, pid, &versions[i]))
            kernel_file_write(path, versions[i].thawed, &gone);
}
