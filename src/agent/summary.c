#include "agent/summary.h"

#include <string.h>
#include <sys/param.h>

#include "agent/owner/card.h"
#include "agent/owner/desk.h"
#include "agent/owner/rights.h"
#include "agent/owner/running.h"
#include "agent/owner/terms.h"
#include "agent/work/disk_watch.h"
#include "lib/base/clock.h"
#include "lib/base/file.h"
#include "lib/base/text.h"
#include "lib/stage/identity.h"

#define SAMPLE_SECONDS 0.5
#define ROLLUP_MAX (1 << 14)

static double cpu_seconds(const struct host_job *job)
{
    int64_t ticks = 0;
    for (size_t i = 0; i < job->processes.count; i++)
        ticks += job->processes.items[i].cpu_ticks;
    return (double)ticks / (double)sysconf(_SC_CLK_TCK);
}

/* By shares of pages, since a data loader's workers each map all of their parent's memory. */
static int64_t memory_bytes(const struct host_job *job)
{
    int64_t bytes = 0;
    for (size_t i = 0; i < job->processes.count; i++) {
        char path[64];
        struct error gone;
        TEXT_PUT(path, "/proc/%d/smaps_rollup", job->processes.items[i].pid);
        AUTO_FREE char *rollup = file_read(path, ROLLUP_MAX, NULL, &gone);
        const char *share = text_after(rollup ? strstr(rollup, "\nPss:") : NULL, "\nPss:");
        if (share)
            bytes += strtoll(share, NULL, 10) * 1024;
    }
    return bytes;
}

/* Lists the jobs, and adds them to the reply. */
static void add_jobs(struct agent *agent, struct request *request, struct host_jobs *jobs,
                     bool is_owner)
{
    AUTO(host_jobs_release) struct host_jobs before;
    running_jobs_list(&before, agent);
    double began_at = clock_seconds();
    if (before.count > 0)
        clock_sleep(SAMPLE_SECONDS);
    running_jobs_list(jobs, agent);
    double seconds = clock_seconds() - began_at;
    json_object *entries = json_add_array(request->reply, "jobs");
    for (const struct host_job *job = jobs->items; job < jobs->items + jobs->count; job++) {
        char user[IDENTITY_NAME_SIZE];
        const struct host_job *earlier = host_jobs_find(&before, job->id);
        double used = earlier ? cpu_seconds(job) - cpu_seconds(earlier) : 0;
        json_object *entry = json_append(entries, json_object_new_object());
        json_set_integer(entry, "id", job->id);
        if (job->processes.count > 0)
            json_set_text(entry, "user", identity_name(user, job->user));
        if (is_owner || job->user == request->sender)
            json_set_text(entry, "name", job->name);
        json_set_integer(entry, "started", job->started);
        json_set_flag(entry, "suspended", job->is_suspended);
        json_set_real(entry, "cpus", used > 0 ? used / seconds : 0);
        json_set_integer(entry, "memory_bytes", memory_bytes(job));
    }
}

static int busiest_first(const void *left, const void *right)
{
    double first = json_real(*(json_object *const *)left, "seconds");
    double second = json_real(*(json_object *const *)right, "seconds");
    return (first < second) - (first > second);
}

static json_object *week_with_names(void)
{
    json_object *week = desk_week_totals();
    json_object *users = json_object_new_array();
    json_object_object_foreach (json_child(week, "users"), uid, seconds) {
        char name[IDENTITY_NAME_SIZE];
        json_object *user = json_append(users, json_object_new_object());
        json_set_text(user, "user", identity_name(name, (uid_t)strtoul(uid, NULL, 10)));
        json_set_real(user, "seconds", json_object_get_double(seconds));
    }
    json_object_array_sort(users, busiest_first);
    json_set(week, "users", users);
    return week;
}

int handle_summary(void *context, struct request *request, struct error *error)
{
    struct agent *agent = context;
    struct asker asker;
    struct error refusal;
    bool is_owner = rights_check(agent, request, &asker, &refusal) == 0 && !asker.is_job;
    AUTO(host_jobs_release) struct host_jobs jobs;
    add_jobs(agent, request, &jobs, is_owner);
    json_set(request->reply, "cards", card_figures(&jobs));
    json_set(request->reply, "disk", disk_figures(agent));
    json_set(request->reply, "week", week_with_names());
    if (!is_owner)
        json_add_array(json_child(request->reply, "week"), "users");
    return handle_show_terms(agent, request, error);
}
