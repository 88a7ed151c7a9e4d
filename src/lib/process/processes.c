#include "lib/process/processes.h"

#include <dirent.h>
#include <fnmatch.h>
#include <sched.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>

#include "lib/base/cleanup.h"
#include "lib/base/clock.h"
#include "lib/base/file.h"
#include "lib/base/text.h"
#include "lib/config/scratch.h"

#define PROC_FILE_MAX (16U << 20)
#define NICE_MAX 19

/* As proc(5) numbers them. */
enum stat_field {
    STAT_STATE = 3,
    STAT_TERMINAL = 7,
    STAT_MAJOR_FAULTS = 12,
    STAT_CHILD_MAJOR_FAULTS = 13,
    STAT_FIRST_CPU_TIME = 14,
    STAT_LAST_CPU_TIME = 17,
    STAT_NICE = 19,
    STAT_THREADS = 20,
    STAT_START_TIME = 22,
    STAT_RESIDENT = 24,
    STAT_POLICY = 41,
    STAT_EXIT_STATUS = 52,
};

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

static int64_t stat_number(const char *state, int number)
{
    const char *field = state;
    for (int i = STAT_STATE; field && i < number; i++)
        field = strchr(field + 1, ' ');
    return field ? strtoll(field, NULL, 10) : 0;
}

/* The state is that of the main thread, which may have ended before the others. */
static bool has_ended(const char *state)
{
    return strchr("ZX", *state) && stat_number(state, STAT_THREADS) <= 1;
}

bool process_read(struct process *process, pid_t pid)
{
    struct process found;
    AUTO_FREE char *stat = read_proc_file(pid, "stat", NULL);
    const char *state = parse_stat(&found, pid, stat);
    if (!state || has_ended(state))
        return false;
    found.is_stopped = *state == 'T';
    found.has_terminal = stat_number(state, STAT_TERMINAL) != 0;
    for (int i = STAT_FIRST_CPU_TIME; i <= STAT_LAST_CPU_TIME; i++)
        found.cpu_ticks += stat_number(state, i);
    found.start_ticks = stat_number(state, STAT_START_TIME);
    found.resident_pages = stat_number(state, STAT_RESIDENT);
    found.major_faults =
        stat_number(state, STAT_MAJOR_FAULTS) + stat_number(state, STAT_CHILD_MAJOR_FAULTS);
    found.is_background =
        stat_number(state, STAT_NICE) == NICE_MAX || stat_number(state, STAT_POLICY) == SCHED_IDLE;
    *process = found;
    return true;
}

/* It rounds down only once, or a process could seem younger than the files that it has made. */
time_t process_start_time(const struct process *process)
{
    double now = clock_time_of_day();
    double age = clock_seconds() - (double)process->start_ticks / (double)sysconf(_SC_CLK_TCK);
    return (time_t)(now - age);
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
        if (field && *field == 'Z' && process.parent == parent)
            visit(context, &process, (int)stat_number(field, STAT_EXIT_STATUS));
    }
    closedir(folder);
}

char *process_variable(pid_t pid, const char *variable)
{
    size_t size;
    AUTO_FREE char *environment = read_proc_file(pid, "environ", &size);
    for (size_t at = 0; environment && at < size; at += strlen(environment + at) + 1) {
        const char *value = text_after(text_after(environment + at, variable), "=");
        if (value)
            return strdup(value);
    }
    return NULL;
}

bool process_has_variable(pid_t pid, const char *variable, const char *wanted)
{
    char *value = process_variable(pid, variable);
    bool has_it = value && (!wanted || strcmp(value, wanted) == 0);
    free(value);
    return has_it;
}

/* A line reads "ID:CONTROLLERS:PATH". A user may choose the path, and put colons in it. */
char *process_cgroup(pid_t pid, const char *controllers)
{
    AUTO_FREE char *lines = read_proc_file(pid, "cgroup", NULL);
    for (char *rest = lines, *line; (line = strsep(&rest, "\n"));) {
        const char *path = text_after(text_after(strchr(line, ':'), ":"), controllers);
        if (text_after(path, ":/"))
            return strdup(path + 1);
    }
    return NULL;
}

/* With proctrack/cgroup, this finds one that has left both its parent and its variables behind. */
static bool is_in_job_cgroup(pid_t pid)
{
    AUTO_FREE char *cgroups = read_proc_file(pid, "cgroup", NULL);
    return cgroups && (strstr(cgroups, "slurmstepd.scope/") ||
                       fnmatch("*/slurm*/uid_*/job_*", cgroups, 0) == 0);
}

bool process_is_foreign(pid_t pid)
{
    struct process process;
    if (!process_read(&process, pid) || is_in_job_cgroup(pid) ||
        process_has_variable(pid, "SLURM_JOB_ID", NULL))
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

bool process_step_is(const struct process *process, const char *name)
{
    AUTO_FREE char *title = read_proc_file(process->pid, "cmdline", NULL);
    return title && text_after(text_after(strchr(title, '.'), "."), name);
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
        process.in_attempt = key && process_has_variable(pid, ATTEMPT_VARIABLE, key);
        if (!processes_add(processes, &process))
            break;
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

const struct process *processes_find(const struct processes *processes, pid_t pid)
{
    for (size_t i = 0; i < processes->count; i++)
        if (processes->items[i].pid == pid)
            return &processes->items[i];
    return NULL;
}

bool processes_add(struct processes *processes, const struct process *process)
{
    struct process *items = reallocarray(processes->items, processes->count + 1, sizeof *items);
    if (!items)
        return false;
    items[processes->count++] = *process;
    processes->items = items;
    return true;
}

void processes_release(struct processes *processes)
{
    free(processes->items);
}
