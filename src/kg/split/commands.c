/*
 * eros-kg split. The text node leads: it asks about batches of pairs well ahead of need, and the
 * graph node answers each in turn.
 */
#include <string.h>
#include <sys/param.h>

#include "kg/compute.h"
#include "kg/discover/command.h"
#include "kg/memory.h"
#include "kg/split/meeting.h"
#include "kg/text/commands.h"
#include "lib/base/json.h"
#include "lib/base/log.h"
#include "lib/base/text.h"

enum {
    QUESTIONS_AHEAD = LINK_MOST_WAITING / 2
};

struct question {
    int32_t view, count;
    struct pair pairs[GRAPH_BATCH];
};

static void release_link(struct link **link)
{
    link_close(*link);
}

static int send_identity(struct link *link, const struct graph_identity *identity,
                         struct error *error)
{
    AUTO_JSON json_object *json = json_object_new_object();
    json_set_integer(json, "width", identity->width);
    json_set_integer(json, "entities", identity->entities);
    json_set_integer(json, "relations", identity->relations);
    json_set_text(json, "model", identity->model);
    json_set_text(json, "data", identity->data);
    json_set_text(json, "settings", identity->settings);
    const char *line = json_line(json);
    return link_send(link, MESSAGE_IDENTITY, line, strlen(line), error);
}

static bool is_answerable(const struct question *question, int entities)
{
    if (question->view < 0 || question->view >= VIEW_COUNT || question->count < 1 ||
        question->count > GRAPH_BATCH)
        return false;
    for (const struct pair *pair = question->pairs; pair < question->pairs + question->count;
         pair++)
        if (MIN(pair->subject, pair->object) < 0 || MAX(pair->subject, pair->object) >= entities)
            return false;
    return true;
}

static int read_question(const struct message *message, int entities, struct question *question,
                         struct error *error)
{
    if (message->kind == MESSAGE_QUESTION && message->size == sizeof *question &&
        is_answerable(memcpy(question, message->bytes, sizeof *question), entities))
        return 0;
    return fail(error, "the text node sent something that is not a question about this graph");
}

static int serve(struct link *link, struct graph_branch *graph, struct error *error)
{
    AUTO_FREE float *answer = NEW(float, graph_answer_floats(&graph->identity, GRAPH_BATCH), error);
    if (!answer || send_identity(link, &graph->identity, error) < 0)
        return -1;
    for (size_t served = 0;;) {
        AUTO_FREE struct message *message = link_receive(link, error);
        if (message && message->kind == MESSAGE_DONE) {
            log_line("the text node is done, after %zu pairs", served);
            return 0;
        }
        struct question question;
        if (!message || read_question(message, graph->identity.entities, &question, error) < 0 ||
            graph->ask(graph, question.view, question.pairs, question.count, error) < 0 ||
            graph->hear(graph, question.count, answer, error) < 0 ||
            link_send(link, MESSAGE_ANSWER, answer,
                      graph_answer_floats(&graph->identity, question.count) * sizeof *answer,
                      error) < 0)
            return -1;
        served += question.count;
    }
}

int command_split_graph(int argc, char **argv, struct error *error)
{
    struct meeting meeting = MEETING_DEFAULTS;
    struct compute_options compute = {0};
    const char *folder = NULL;
    const struct option_spec specs[] = {
        OPTION_REQUIRED("graph", "DIR", &folder, "what 'graph train' wrote"),
        MEETING_OPTIONS(&meeting),
        COMPUTE_OPTIONS(&compute),
        OPTIONS_END,
    };
    if (options_parse(argc, argv, specs, NULL, error) < 0)
        return -1;
    /* Meeting first lets the text node see a failure to load. */
    AUTO(release_link) struct link *link = meeting_host(&meeting, error);
    AUTO_DEVICE struct device *device = link ? compute_open(&compute, error) : NULL;
    struct graph_branch *graph = device ? graph_branch_load(folder, device, error) : NULL;
    if (!graph)
        return -1;
    int status = serve(link, graph, error);
    graph->close(graph, status == 0);
    return status;
}

struct remote_branch {
    struct graph_branch branch;
    struct link *link;
};

