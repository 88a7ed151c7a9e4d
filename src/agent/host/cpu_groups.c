#include "agent/host/cpu_groups.h"

#include <errno.h>
#include <glob.h>
#include <string.h>
#include <sys/stat.h>

#include "lib/base/cleanup.h"
#include "lib/base/clock.h"
#include "lib/base/file.h"
#include "lib/base/path.h"
#include "lib/base/text.h"
#include "lib/process/priority.h"

#define OWN_GROUP "eros-jobs"
#define QUIET_SECONDS 10
#define FEW_CPUS 0.25
#define SPARE_CPUS 0.5
#define PERIOD_MICROSECONDS 100000L
#define QUOTA_SHARE 100 /* of the machine */
#define KERNEL_FILE_MAX (1 << 20)

static int put(const char *folder, const char *name, const char *text, struct error *error)
{
    char path[PATH_MAX];
    TEXT_PUT(path, "%s/%s", folder, name);
    return kernel_file_write(path, text, error);
}

static char *get(const char *folder, const char *name)
{
    char path[PATH_MAX];
    struct error absent;
    TEXT_PUT(path, "%s/%s", folder, name);
    return file_read(path, KERNEL_FILE_MAX, NULL, &absent);
}

int cpu_groups_create(struct cpu_groups *groups, char procs[PATH_MAX], struct error *error)
{
    char folder[PATH_MAX];
    *procs = '\0';
    TEXT_PUT(folder, "%s/cpu/cpu.shares", groups->root);
    if (access(folder, F_OK) < 0)
        return 0;
    TEXT_PUT(folder, "%s/cpu/" OWN_GROUP, groups->root);
    if (mkdir(folder, 0755) < 0 && errno != EEXIST)
        return fail_errno(error, "cannot create %s", folder);
    TEXT_PUT(groups->jobs, "%s", folder);
    text_put(procs, PATH_MAX, "%s/cgroup.procs", folder);
    return 0;
}

/* slurmd makes the scope when it starts. Without its cgroup plugin, jobs stay in its own unit. */
static void find_slurms_group(struct cpu_groups *groups)
{
    static const char *const places[] = {"*.slice/*slurmstepd.scope",
                                         "system.slice/slurmd.service"};
    char found[PATH_MAX] = "";
    for (size_t i = 0; i < COUNT_OF(places) && !*found; i++) {
        char pattern[PATH_MAX];
        glob_t matches;
        TEXT_PUT(pattern, "%s/%s/cpu.idle", groups->root, places[i]);
        if (glob(pattern, 0, NULL, &matches) == 0) {
            TEXT_PUT(found, "%s", matches.gl_pathv[0]);
            path_to_parent(found);
        }
        globfree(&matches);
    }
    if (text_equal(found, groups->jobs))
        return;
    TEXT_PUT(groups->jobs, "%s", found);
    TEXT_PUT(groups->slice, "%s", found);
    if (*found)
        path_to_parent(groups->slice);
    groups->rank = RANK_UNKNOWN;
    groups->looked_at = 0;
}

enum cpu_rank cpu_rank_next(enum cpu_rank rank, double idle_cpus, double job_cpus,
                            double seconds_since_jobs_ran)
{
    if (seconds_since_jobs_ran > QUIET_SECONDS)
        return RANK_QUIET;
    if (rank == RANK_CAPPED)
        return idle_cpus < SPARE_CPUS ? RANK_CAPPED : RANK_IDLE;
    return idle_cpus < FEW_CPUS && job_cpus < FEW_CPUS ? RANK_CAPPED : RANK_IDLE;
}

static double read_job_seconds(const struct cpu_groups *groups)
{
    AUTO_FREE char *figures = get(groups->jobs, "cpu.stat");
    const char *usage = text_after(figures, "usage_usec ");
    return usage ? strtod(usage, NULL) / 1e6 : 0;
}

/* The line reads "cpu USER NICE SYSTEM IDLE IOWAIT ...". */
double cpu_idle_seconds(void)
{
    AUTO_FREE char *figures = get("/proc", "stat");
    char *position = (char *)text_after(figures, "cpu ");
    double ticks = 0;
    for (int field = 0; position && field < 5; field++) {
        double value = strtod(position, &position);
        ticks += field >= 3 ? value : 0;
    }
    return ticks / (double)sysconf(_SC_CLK_TCK);
}

