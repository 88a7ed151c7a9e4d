#include "agent/owner/cpu_demand.h"

#include <sys/param.h>
#include <unistd.h>

#include "agent/host/cpu_groups.h"
#include "agent/host/steps.h"
#include "agent/owner/owner_use.h"
#include "lib/base/background.h"
#include "lib/base/clock.h"

#define LEAST_SPARE_CPUS 1.25 /* our work takes one, which the owner then seems not to want */
#define SPARE_SHARE 4.0
/* An owner who wants every CPU gets as little as 0.7 of them beside a job at idle priority. */
#define MOST_CPUS (2.0 / 3)

static double cpu_count(void)
{
    return (double)sysconf(_SC_NPROCESSORS_ONLN);
}

void cpu_demand_measure(struct cpu_demand *demand)
{
    double now = clock_seconds();
    double seconds = now - demand->looked_at;
    if (seconds < CPU_GROUPS_LOOK_SECONDS / 2)
        return;
    struct cpu_demand next = {.looked_at = now, .idle_seconds = cpu_idle_seconds()};
    double idle_cpus = (next.idle_seconds - demand->idle_seconds) / seconds;
    bool is_full = cpu_count() - idle_cpus > MOST_CPUS * cpu_count();
    if (background_has_work() || (is_full && steps_are_running()))
        owner_use_look(&next.look);
    if (demand->look.count > 0 && next.look.count > 0) {
        struct owner_use use = owner_use_between(&demand->look, &next.look, owner_use_counts);
        next.busy_cpus = (double)use.cpu_ticks / (double)sysconf(_SC_CLK_TCK) / seconds;
    }
    processes_release(&demand->look);
    *demand = next;
}

bool cpu_demand_crowds_agent(const struct cpu_demand *demand)
{
    double cpus = cpu_count();
    double least_spare = MAX(LEAST_SPARE_CPUS, cpus / SPARE_SHARE);
    return demand->busy_cpus > MAX(cpus - least_spare, cpus / SPARE_SHARE);
}

bool cpu_demand_crowds_jobs(const struct cpu_demand *demand)
{
    return demand->busy_cpus > MOST_CPUS * cpu_count();
}
