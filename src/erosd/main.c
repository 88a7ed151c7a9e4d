/* erosd. Every change is stored before it is acted on, so any signal may simply end it. */
#include "erosd/attempts/audit.h"
#include "erosd/attempts/sweeper.h"
#include "erosd/network/paths.h"
#include "erosd/network/traffic.h"
#include "erosd/reconcile.h"
#include "erosd/routes.h"
#include "erosd/state/attempt_store.h"
#include "lib/base/clock.h"
#include "lib/base/log.h"
#include "lib/base/options.h"
#include "lib/base/root_folder.h"
#include "lib/base/service.h"
#include "lib/base/text.h"
#include "lib/stage/blob_routes.h"

static const struct usage usage = {
    .about = "Keeps Slurm's nodes and #EROS jobs in step with the machines that are on.\n"
             "Runs as root on the controller, in the foreground, and reads eros.conf.\n"
             "SIGHUP reads it again.\n",
};

static int open_state(struct controller *controller, struct error *error)
{
    const char *folder = controller->config.state_dir;
    char database[PATH_MAX];
    TEXT_PUT(controller->blobs, "%s/private/blobs", folder);
    TEXT_PUT(database, "%s/private/state.db", folder);
    blob_routes_use(controller->blobs, audit_store, controller);
    /* slurmctld, which is seldom root, must be able to read the snapshot. */
    if (root_folder_create(folder, 0755, error) < 0 ||
        root_folder_create(controller->blobs, 0700, error) < 0 ||
        !(controller->store = store_open(database, error)) || traffic_open(controller, error) < 0)
        return -1;
    return nodes_load(controller, error) < 0 ? -1 : attempts_load(controller, error);
}

static int start(struct controller *controller, struct error *error)
{
    controller->started = time(NULL);
    controller->round_at = clock_seconds();
    if (service_prepare(error) < 0 || open_state(controller, error) < 0)
        return -1;
    /* Without this, libslurm cuts long lists of array tasks short. */
    setenv("SLURM_BITSTR_LEN", "4096", true);
    slurm_init(NULL);
    if (paths_serve(controller, controller_routes, error) < 0)
        return -1;
    return thread_start(sweeper_run, controller) && thread_start(reconcile_run, controller)
               ? 0
               : fail(error, "cannot start a thread");
}

static int check_folder(const struct config *config, struct error *error)
{
    return config_check_folder("StateDir", config->state_dir, error);
}

static int check_reload(void *context, struct error *error)
{
    const struct controller *controller = context;
    if (check_folder(&controller->config, error) < 0)
        return -1;
    return config_check_reload(&controller->config, NULL, error);
}

int main(int argc, char **argv)
{
    static struct controller controller = {.posting = PTHREAD_MUTEX_INITIALIZER,
                                           .lock = PTHREAD_MUTEX_INITIALIZER,
                                           .news = PTHREAD_COND_INITIALIZER,
                                           .work = PTHREAD_COND_INITIALIZER};
    bool only_check = false;
    const struct option_spec specs[] = {
        OPTION_FLAG("check", &only_check, "only look for mistakes in eros.conf"),
        OPTIONS_END,
    };
    struct error error;
    if (options_parse(argc, argv, specs, &usage, &error) < 0)
        return complain(&error);
    if (config_load(&controller.config, &error) < 0 ||
        check_folder(&controller.config, &error) < 0 ||
        (!only_check && start(&controller, &error) < 0)) {
        log_line("%s", error.text);
        return EXIT_FAILURE;
    }
    if (!only_check)
        service_run(&(struct service){argv, &controller, reconcile_is_running, check_reload});
    _exit(EXIT_SUCCESS); /* other threads still use the libraries that exit() would tear down */
}
