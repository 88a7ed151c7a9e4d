#include "plugins/spank/priority.h"

#include <string.h>
#include <sys/resource.h>

#include "lib/base/cleanup.h"
#include "lib/base/file.h"
#include "lib/base/text.h"
#include "lib/config/config.h"
#include "lib/process/priority.h"
#include "lib/process/processes.h"
#include "lib/slurm/abi.h"

static bool comes_last;
static char group[PATH_MAX];

/* A mistake in eros.conf leaves what was read before it, and the defaults. */
void priority_begin(void)
{
    char path[PATH_MAX];
    struct error no_agent;
    AUTO(config_release) struct config config = {0};
    config_load(&config, &no_agent);
    TEXT_PUT(path, "%s/" PRIORITY_FILE, config.run_dir);
    AUTO_FREE char *text = file_read(path, sizeof group - 1, NULL, &no_agent);
    comes_last = text != NULL;
    TEXT_PUT(group, "%s", text ? text : "");
}

static int lower(struct error *error)
{
    /* With these limits no call of the job's own leads out of SCHED_IDLE. */
    const struct rlimit none = {0};
    if (setrlimit(RLIMIT_NICE, &none) < 0 || setrlimit(RLIMIT_RTPRIO, &none) < 0 ||
        priority_set(0, true) < 0)
        return fail_errno(error, "cannot give the task idle priority");
    return kernel_file_write("/proc/self/oom_score_adj", "1000", error);
}

void priority_lower_task(void)
{
    struct error error;
    if (comes_last && lower(&error) < 0)
        slurm_error("spank/eros: %s", error.text);
}

/* Where cpu and cpuacct are one hierarchy, jobacct_gather/cgroup needs the task where it put it. */
static bool is_accounted_by_cpu_group(pid_t task)
{
    AUTO_FREE char *cgroup = process_cgroup(task, "cpu,cpuacct");
    return text_after(cgroup, "/slurm") != NULL;
}

void priority_place_task(spank_t spank)
{
    pid_t task = 0;
    if (!*group || spank_get_item(spank, S_TASK_PID, &task) != ESPANK_SUCCESS || task <= 0 ||
        is_accounted_by_cpu_group(task))
        return;
    char number[16];
    struct error error;
    TEXT_PUT(number, "%d", task);
    if (kernel_file_write(group, number, &error) < 0)
        slurm_error("spank/eros: %s", error.text);
}
