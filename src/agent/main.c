/* eros-agent */
#include <math.h>
#include <string.h>

#include "agent/checkup.h"
#include "agent/gpu_watch.h"
#include "agent/heartbeat.h"
#include "agent/inboxes.h"
#include "agent/leave.h"
#include "agent/logind.h"
#include "agent/meter/traffic.h"
#include "agent/owner/activity.h"
#include "agent/owner/desk.h"
#include "agent/owner/pause.h"
#include "agent/owner/pause_state.h"
#include "agent/owner/priority.h"
#include "agent/owner/terms.h"
#include "agent/owner/yield.h"
#include "agent/peer_server.h"
#include "agent/reaper.h"
#include "agent/reporter.h"
#include "agent/summary.h"
#include "agent/work/commit.h"
#include "agent/work/disk_watch.h"
#include "agent/work/held.h"
#include "agent/work/looks.h"
#include "agent/work/tasks.h"
#include "lib/base/file.h"
#include "lib/base/log.h"
#include "lib/base/options.h"
#include "lib/base/root_folder.h"
#include "lib/base/service.h"
#include "lib/base/text.h"
#include "lib/config/inbox.h"
#include "lib/net/listen.h"
#include "lib/stage/cache.h"
#include "lib/stage/reserve.h"

static const struct usage usage = {
    .about = "Tells erosd that this node is on, and carries its jobs' files.\n"
             "On a host that eros.conf declares as a [relay], it only sends magic packets.\n"
             "Runs as root, in the foreground, and reads eros.conf.\n"
             "SIGHUP reads it again, and jobs go on.\n",
};

static const struct route routes[] = {
    {"POST", "/v1/checkpoint", ANY_USER, handle_commit},
    {"POST", "/v1/script", ANY_USER, handle_script_news},
    {"POST", "/v1/tasks", ANY_USER, handle_task},
    {"POST", "/v1/pause", ANY_USER, handle_pause},
    {"POST", "/v1/resume", ANY_USER, handle_resume},
    {"GET", "/v1/terms", ANY_USER, handle_show_terms},
    {"POST", "/v1/terms", ANY_USER, handle_set_terms},
    {"GET", "/v1/status", ANY_USER, handle_summary},
    {"GET", "/v1/facts", ANY_USER, handle_own_facts},
    {0},
};

/* The agent changes owners and removes trees in them. */
static int check_folders(const struct agent *agent, struct error *error)
{
    if (agent->node->relay_only)
        return 0;
    if (config_check_folder("ScratchDir", agent->config.scratch_dir, error) < 0)
        return -1;
    return config_check_folder("RunDir", agent->config.run_dir, error);
}

static int identify(struct agent *agent, const char *name, struct error *error)
{
    AUTO_FREE char *boot_id =
        file_read("/proc/sys/kernel/random/boot_id", BOOT_ID_SIZE, NULL, error);
    if (!boot_id)
        return -1;
    TEXT_PUT(agent->boot_id, "%.*s", (int)strcspn(boot_id, "\n"), boot_id);
    char host[HOST_NAME_MAX + 1] = "";
    gethostname(host, sizeof host);
    *strchrnul(host, '.') = '\0';
    if (!(agent->node = config_find_node(&agent->config, name ? name : host)))
        return fail(error, "eros.conf has no [node %s]; add it, or give --node",
                    name ? name : host);
    return 0;
}

/* Returns the socket that local commands connect to. */
static int open_folders(struct agent *agent, struct error *error)
{
    const struct config *config = &agent->config;
    char path[PATH_MAX];
    int64_t cache_bytes = (int64_t)agent->node->cache_mib << 20;
    reserve_set(agent->node->disk_reserve_mib);
    TEXT_PUT(agent->store, "%s/" SCRATCH_HELD, config->scratch_dir);
    if (root_folder_create(config->run_dir, 0755, error) < 0 ||
        inbox_create_shared(config->scratch_dir, error) < 0 ||
        root_folder_create(agent->store, 0700, error) < 0)
        return -1;
    inboxes_follow_accounts(config->scratch_dir);
    TEXT_PUT(path, "%s/" SCRATCH_CACHE, config->scratch_dir);
    agent->cache = cache_open(path, cache_bytes);
    TEXT_PUT(path, "%s/" AGENT_SOCKET, config->run_dir);
    return listen_on_socket(path, error);
}

static int start_hosting(struct agent *agent, struct error *error)
{
    int listener = open_folders(agent, error);
    if (listener < 0)
        return -1;
    if (!traffic_start(agent) || !desk_start(agent))
        return fail(error, "cannot start a thread");
    terms_recover(agent);
    pause_recover(agent);
    local_attempts_recover(agent);
    peer_server_recover(agent);
    if (priority_start(agent, error) < 0 || server_start(listener, routes, agent, error) < 0)
        return -1;
    if (!gpu_watch_start(agent) || !thread_start(reaper_run, agent) || !yield_start(agent) ||
        !thread_start(logind_run, agent) || !thread_start(reporter_run, agent) ||
        !thread_start(held_sweeper_run, agent) || !thread_start(disk_watch_run, agent) ||
        !thread_start(activity_run, agent) || !thread_start(cache_remover_run, agent->cache))
        return fail(error, "cannot start a thread");
    return 0;
}

static int start(struct agent *agent, struct error *error)
{
    if (service_prepare(error) < 0 || (!agent->node->relay_only && start_hosting(agent, error) < 0))
        return -1;
    return heartbeats_start(agent, error);
}

static bool can_lock(void *context)
{
    struct agent *agent = context;
    HOLD(&agent->lock);
    return true;
}

static int prepare_reload(void *context, struct error *error)
{
    struct agent *agent = context;
    if (check_folders(agent, error) < 0 ||
        config_check_reload(&agent->config, agent->node->name, error) < 0)
        return -1;
    traffic_store(agent);
    return 0;
}

int main(int argc, char **argv)
{
    static struct agent agent = {.lock = PTHREAD_MUTEX_INITIALIZER,
                                 .changed = PTHREAD_COND_INITIALIZER,
                                 .direct_workers = workers_direct,
                                 .dismiss = traffic_dismiss,
                                 .news = 1,
                                 .announced = CONDITION_NONE};
    const char *name = NULL;
    bool only_check = false;
    const struct option_spec specs[] = {
        OPTION_TEXT("node", "NAME", &name,
                    "the node's name in Slurm; by default the short host name"),
        OPTION_FLAG("check", &only_check, "only look for mistakes in eros.conf"),
        OPTIONS_END,
    };
    struct error error;
    if (options_parse(argc, argv, specs, &usage, &error) < 0)
        return complain(&error);
    if (config_load(&agent.config, &error) < 0 || identify(&agent, name, &error) < 0 ||
        check_folders(&agent, &error) < 0 || (!only_check && start(&agent, &error) < 0)) {
        log_line("%s", error.text);
        return EXIT_FAILURE;
    }
    if (only_check)
        return EXIT_SUCCESS;
    service_run(&(struct service){argv, &agent, can_lock, prepare_reload});
    agent_begin_to_stop(&agent);
    agent_leave(&agent, "shutting down", INFINITY);
    priority_end();
    traffic_store(&agent);
    _exit(EXIT_SUCCESS); /* other threads still use the libraries that exit() would tear down */
}
