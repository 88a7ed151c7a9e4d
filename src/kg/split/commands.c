/*
 * eros-kg split. Its leader and its workers run the text branch's own commands, each with another
 * way to the graph branch. team.h says how they find each other.
 */
#include <limits.h>

#include "kg/command.h"
#include "kg/discover/command.h"
#include "kg/memory.h"
#include "kg/team/remote_graph.h"
#include "kg/team/team.h"
#include "kg/text/commands.h"
#include "lib/base/text.h"

struct split_options {
    const char *graph, *workers, *graph_at;
    struct meeting meeting;
};

/* It lacks `open` and `team`. */
static struct graph_access split_access(struct split_options *options)
{
    return (struct graph_access){
        .variant = "split",
        .options = {OPTION_TEXT("graph", "DIR", &options->graph,
                                "what 'graph train' wrote, to fuse with"),
                    OPTION_TEXT("workers", "HOST:PORT,...", &options->workers,
                                "where each 'split worker' listens"),
                    OPTION_TEXT("graph-at", "HOST:PORT", &options->graph_at,
                                "where 'split graph' listens, in place of those two"),
                    MEETING_OPTIONS(&options->meeting)},
        .settings = options};
}

static struct graph_branch *join_graph_node(const struct split_options *options,
                                            struct error *error)
{
    struct meeting meeting = options->meeting;
    meeting.address = options->graph_at;
    meeting.role = "graph node";
    if (meeting_check_address("graph-at", meeting.address, error) < 0)
        return NULL;
    struct call call = CALL_DEFAULTS;
    struct link *link = meeting_join(&meeting, &call, error);
    return link ? remote_graph_open(link, error) : NULL;
}

static int open_for_leader(const struct graph_access *access, struct device *device,
                           struct graph_branch **branch, struct error *error)
{
    const struct split_options *options = access->settings;
    if (options->graph_at && !options->graph && !options->workers)
        return (*branch = join_graph_node(options, error)) ? 0 : -1;
    if (options->graph_at)
        return fail_usage(error, "--graph-at goes with neither --graph nor --workers");
    if (!options->workers)
        return fail_usage(error, "split needs --workers HOST:PORT,... or --graph-at HOST:PORT");
    if (team_set_workers(access->team, options->workers, options->graph != NULL, &options->meeting,
                         error) < 0)
        return -1;
    if (!options->graph)
        return 0;
    return (*branch = graph_branch_load(options->graph, device, error)) ? 0 : -1;
}

static int lead(text_command *command, int argc, char **argv, struct error *error)
{
    struct split_options options = {.meeting = MEETING_DEFAULTS};
    struct graph_access access = split_access(&options);
    access.open = open_for_leader;
    if (!(access.team = team_new(error)))
        return -1;
    int status = command(argc, argv, &access, error);
    team_close(access.team, status == 0);
    return status;
}

int command_split_train(int argc, char **argv, struct error *error)
{
    return lead(text_train, argc, argv, error);
}

int command_split_eval(int argc, char **argv, struct error *error)
{
    return lead(text_eval, argc, argv, error);
}

int command_split_predict(int argc, char **argv, struct error *error)
{
    return lead(text_predict, argc, argv, error);
}

int command_split_discover(int argc, char **argv, struct error *error)
{
    return lead(discover_split, argc, argv, error);
}

int command_split_graph(int argc, char **argv, struct error *error)
{
    struct meeting meeting = MEETING_DEFAULTS;
    struct compute_options compute = {0};
    const char *folder = NULL;
    const struct option_spec specs[] = {
        OPTION_REQUIRED("graph", "DIR", &folder, "what 'graph train' wrote"),
        OPTION_REQUIRED("graph-at", "HOST:PORT", &meeting.address, "where this node listens"),
        MEETING_OPTIONS(&meeting),
        COMPUTE_OPTIONS(&compute),
        OPTIONS_END,
    };
    if (options_parse(argc, argv, specs, NULL, error) < 0 ||
        meeting_check_address("graph-at", meeting.address, error) < 0)
        return -1;
    /* Meeting first lets the text node see a failure to load. */
    meeting.role = "text node";
    AUTO_LINK struct link *link = meeting_host(&meeting, error);
    return link ? remote_graph_serve(link, folder, &compute, error) : -1;
}

