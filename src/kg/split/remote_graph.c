#include "kg/split/remote_graph.h"

#include <string.h>
#include <sys/param.h>

#include "kg/memory.h"
#include "lib/base/log.h"
#include "lib/base/text.h"

enum {
    QUESTIONS_AHEAD = LINK_MOST_WAITING / 2
};

struct question {
    int32_t view, count;
    struct pair pairs[GRAPH_BATCH];
};

void graph_identity_write(const struct graph_identity *identity, json_object *json)
{
    json_set_integer(json, "width", identity->width);
    json_set_integer(json, "entities", identity->entities);
    json_set_integer(json, "relations", identity->relations);
    json_set_text(json, "model", identity->model);
    json_set_text(json, "data", identity->data);
    json_set_text(json, "settings", identity->settings);
}

int graph_identity_read(struct graph_identity *identity, const json_object *json,
                        struct error *error)
{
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

static int send_identity(struct link *link, const struct graph_identity *identity,
                         struct error *error)
{
    AUTO_JSON json_object *json = json_object_new_object();
    graph_identity_write(identity, json);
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

static int answer_next(struct link *link, struct graph_branch *graph, float *answer,
                       struct error *error)
{
    AUTO_FREE struct message *message = link_receive(link, error);
    struct question question;
    if (!message || read_question(message, graph->identity.entities, &question, error) < 0 ||
        graph->ask(graph, question.view, question.pairs, question.count, error) < 0 ||
        graph->hear(graph, question.count, answer, error) < 0)
        return -1;
    size_t bytes = graph_answer_floats(&graph->identity, question.count) * sizeof *answer;
    return link_send(link, MESSAGE_ANSWER, answer, bytes, error) < 0 ? -1 : question.count;
}

static int answer_all(struct link *link, struct graph_branch *graph, struct error *error)
{
    AUTO_FREE float *answer = NEW(float, graph_answer_floats(&graph->identity, GRAPH_BATCH), error);
    if (!answer || send_identity(link, &graph->identity, error) < 0)
        return -1;
    size_t served = 0;
    for (int count; (count = answer_next(link, graph, answer, error)) > 0;)
        served += count;
    if (!link_is_done(link))
        return -1;
    log_line("the text node is done, after %zu pairs", served);
    return 0;
}

int remote_graph_serve(struct link *link, const char *folder, const struct compute_options *compute,
                       struct error *error)
{
    AUTO_DEVICE struct device *device = compute_open(compute, error);
    struct graph_branch *graph = device ? graph_branch_load(folder, device, error) : NULL;
    if (!graph)
        return -1;
    int status = answer_all(link, graph, error);
    graph->close(graph, status == 0);
    return status;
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
    return link_send(branch->state, MESSAGE_QUESTION, &question, sizeof question, error) < 0
               ? fail_lost(error)
               : 0;
}

static int hear(struct graph_branch *branch, int count, float *answer, struct error *error)
{
    AUTO_FREE struct message *message = link_receive(branch->state, error);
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
    return link_check(branch->state, error) < 0 ? fail_lost(error) : 0;
}

static void close_remote(struct graph_branch *branch, bool succeeded)
{
    if (succeeded)
        link_say_done(branch->state);
    link_close(branch->state);
    free(branch);
}

static int receive_identity(struct link *link, struct graph_identity *identity, struct error *error)
{
    AUTO_FREE struct message *message = link_receive(link, error);
    AUTO_JSON json_object *json = message ? json_parse(message->bytes, message->size, error) : NULL;
    return json ? graph_identity_read(identity, json, error) : -1;
}

struct graph_branch *remote_graph_open(struct link *link, struct error *error)
{
    struct graph_branch *branch = NEW(struct graph_branch, 1, error);
    if (!branch) {
        link_close(link);
        return NULL;
    }
    *branch = (struct graph_branch){.depth = QUESTIONS_AHEAD,
                                    .ask = ask,
                                    .hear = hear,
                                    .check = check,
                                    .close = close_remote,
                                    .state = link};
    if (receive_identity(link, &branch->identity, error) == 0)
        return branch;
    close_remote(branch, false);
    return NULL;
}
