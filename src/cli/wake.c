#include <string.h>

#include "cli/ask.h"
#include "cli/commands.h"
#include "cli/operands.h"
#include "lib/base/clock.h"
#include "lib/base/options.h"
#include "lib/base/text.h"
#include "lib/config/config.h"
#include "lib/net/client.h"
#include "lib/net/protocol.h"
#include "lib/slurm/jobdesc.h"

#define POLL_SECONDS 0.5

static const struct usage wake_usage = {
    .operands = "NODES...",
    .least = 1,
    .most = INT_MAX,
    .about = "Wakes nodes by the methods that eros.conf gives them.\n",
};

static const struct usage hook_usage = {
    .operands = "resume|resume-fail|suspend NODES",
    .least = 2,
    .most = 2,
    .about =
        "Passes a call of Slurm's ResumeProgram, ResumeFailProgram or SuspendProgram to erosd.\n",
};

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
    const struct option_spec specs[] = {
        OPTION_FLAG("wait", &wait, "return once they can take work, or their wakes have failed"),
        OPTIONS_END,
    };
    struct error error;
    int first = options_parse(argc, argv, specs, &wake_usage, &error);
    if (first < 0 || operands_join(nodes, sizeof nodes, argv + first, ",", &error) < 0)
        return complain(&error);
    setlinebuf(stdout);
    int status = for_each_node(nodes, request, "wake");
    return wait && status == EXIT_SUCCESS ? for_each_node(nodes, await_wake, NULL) : status;
}

int command_hook(int argc, char **argv)
{
    struct error error;
    int first = options_parse(argc, argv, NULL, &hook_usage, &error);
    if (first < 0)
        return complain(&error);
    if (!text_list_has("resume,resume-fail,suspend", argv[first])) {
        error_set(&error, ERROR_USAGE, "'%s' is not resume, resume-fail or suspend", argv[first]);
        return complain(&error);
    }
    return for_each_node(argv[first + 1], request, argv[first]);
}