static int check_has_graph(const char *folder, struct error *error)
{
    return folder ? 0
                  : fail_usage(error, "the leader has a graph model, so this needs --graph DIR");
}

static int open_own_graph(const struct graph_access *access, struct device *device,
                          struct graph_branch **branch, struct error *error)
{
    const struct split_options *options = access->settings;
    if (!team_graph(access->team))
        return 0;
    if (check_has_graph(options->graph, error) < 0)
        return -1;
    return (*branch = graph_branch_load(options->graph, device, error)) ? 0 : -1;
}

static void close_identity(struct graph_branch *branch, bool succeeded)
{
    (void)succeeded;
    free(branch);
}

/* The leader sends the graph's vectors with the pairs, so the model only needs to be named. */
static int open_identity(const struct graph_access *access, struct device *device,
                         struct graph_branch **branch, struct error *error)
{
    (void)device;
    if (!team_graph(access->team))
        return 0;
    if (!(*branch = NEW(struct graph_branch, 1, error)))
        return -1;
    **branch = (struct graph_branch){*team_graph(access->team), .close = close_identity};
    return 0;
}

static const struct shared_command {
    const char *name;
    text_command *run;
    bool needs_graph;
} shared_commands[] = {
    {"train", text_train, true},
    {"eval", text_eval, false},
    {"predict", text_predict, false},
    {"discover", discover_split, false},
};

static const struct shared_command *find_command(const char *name, struct error *error)
{
    for (size_t i = 0; i < COUNT_OF(shared_commands); i++)
        if (text_equal(name, shared_commands[i].name))
            return &shared_commands[i];
    error_set(error, ERROR_USAGE,
              "split worker needs '--' and then train, eval, predict or discover, with the "
              "leader's options");
    return NULL;
}

static int take_share(const struct shared_command *command, struct team *team, const char *graph,
                      int argc, char **argv, struct error *error)
{
    struct split_options options = {.graph = graph, .meeting = MEETING_DEFAULTS};
    struct graph_access access = split_access(&options);
    access.open = command->needs_graph ? open_own_graph : open_identity;
    access.team = team;
    char name[32];
    TEXT_PUT(name, "split %s", command->name);
    char *given = argv[0];
    argv[0] = name;
    int status = command->run(argc, argv, &access, error);
    argv[0] = given;
    if (status == 0 || link_is_done(team_leader(team)))
        return 0;
    return fail_in(error, "this worker stops");
}

int command_split_worker(int argc, char **argv, struct error *error)
{
    struct meeting meeting = MEETING_DEFAULTS;
    struct compute_options compute = {0};
    const char *graph = NULL;
    const struct option_spec specs[] = {
        OPTION_REQUIRED("listen", "HOST:PORT", &meeting.address, "where the leader will call"),
        OPTION_TEXT("graph", "DIR", &graph, "this node's copy of the leader's"),
        MEETING_OPTIONS(&meeting),
        COMPUTE_OPTIONS(&compute),
        OPTIONS_END,
    };
    static const struct usage usage = {
        .operands = "-- COMMAND [OPTION]...", .most = INT_MAX, .runs_operands = true};
    int first = options_parse(argc, argv, specs, &usage, error);
    const struct shared_command *command = first < 0 ? NULL : find_command(argv[first], error);
    if (!command || meeting_check_address("listen", meeting.address, error) < 0)
        return -1;
    meeting.role = "leader";
    AUTO_LINK struct link *link = meeting_host(&meeting, error);
    if (!link)
        return -1;
    struct team *team = team_join(link, error);
    if (!team)
        return link_is_done(link) ? 0 : -1;
    int status = -1;
    if (!team_wants_graph(team))
        status = take_share(command, team, graph, argc - first, argv + first, error);
    else if (check_has_graph(graph, error) == 0)
        status = remote_graph_serve(link, graph, &compute, error);
    team_close(team, status == 0);
    return status;
}
