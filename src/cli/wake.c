#include <string.h>

#include "cli/ask.h"
#include "cli/commands.h"
#include "lib/base/clock.h"
#include "lib/base/program.h"
#include "lib/base/text.h"
#include "lib/config/config.h"
#include "lib/net/client.h"
#include "lib/net/protocol.h"
#include "lib/slurm/jobdesc.h"

#define POLL_SECONDS 0.5

static const char wake_usage[] =
    "Usage: eros wake [--wait] NODES...\n"
    "Wakes nodes by the methods that eros.conf gives them.\n"
    "With --wait it returns once they can take work, or their wakes have failed.\n";

static const char hook_usage[] =
    "Usage: eros hook resume|resume-fail|suspend NODES\n"
    "Passes a call of Slurm's ResumeProgram, ResumeFailProgram or SuspendProgram to erosd.\n";

typedef int node_action_t(const char *node, const char *verb, struct error *error);

static json_object *ask_about(const char *node, const char *verb, struct error *error)
{
    if (!is_node_name(node)) {
        error_set(error, EINVAL, "'%s' is not a node name", node);
        return NULL;
    }
    char route[ROUTE_MAX];
    TEXT_PUT(route, "/v1/nodes/%s/%s", node, verb);
    AUTO_JSON json_object *empty = json_object_new_object();
    return ask_erosd(route, empty, error);
}

static int request(const char *node, const char *verb, struct error *error)
{
    AUTO_JSON json_object *reply = ask_about(node, verb, error);
    if (*json_text(reply, "state"))
        printf("%s is %s\n", node, json_text(reply, "state"));
    return reply ? 0 : -1;
}

/* erosd's time-outs bound the wait. */
static int await_wake(const char *name, const char *verb, struct error *error)
{
    (void)verb;
    for (;; clock_sleep(POLL_SECONDS)) {
        AUTO_JSON json_object *status = ask_erosd("/v1/status", NULL, error);
        if (!status)
            return -1;
        const json_object *found = NULL;
        JSON_FOREACH (node, json_child(status, "nodes"))
            if (text_equal(json_text(node, "name"), name))
                found = node;
        if (json_flag(found, "waking"))
            continue;
        const char *cause = json_text(found, "wake_failure");
        if (!text_equal(json_text(found, "state"), PRESENCE_ON))
            return fail(error, "%s: %s", name, *cause ? cause : json_text(found, "state"));
        printf("%s can take work\n", name);
        return 0;
    }
}

/* `nodes` is one of Slurm's host lists, such as "a,b[1-3]". One node's failure spares the rest. */
static int for_each_node(const char *nodes, node_action_t *act, const char *verb)
{
    struct error error;
    AUTO_FREE char *list = jobdesc_expand_nodes(nodes);
    if (!list) {
        error_set(&error, EINVAL, "'%s' is not a list of up to %d nodes", nodes, NODES_MAX);
        return complain(&error);
    }
    int status = EXIT_SUCCESS;
    for (char *rest = list, *node; (node = strsep(&rest, ","));)
        if (act(node, verb, &error) < 0)
            status = complain(&error);
    return status;
}

int command_wake(int argc, char **argv)
{
    bool wait = false;
    char nodes[NODE_LIST_SIZE] = "";
    for (int i = 1; i < argc; i++) {
        if (text_equal(argv[i], "--wait"))
            wait = true;
        else if (*argv[i] == '-' || !TEXT_APPEND(nodes, "%s%s", *nodes ? "," : "", argv[i]))
            return program_explain(argv[i], wake_usage);
    }
    if (!*nodes)
        return program_explain(NULL, wake_usage);
    setlinebuf(stdout);
    int status = for_each_node(nodes, request, "wake");
    return wait && status == EXIT_SUCCESS ? for_each_node(nodes, await_wake, NULL) : status;
}

int command_hook(int argc, char **argv)
{
    if (argc != 3 || !text_list_has("resume,resume-fail,suspend", argv[1]))
        return program_explain(argv[1], hook_usage);
    return for_each_node(argv[2], request, argv[1]);
}
