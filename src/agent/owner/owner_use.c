#include "agent/owner/owner_use.h"

#include <fnmatch.h>
#include <string.h>

#include "lib/base/cleanup.h"
#include "lib/base/file.h"
#include "lib/base/text.h"
#include "lib/config/homes.h"

#define CLUSTER_DAEMONS "eros-agent,erosd,slurmd,slurmstepd,slurmctld,munged"
#define CGROUP_FILE_MAX (1 << 14)

static int by_pid(const void *left, const void *right)
{
    return ((const struct process *)left)->pid - ((const struct process *)right)->pid;
}

void owner_use_look(struct processes *look)
{
    processes_list(look, EVERY_USER, NULL);
    for (size_t i = 0; i < look->count; i++) {
        struct process *process = &look->items[i];
        if (process->user < FIRST_PERSON && text_list_has(CLUSTER_DAEMONS, process->name)) {
            process->in_attempt = true;
            processes_mark_descendants(look, process->pid);
        }
    }
    if (look->count > 0)
        qsort(look->items, look->count, sizeof *look->items, by_pid);
}

/* A container or a virtual machine is a scope, and what sudo runs stays in its user's session. */
static bool is_system_service(const struct process *process)
{
    char path[64];
    struct error gone;
    char *position;
    if (process->user >= FIRST_PERSON)
        return false;
    TEXT_PUT(path, "/proc/%d/cgroup", process->pid);
    AUTO_FREE char *lines = file_read(path, CGROUP_FILE_MAX, NULL, &gone);
    for (const char *line = lines ? strtok_r(lines, "\n", &position) : NULL; line;
         line = strtok_r(NULL, "\n", &position))
        if (fnmatch("*:/system.slice/*.service", line, 0) == 0)
            return true;
    return false;
}

/* Init waits for each slurmstepd, and so is credited with what the jobs have used. */
bool owner_use_counts(const struct process *process)
{
    bool is_kernel = process->resident_pages == 0;
    return process->pid != 1 && !is_kernel && !process->is_background &&
           !is_system_service(process) && process_is_foreign(process->pid);
}

static const struct process *find_pid(const struct processes *look, pid_t pid)
{
    if (look->count == 0)
        return NULL;
    return bsearch(&(struct process){.pid = pid}, look->items, look->count, sizeof *look->items,
                   by_pid);
}

static const struct process *find_same(const struct processes *look, const struct process *process)
{
    const struct process *found = find_pid(look, process->pid);
    return found && found->start_ticks == process->start_ticks ? found : NULL;
}

/* In `after`, the process itself, or else its nearest ancestor: that has its totals by now. */
static const struct process *find_heir(const struct processes *before,
                                       const struct processes *after, const struct process *process)
{
    for (size_t depth = 0; process && depth < before->count; depth++) {
        const struct process *heir = find_same(after, process);
        if (heir)
            return heir;
        process = find_pid(before, process->parent);
    }
    return NULL;
}

static int64_t above(int64_t now, int64_t earlier)
{
    return now > earlier ? now - earlier : 0;
}

struct owner_use owner_use_between(const struct processes *before, const struct processes *after,
                                   bool (*counts)(const struct process *process))
{
    struct owner_use sum = {0};
    struct owner_use *earlier = calloc(after->count + 1, sizeof *earlier);
    if (!earlier)
        return sum;
    for (size_t i = 0; i < before->count; i++) {
        const struct process *process = &before->items[i];
        const struct process *heir = find_heir(before, after, process);
        if (!heir)
            continue;
        struct owner_use *totals = &earlier[heir - after->items];
        totals->cpu_ticks += process->cpu_ticks;
        totals->major_faults += process->major_faults;
        if (heir->pid == process->pid)
            totals->grown_pages = process->resident_pages;
    }
    for (size_t i = 0; i < after->count; i++) {
        const struct process *process = &after->items[i];
        struct owner_use use = {above(process->cpu_ticks, earlier[i].cpu_ticks),
                                above(process->major_faults, earlier[i].major_faults),
                                above(process->resident_pages, earlier[i].grown_pages)};
        bool has_acted = use.cpu_ticks || use.major_faults || use.grown_pages;
        if (!has_acted || process->in_attempt || !counts(process))
            continue;
        sum.cpu_ticks += use.cpu_ticks;
        sum.major_faults += use.major_faults;
        sum.grown_pages += use.grown_pages;
    }
    free(earlier);
    return sum;
}
