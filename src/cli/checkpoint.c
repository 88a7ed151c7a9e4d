#include <errno.h>
#include <signal.h>

#include "cli/ask.h"
#include "cli/commands.h"
#include "lib/base/clock.h"
#include "lib/base/program.h"
#include "lib/base/text.h"
#include "lib/base/token.h"
#include "lib/config/scratch.h"

#define AGENT_PATIENCE_SECONDS 15 /* long enough for it to be restarted */
#define RETRY_SECONDS 0.25

static const char usage[] =
    "Usage: eros checkpoint [--wait]\n"
    "Commits $EROS_CHECKPOINT_DIR, so that the job's next attempt starts with it.\n"
    "In a task of srun it commits that node's folder; in the script, every node's.\n"
    "It returns once the folder is copied aside or, with --wait, once the\n"
    "controller has it.\n";

/* The controller uses the nodes' parts only when it has every part of the round. */
static int commit_on_every_node(const char *nodes, bool wait, struct error *error)
{
    char round[TOKEN_SIZE];
    char self[PATH_MAX];
    token_create(round);
    if (realpath("/proc/self/exe", self))
        execlp("srun", "srun", "--overlap", "--quiet", "--input=none", "--nodes", nodes, "--ntasks",
               nodes, "--ntasks-per-node=1", self, "checkpoint", "--round", round,
               wait ? "--wait" : NULL, NULL);
    return fail_errno(error, "cannot run srun");
}

static int commit_here(const char *attempt, const char *round, bool wait, struct error *error)
{
    AUTO_JSON json_object *request = json_object_new_object();
    json_set_text(request, "attempt", attempt);
    json_set_text(request, "round", round);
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
    const char *round = NULL;
    for (int i = 1; i < argc; i++) {
        if (text_equal(argv[i], "--wait"))
            wait = true;
        else if (!text_equal(argv[i], "--round") || !(round = argv[++i]))
            return program_explain(argv[i], usage);
    }
    struct error error;
    const char *attempt = getenv(ATTEMPT_VARIABLE);
    const char *nodes = getenv("SLURM_JOB_NUM_NODES");
    int status;
    if (!attempt)
        status = fail(&error, "checkpoint works only inside a job with #EROS lines");
    else if (!round && !getenv("SLURM_STEP_ID") && nodes && !text_equal(nodes, "1"))
        status = commit_on_every_node(nodes, wait, &error);
    else
        status = commit_here(attempt, round, wait, &error);
    return status < 0 ? complain(&error) : EXIT_SUCCESS;
}
