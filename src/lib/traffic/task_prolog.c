/*
 * eros-task-prolog: srun's tasks are started by slurmstepd, outside the script's cgroup, and a
 * socket stays in the cgroup in which it was opened. So each task waits here for the agent.
 */
#include "lib/base/options.h"
#include "lib/base/text.h"
#include "lib/config/config.h"
#include "lib/config/scratch.h"
#include "lib/net/client.h"
#include "lib/net/protocol.h"

static const struct usage usage = {
    .about = "Slurm runs this before each task of an #EROS job whose sockets are\n"
             "counted. Call it from a --task-prolog of your own.\n",
};

/* Slurm obeys whatever this prints, and fails the task if this fails. Counting is worth neither. */
int main(int argc, char **argv)
{
    struct error error;
    if (options_parse(argc, argv, NULL, &usage, &error) < 0)
        return complain(&error);
    struct error ignored;
    AUTO(config_release) struct config config = {0};
    if (config_load(&config, &ignored) < 0)
        return EXIT_SUCCESS;
    char path[PATH_MAX];
    TEXT_PUT(path, "%s/" AGENT_SOCKET, config.run_dir);
    AUTO(client_release) struct client client = client_for_socket(path);
    client.timeout = PROMPT_REPLY_SECONDS;
    AUTO_JSON json_object *request = json_object_new_object();
    json_set_text(request, "attempt", getenv(ATTEMPT_VARIABLE));
    json_object_put(client_post(&client, "/v1/tasks", request, &ignored));
    return EXIT_SUCCESS;
}
