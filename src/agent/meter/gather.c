/* Finds or makes each job's cgroup, and has its sockets counted there. */
#include <assert.h>
#include <errno.h>
#include <sys/stat.h>

#include "agent/meter/meter.h"
#include "lib/base/log.h"
#include "lib/base/text.h"
#include "lib/process/processes.h"
#include "lib/traffic/cgroup.h"

static int watch(struct account *account, const char *cgroup, struct error *error)
{
    struct meter *meter = account->meter;
    struct sockets *sockets = account->sockets ? account->sockets : sockets_create(error);
    if (!sockets)
        return -1;
    {
        HOLD(&meter->lock);
        account->sockets = sockets;
        meter_allow_sockets(account);
    }
    return sockets_attach(sockets, cgroup, error);
}

/* The attempt before may have taken the launcher. Any other cgroup was chosen on purpose. */
static int move_in(const struct processes *processes, const char *home, const char *cgroup,
                   struct error *error)
{
    for (size_t i = 0; i < processes->count; i++) {
        const struct process *process = &processes->items[i];
        char current[PATH_MAX];
        if (process->in_attempt && cgroup_of(current, process->pid, error) == 0 &&
            cgroup_is_ours_or(current, home) && !text_equal(current, cgroup) &&
            cgroup_enter(cgroup, process->pid, error) < 0)
            return -1;
    }
    return 0;
}

static int gather(struct account *account, struct processes *processes, struct error *error)
{
    assert(thread_holds(&account->meter->admitting));
    char home[PATH_MAX];
    char cgroup[PATH_MAX];
    pid_t step = processes_mark_job(processes, account->job_id);
    if (!step)
        return 0;
    if (cgroup_of(home, step, error) < 0)
        return error->code == ESRCH ? 0 : -1;
    if (cgroup_for_attempt(cgroup, home, account->key))
        return watch(account, cgroup, error);
    TEXT_PUT(account->home, "%s", home);
    if (mkdir(cgroup, 0755) < 0 && errno != EEXIST)
        return fail_errno(error, "cannot make a cgroup for the job");
    return watch(account, cgroup, error) < 0 ? -1 : move_in(processes, home, cgroup, error);
}

static void gather_or_note(struct account *account, struct processes *processes)
{
    struct meter *meter = account->meter;
    struct error error;
    bool failed = gather(account, processes, &error) < 0;
    if (failed)
        log_changed(&meter->last_complaint, &error);
    HOLD(&meter->lock);
    TEXT_PUT(account->gap, "%s", failed ? error.text : "");
}

static struct account *first_account(struct meter *meter)
{
    HOLD(&meter->lock);
    return meter->accounts;
}

/* Without `only`, the caller is the one thread that takes accounts off the list. */
void meter_gather(struct meter *meter, struct account *only)
{
    assert(!thread_holds(&meter->agent->lock));
    assert(!thread_holds(&meter->lock));
    if (!meter->agent->node->count_sockets)
        return;
    HOLD(&meter->admitting);
    AUTO(processes_release) struct processes processes;
    processes_list(&processes, EVERY_USER, NULL);
    for (struct account *account = only ? only : first_account(meter); account;
         account = only ? NULL : account->next)
        if (!account->over)
            gather_or_note(account, &processes);
}

void meter_sweep(void)
{
    AUTO(processes_release) struct processes processes;
    processes_list(&processes, 0, NULL);
    for (size_t i = 0; i < processes.count; i++) {
        char home[PATH_MAX];
        struct error ignored;
        if (text_equal(processes.items[i].name, "slurmd") &&
            cgroup_of(home, processes.items[i].pid, &ignored) == 0)
            cgroup_sweep(home);
    }
}
