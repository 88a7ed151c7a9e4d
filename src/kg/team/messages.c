#include "kg/team/messages.h"

#include <string.h>
#include <sys/param.h>

#include "kg/model_folder.h"
#include "lib/base/text.h"

enum {
    TASK_VERSION = 1, /* of all that a leader and its workers say after the handshake */
    LARGEST_JSON = 1 << 16,
    MOST_ANSWER_FLOATS = LINK_LARGEST_MESSAGE / sizeof(float) / GRAPH_BATCH /* for one pair */
};

json_object *message_json(const struct message *message, enum message_kind kind,
                          struct error *error)
{
    if (message->kind != kind || message->size > LARGEST_JSON) {
        error_set(error, 0, "it sent a message of kind %u and %u bytes, where kind %d was due",
                  message->kind, message->size, (int)kind);
        return NULL;
    }
    json_object *json = json_parse(message->bytes, message->size, error);
    if (!json || json_object_is_type(json, json_type_object))
        return json;
    json_object_put(json);
    error_set(error, 0, "it sent JSON that is not an object");
    return NULL;
}

json_object *graph_identity_write(const struct graph_identity *identity)
{
    json_object *json = json_object_new_object();
    json_set_integer(json, "width", identity->width);
    json_set_integer(json, "entities", identity->entities);
    json_set_integer(json, "relations", identity->relations);
    json_set_text(json, "model", identity->model);
    json_set_text(json, "data", identity->data);
    json_set_text(json, "settings", identity->settings);
    return json;
}

/* A graph node of release 0.1.0 sends no settings. */
static int identity_from_json(struct graph_identity *identity, const json_object *json,
                              struct error *error)
{
    *identity = (struct graph_identity){0};
    if (json_size(json, "width", 0, INT32_MAX, &identity->width, error) < 0 ||
        json_size(json, "entities", 0, INT32_MAX, &identity->entities, error) < 0 ||
        json_size(json, "relations", 0, INT32_MAX, &identity->relations, error) < 0)
        return -1;
    if (identity->width > MOST_ANSWER_FLOATS - identity->relations)
        return fail(error, "a graph model's vector and logits may have %d numbers a pair",
                    MOST_ANSWER_FLOATS);
    if (!TEXT_PUT(identity->model, "%s", json_text(json, "model")) || !identity->model[0] ||
        !TEXT_PUT(identity->data, "%s", json_text(json, "data")) ||
        !TEXT_PUT(identity->settings, "%s", json_text(json, "settings")))
        return fail(error, "the graph model's digests or settings are missing or too long");
    return 0;
}

int graph_identity_read(struct graph_identity *identity, const struct message *message,
                        struct error *error)
{
    AUTO_JSON json_object *json = message_json(message, MESSAGE_IDENTITY, error);
    return json ? identity_from_json(identity, json, error) : -1;
}

json_object *worker_task_write(const struct worker_task *task)
{
    json_object *json = json_object_new_object();
    json_set_integer(json, "version", TASK_VERSION);
    json_set_text(json, "task", task->serves_graph ? "graph" : "share");
    if (task->serves_graph)
        return json;
    json_set_integer(json, "prompt", task->prompt_version);
    if (task->graph.width)
        json_set(json, "graph", graph_identity_write(&task->graph));
    return json;
}

int worker_task_read(struct worker_task *task, const struct message *message, struct error *error)
{
    AUTO_JSON json_object *json = message_json(message, MESSAGE_TASK, error);
    if (!json)
        return -1;
    const char *name = json_text(json, "task");
    if (json_integer(json, "version") != TASK_VERSION ||
        !(text_equal(name, "graph") || text_equal(name, "share")))
        return fail(error, "it has another version of eros-kg");
    *task = (struct worker_task){.serves_graph = text_equal(name, "graph")};
    if (task->serves_graph)
        return 0;
    int64_t prompt = json_integer(json, "prompt");
    if (prompt < 1 || prompt > TEXT_MODEL_VERSION)
        return fail(error, "it has a prompt of an unknown format version");
    task->prompt_version = (int)prompt;
    const json_object *graph = json_child(json, "graph");
    return graph ? identity_from_json(&task->graph, graph, error) : 0;
}

int offer_match(const struct message *message, json_object *settings, struct error *error)
{
    AUTO_JSON json_object *offer = message_json(message, MESSAGE_OFFER, error);
    if (!offer)
        return -1;
    json_object_object_foreach (settings, key, value) {
        if (!json_object_object_get_ex(offer, key, NULL))
            return fail(error, "it offers other work than this node's, and names no %s", key);
        if (!json_object_equal(value, json_child(offer, key)))
            return fail(error, "it differs from this node in its %s", key);
    }
    return 0;
}

bool pairs_are_within(const struct pair *pairs, size_t count, int entities)
{
    for (size_t i = 0; i < count; i++)
        if (MIN(pairs[i].subject, pairs[i].object) < 0 ||
            MAX(pairs[i].subject, pairs[i].object) >= entities)
            return false;
    return true;
}

int graph_question_read(struct graph_question *question, const struct message *message,
                        int entities, struct error *error)
{
    if (message->kind == MESSAGE_QUESTION && message->size == sizeof *question) {
        memcpy(question, message->bytes, sizeof *question);
        if (question->view >= 0 && question->view < VIEW_COUNT && question->count >= 1 &&
            question->count <= GRAPH_BATCH &&
            pairs_are_within(question->pairs, question->count, entities))
            return 0;
    }
    return fail(error, "the text node sent something that is not a question about this graph");
}
