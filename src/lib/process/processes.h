/*
 * Finds an attempt's processes in /proc, which works with the controller out of reach and under any
 * of Slurm's proctrack plugins. A process belongs to an attempt if it was started with the
 * attempt's key in its environment, or descends from one that was. A list is a snapshot: any
 * process in it may have ended since. spank/eros links this folder, so nothing here aborts.
 */
#ifndef EROS_PROCESS_PROCESSES_H
#define EROS_PROCESS_PROCESSES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

struct process {
    pid_t pid;
    pid_t parent;
    uid_t user;
    char name[16];
    bool in_attempt;
    bool is_stopped;
    bool has_terminal;
    int64_t cpu_ticks;   /* with those of the children that it has waited for */
    int64_t start_ticks; /* since the boot; with the pid, this tells it from every other */
    int64_t resident_pages;
    int64_t major_faults; /* with its children's, as for cpu_ticks */
    bool is_background;   /* it runs at the lowest priority */
};

struct processes {
    struct process *items; /* in the order of their parents */
    size_t count;
};

#define EVERY_USER ((uid_t)-1)

/* The user's live processes. Those with the attempt's key, and their descendants, are marked. */
void processes_list(struct processes *processes, uid_t user, const char *key);
/* Marks only what the job's slurmstepds have started. Returns one that has started any, or 0. */
pid_t processes_mark_job(struct processes *processes, int64_t job_id);
/* True if it has marked any. */
bool processes_mark_descendants(struct processes *processes, pid_t parent);
/* NULL if it is not among them. */
const struct process *processes_find(const struct processes *processes, pid_t pid);
bool processes_add(struct processes *processes, const struct process *process);
void processes_release(struct processes *processes);

typedef void ended_visitor_t(void *context, const struct process *process, int wait_status);
/* Visits the children that have ended, and that their parent has not waited for. */
void processes_visit_ended(pid_t parent, ended_visitor_t *visit, void *context);

/* False for a process that has ended. */
bool process_read(struct process *process, pid_t pid);
/* Whether it was started with the variable, with this value or, given NULL, with any. */
bool process_has_variable(pid_t pid, const char *variable, const char *wanted);
/* The value that it was started with, for the caller to free, or NULL. */
char *process_variable(pid_t pid, const char *variable);
/* Its path in the hierarchy of these controllers ("" is version 2), to be freed, or NULL. */
char *process_cgroup(pid_t pid, const char *controllers);
time_t process_start_time(const struct process *process);
/* Whether it is alive and belongs to no Slurm job. */
bool process_is_foreign(pid_t pid);
/* srun and the log's relays get no SIGTERM: srun would kill its tasks, which need time to save. */
bool process_carries_output(const struct process *process);
/* The job whose step it runs, or 0 if it is no such slurmstepd. */
int64_t process_step_job(const struct process *process);
/* For a slurmstepd: whether its step has this name, such as "batch" or "extern". */
bool process_step_is(const struct process *process, const char *name);

#endif