static struct link *link_of(struct graph_branch *branch)
{
    return ((struct remote_branch *)branch)->link;
}

static int fail_lost(struct error *error)
{
    error->code = GRAPH_LOST;
    return -1;
}

static int ask(struct graph_branch *branch, enum graph_view view, const struct pair *pairs,
               int count, struct error *error)
{
    struct question question = {.view = (int32_t)view, .count = count};
    memcpy(question.pairs, pairs, count * sizeof *pairs);
    return link_send(link_of(branch), MESSAGE_QUESTION, &question, sizeof question, error) < 0
               ? fail_lost(error)
               : 0;
}

static int hear(struct graph_branch *branch, int count, float *answer, struct error *error)
{
    AUTO_FREE struct message *message = link_receive(link_of(branch), error);
    if (!message)
        return fail_lost(error);
    if (message->kind != MESSAGE_ANSWER ||
        message->size != graph_answer_floats(&branch->identity, count) * sizeof *answer)
        return fail(error, "the graph node sent something that is not an answer");
    memcpy(answer, message->bytes, message->size);
    return 0;
}

static int check(struct graph_branch *branch, struct error *error)
{
    return link_check(link_of(branch), error) < 0 ? fail_lost(error) : 0;
}

static void close_remote(struct graph_branch *branch, bool succeeded)
{
    /* Waiting for the graph node to hang up makes sure that it has heard. */
    struct error ignored;
    if (succeeded && link_send(link_of(branch), MESSAGE_DONE, NULL, 0, &ignored) == 0)
        free(link_receive(link_of(branch), &ignored));
    link_close(link_of(branch));
    free(branch);
}

static int receive_identity(struct link *link, struct graph_identity *identity, struct error *error)
{
    AUTO_FREE struct message *message = link_receive(link, error);
    AUTO_JSON json_object *json = message ? json_parse(message->bytes, message->size, error) : NULL;
    if (!json)
        return -1;
    int64_t width = json_integer(json, "width"), relations = json_integer(json, "relations");
    int64_t most = LINK_LARGEST_MESSAGE / sizeof(float) / GRAPH_BATCH;
    if (width < 1 || relations < 1 || width > most - relations)
        return fail(error, "the graph node's answers must have from 2 to %lld numbers a pair",
                    (long long)most);
    *identity = (struct graph_identity){.width = (int)width,
                                        .entities = (int)json_integer(json, "entities"),
                                        .relations = (int)relations};
    TEXT_PUT(identity->model, "%s", json_text(json, "model"));
    TEXT_PUT(identity->data, "%s", json_text(json, "data"));
    TEXT_PUT(identity->settings, "%s", json_text(json, "settings"));
    return 0;
}

static int open_remote(const struct graph_access *access, struct device *device,
                       struct graph_branch **branch, struct error *error)
{
    (void)device;
    struct remote_branch *remote = NEW(struct remote_branch, 1, error);
    if (!remote)
        return -1;
    remote->branch = (struct graph_branch){
        .depth = QUESTIONS_AHEAD, .ask = ask, .hear = hear, .check = check, .close = close_remote};
    *branch = &remote->branch;
    if (!(remote->link = meeting_join(access->settings, error)))
        return -1;
    return receive_identity(remote->link, &remote->branch.identity, error);
}

static int run_text_node(text_command *command, int argc, char **argv, struct error *error)
{
    struct meeting meeting = MEETING_DEFAULTS;
    struct graph_access access = {"split", {MEETING_OPTIONS(&meeting)}, open_remote, &meeting};
    return command(argc, argv, &access, error);
}

int command_split_train(int argc, char **argv, struct error *error)
{
    return run_text_node(text_train, argc, argv, error);
}

int command_split_eval(int argc, char **argv, struct error *error)
{
    return run_text_node(text_eval, argc, argv, error);
}

int command_split_predict(int argc, char **argv, struct error *error)
{
    return run_text_node(text_predict, argc, argv, error);
}

int command_split_discover(int argc, char **argv, struct error *error)
{
    return run_text_node(discover_split, argc, argv, error);
}
