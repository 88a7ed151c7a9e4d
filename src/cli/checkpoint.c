#include <errno.h>
#include <signal.h>

#include "cli/ask.h"
#include "cli/commands.h"
#include "lib/base/clock.h"
#include "lib/base/options.h"
#include "lib/base/text.h"
#include "lib/config/scratch.h"

#define AGENT_PATIENCE_SECONDS 15 /* long enough for it to be restarted */
#define RETRY_SECONDS 0.25

static const struct usage usage = {
    .about = "Commits $EROS_CHECKPOINT_DIR, so that the job's next attempt starts with it.\n"
             "In a task of srun it commits that node's folder; in the script, every node's.\n"
             "It returns once the folder is safe on the nodes' own disks.\n",
};

static int commit(const char *attempt, bool wait, struct error *error)
{
    AUTO_JSON json_object *request = json_object_new_object();
    json_set_text(request, "attempt", attempt);
    json_set_flag(request, "from_task", getenv("SLURM_STEP_ID"));
    json_set_flag(request, "wait", wait);
    for (int tries = 0; tries < AGENT_PATIENCE_SECONDS / RETRY_SECONDS; tries++) {
        AUTO_JSON json_object *reply = ask_agent("/v1/checkpoint", request, error);
        if (reply || error->code != EAGAIN)
            return reply ? 0 : -1;
        clock_sleep(RETRY_SECONDS);
    }
    return -1;
}

int command_checkpoint(int argc, char **argv)
{
    /* SIGTERM asks the job for a checkpoint; one that is under way should not die of it. */
    signal(SIGTERM, SIG_IGN);
    bool wait = false;
    const struct option_spec specs[] = {
        OPTION_FLAG("wait", &wait, "return only once the controller has it too"),
        OPTIONS_END,
    };
    struct error error;
    if (options_parse(argc, argv, specs, &usage, &error) < 0)
        return complain(&error);
    const char *attempt = getenv(ATTEMPT_VARIABLE);
    int status = attempt ? commit(attempt, wait, &error)
                         : fail(&error, "checkpoint works only inside a job with #EROS lines");
    return status < 0 ? complain(&error) : EXIT_SUCCESS;
}
