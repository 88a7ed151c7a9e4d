#include "kg/team/remote_graph.h"

#include <string.h>

#include "kg/memory.h"
#include "kg/team/messages.h"
#include "lib/base/log.h"

enum {
    QUESTIONS_AHEAD = LINK_MOST_WAITING / 2
};

static int send_identity(struct link *link, const struct graph_identity *identity,
                         struct error *error)
{
    AUTO_JSON json_object *json = graph_identity_write(identity);
    const char *line = json_line(json);
    return link_send(link, MESSAGE_IDENTITY, line, strlen(line), error);
}

static int answer_next(struct link *link, struct graph_branch *graph, float *answer,
                       struct error *error)
{
    AUTO_FREE struct message *message = link_receive(link, error);
    struct graph_question question;
    if (!message || graph_question_read(&question, message, graph->identity.entities, error) < 0 ||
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
    struct graph_question question = {.view = (int32_t)view, .count = count};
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
    if (!message)
        return -1;
    if (graph_identity_read(identity, message, error) < 0)
        return fail_in(error, "cannot work with %s", link_peer(link));
    return 0;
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