static enum cpu_rank measure_rank(struct cpu_groups *groups)
{
    double now = clock_seconds();
    double seconds = now - groups->looked_at;
    if (seconds < CPU_GROUPS_LOOK_SECONDS / 2)
        return groups->rank > RANK_EQUAL ? groups->rank : RANK_QUIET;
    double job_seconds = read_job_seconds(groups);
    double idle_seconds = cpu_idle_seconds();
    double job_cpus = (job_seconds - groups->job_seconds) / seconds;
    double idle_cpus = (idle_seconds - groups->idle_seconds) / seconds;
    bool is_first = groups->looked_at == 0;
    if (job_cpus > 0 && !is_first)
        groups->jobs_ran_at = now;
    groups->looked_at = now;
    groups->job_seconds = job_seconds;
    groups->idle_seconds = idle_seconds;
    if (!groups->jobs_ran_at)
        return RANK_QUIET;
    return cpu_rank_next(groups->rank, idle_cpus, job_cpus, now - groups->jobs_ran_at);
}

/* The kernel forgets the weight of a group that is made idle. */
static int set_slice_idle(struct cpu_groups *groups, bool is_idle, struct error *error)
{
    AUTO_FREE char *was = get(groups->slice, "cpu.idle");
    if (is_idle == (text_after(was, "1") != NULL))
        return 0;
    if (is_idle) {
        AUTO_FREE char *weight = get(groups->slice, "cpu.weight");
        TEXT_PUT(groups->weight, "%s", weight ? weight : "");
        return put(groups->slice, "cpu.idle", "1", error);
    }
    if (put(groups->slice, "cpu.idle", "0", error) < 0)
        return -1;
    return *groups->weight ? put(groups->slice, "cpu.weight", groups->weight, error) : 0;
}

static long quota_microseconds(void)
{
    return sysconf(_SC_NPROCESSORS_ONLN) * PERIOD_MICROSECONDS / QUOTA_SHARE;
}

/* Its period is the kernel's default. */
static int apply_in_own_group(struct cpu_groups *groups, enum cpu_rank rank, struct error *error)
{
    char quota[24];
    TEXT_PUT(quota, "%ld", rank == RANK_CAPPED ? quota_microseconds() : -1);
    return put(groups->jobs, "cpu.cfs_quota_us", quota, error);
}

/* The quota comes first, so that the jobs never have their slice's weight without it. */
static int apply_in_slice(struct cpu_groups *groups, enum cpu_rank rank, struct error *error)
{
    char quota[48];
    TEXT_PUT(quota, "%ld %ld", quota_microseconds(), PERIOD_MICROSECONDS);
    struct error not_in_every_kernel;
    /* Unlike a task's own priority, this also covers what the kernel writes back for it. */
    put(groups->jobs, "io.prio.class", rank == RANK_EQUAL ? "no-change" : "idle",
        &not_in_every_kernel);
    if ((rank == RANK_CAPPED && put(groups->jobs, "cpu.max", quota, error) < 0) ||
        set_slice_idle(groups, rank == RANK_IDLE, error) < 0)
        return -1;
    return rank == RANK_CAPPED ? 0 : put(groups->jobs, "cpu.max", "max", error);
}

/* systemd puts its own values back when it is reloaded. */
static bool has_been_reset(const struct cpu_groups *groups)
{
    AUTO_FREE char *is_idle = get(groups->jobs, "cpu.idle");
    return groups->rank > RANK_EQUAL && !text_after(is_idle, "1");
}

static enum cpu_rank choose_rank(struct cpu_groups *groups, enum jobs_place place)
{
    if (place == JOBS_EQUAL)
        return RANK_EQUAL;
    enum cpu_rank rank = *groups->slice ? measure_rank(groups) : RANK_IDLE;
    return rank == RANK_IDLE && place == JOBS_OUT_OF_THE_WAY ? RANK_CAPPED : rank;
}

int cpu_groups_tend(struct cpu_groups *groups, enum jobs_place place, struct error *error)
{
    bool is_version_1 = *groups->jobs && !*groups->slice;
    if (!is_version_1 && groups->rank <= RANK_QUIET)
        find_slurms_group(groups);
    if (!*groups->jobs)
        return 0;
    enum cpu_rank rank = choose_rank(groups, place);
    if (rank == groups->rank && !has_been_reset(groups))
        return 0;
    groups->rank = rank;
    if (put(groups->jobs, "cpu.idle", rank == RANK_EQUAL ? "0" : "1", error) < 0)
        return -1;
    if (is_version_1)
        return apply_in_own_group(groups, rank, error);
    return apply_in_slice(groups, rank, error);
}
