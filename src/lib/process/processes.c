#include "lib/process/processes.h"

#include <dirent.h>
#include <string.h>
#include <sys/stat.h>

#include "lib/base/cleanup.h"
#include "lib/base/file.h"
#include "lib/base/text.h"
#include "lib/config/scratch.h"

#define PROC_FILE_MAX (16U << 20)
#define FIELDS_FROM_STATE_TO_STATUS 49 /* in /proc/PID/stat */

static char *read_proc_file(pid_t pid, const char *name, size_t *size)
{
    char path[64];
    struct error gone;
    TEXT_PUT(path, "/proc/%d/%s", pid, name);
    return file_read(path, PROC_FILE_MAX, size, &gone);
}

/* The file reads "PID (NAME) STATE PARENT ...", where NAME may hold anything. Returns STATE on. */
static const char *parse_stat(struct process *process, pid_t pid, const char *stat)
{
    const char *open = stat ? strchr(stat, '(') : NULL;
    const char *close = stat ? strrchr(stat, ')') : NULL;
    if (!open || !close || strlen(close) < 5)
        return NULL;
    *process = (struct process){.pid = pid, .parent = (pid_t)strtol(close + 4, NULL, 10)};
    TEXT_PUT(process->name, "%.*s", (int)(close - open - 1), open + 1);
    return close + 2;
}

bool process_read(struct process *process, pid_t pid)
{
    struct process found;
    AUTO_FREE char *stat = read_proc_file(pid, "stat", NULL);
    const char *state = parse_stat(&found, pid, stat);
    if (!state || strchr("ZX", *state))
        return false;
    *process = found;
    return true;
}

void processes_visit_ended(pid_t parent, ended_visitor_t *visit, void *context)
{
    DIR *folder = opendir("/proc");
    if (!folder)
        return;
    for (const struct dirent *entry; (entry = readdir(folder));) {
        struct process process;
        pid_t pid = (pid_t)strtol(entry->d_name, NULL, 10);
        AUTO_FREE char *stat = pid > 0 ? read_proc_file(pid, "stat", NULL) : NULL;
        const char *field = parse_stat(&process, pid, stat);
        if (!field || *field != 'Z' || process.parent != parent)
            continue;
        for (int i = 0; field && i < FIELDS_FROM_STATE_TO_STATUS; i++)
            field = strchr(field + 1, ' ');
        if (field)
            visit(context, &process, (int)strtol(field, NULL, 10));
    }
    closedir(folder);
}

bool process_has_variable(pid_t pid, const char *variable, const char *wanted)
{
    size_t size;
    AUTO_FREE char *environment = read_proc_file(pid, "environ", &size);
    for (size_t at = 0; environment && at < size; at += strlen(environment + at) + 1) {
        const char *value = text_after(text_after(environment + at, variable), "=");
        if (value && (!wanted || strcmp(value, wanted) == 0))
            return true;
    }
    return false;
}

bool process_is_foreign(pid_t pid)
{
    struct process process;
    if (!process_read(&process, pid) || process_has_variable(pid, "SLURM_JOB_ID", NULL))
        return false;
    while (process.parent > 1 && process_read(&process, process.parent))
        if (text_equal(process.name, "slurmstepd"))
            return false;
    return true;
}

bool process_carries_output(const struct process *process)
{
    return text_equal(process->name, "srun") || text_equal(process->name, RELAY_NAME);
}

/* Any user can start a set-user-id program, under any name. */
static bool was_started_by_root(pid_t pid)
{
    AUTO_FREE char *status = read_proc_file(pid, "status", NULL);
    return status && strstr(status, "\nUid:\t0\t");
}

/* It calls itself "slurmstepd: [JOB.STEP]". Slurm's cgroup plugin keeps another that runs none. */
int64_t process_step_job(const struct process *process)
{
    if (!text_equal(process->name, "slurmstepd") || !was_started_by_root(process->pid))
        return 0;
    AUTO_FREE char *title = read_proc_file(process->pid, "cmdline", NULL);
    const char *step = text_after(title, "slurmstepd: [");
    return step ? strtoll(step, NULL, 10) : 0;
}

static int by_parent(const void *left, const void *right)
{
    return ((const struct process *)left)->parent - ((const struct process *)right)->parent;
}

static struct process *first_child(const struct processes *processes, pid_t parent)
{
    struct process *child = bsearch(&(struct process){.parent = parent}, processes->items,
                                    processes->count, sizeof *child, by_parent);
    while (child && child > processes->items && child[-1].parent == parent)
        child--;
    return child;
}

bool processes_mark_descendants(struct processes *processes, pid_t parent)
{
    bool marked = false;
    const struct process *end = processes->items + processes->count;
    for (struct process *child = first_child(processes, parent);
         child && child < end && child->parent == parent; child++)
        if (!child->in_attempt) {
            child->in_attempt = marked = true;
            processes_mark_descendants(processes, child->pid);
        }
    return marked;
}

void processes_list(struct processes *processes, uid_t user, const char *key)
{
    *processes = (struct processes){0};
    DIR *folder = opendir("/proc");
    if (!folder)
        return;
    for (const struct dirent *entry; (entry = readdir(folder));) {
        struct stat status;
        struct process process;
        pid_t pid = (pid_t)strtol(entry->d_name, NULL, 10);
        if (pid <= 0 || fstatat(dirfd(folder), entry->d_name, &status, 0) < 0 ||
            (user != EVERY_USER && status.st_uid != user) || !process_read(&process, pid))
            continue;
        process.user = status.st_uid;
        struct process *items =
            reallocarray(processes->items, processes->count + 1, sizeof process);
        if (!items)
            break;
        process.in_attempt = key && process_has_variable(pid, ATTEMPT_VARIABLE, key);
        items[processes->count++] = process;
        processes->items = items;
    }
    closedir(folder);
    if (processes->count > 0)
        qsort(processes->items, processes->count, sizeof *processes->items, by_parent);
    for (size_t i = 0; i < processes->count; i++)
        if (processes->items[i].in_attempt)
            processes_mark_descendants(processes, processes->items[i].pid);
}

pid_t processes_mark_job(struct processes *processes, int64_t job_id)
{
    pid_t step = 0;
    for (size_t i = 0; i < processes->count; i++)
        processes->items[i].in_attempt = false;
    for (size_t i = 0; i < processes->count; i++) {
        const struct process *process = &processes->items[i];
        if (process->user == 0 && !process->in_attempt && process_step_job(process) == job_id &&
            processes_mark_descendants(processes, process->pid))
            step = process->pid;
    }
    return step;
}

void processes_release(struct processes *processes)
{
    free(processes->items);
}
