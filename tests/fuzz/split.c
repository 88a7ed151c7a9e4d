/*
 * What the nodes of eros-kg split read from each other. The input is the bytes on a connection.
 * Both sides of the handshake read them, and then every reader gets each message in them.
 */
#include <assert.h>
#include <math.h>
#include <string.h>
#include <sys/param.h>
#include <sys/socket.h>

#include "kg/team/handshake.h"
#include "kg/team/messages.h"
#include "kg/text/passes.h"
#include "lib/base/text.h"
#include "lib/net/credential.h"
#include "tests/fuzz/fuzz.h"

enum {
    LONGEST_INPUT = 1 << 16, /* fits a socket's buffer */
    ENTITIES = 5,
    RELATIONS = 3,
    WIDTH = 2
};

static struct network network = {.plan.graph_width = WIDTH};
static const struct text_branch branch = {
    .labels = {.entities.count = ENTITIES, .relations.count = RELATIONS}, .network = &network};

/* In place of munged: a credential is its own claim, and comes from this user. */
char *credential_create(const char *claim, struct error *error)
{
    (void)error;
    return strdup(claim);
}

int credential_open(const char *credential, uid_t *sender, char *claim, size_t claim_size,
                    struct error *error)
{
    *sender = geteuid();
    return text_put(claim, claim_size, "%s", credential) ? 0 : fail(error, "it is too long");
}

struct connection {
    int near, far;
};

static void hang_up(struct connection *connection)
{
    close(connection->near);
    close(connection->far);
}

static struct connection connect_to(const uint8_t *data, size_t size)
{
    int ends[2];
    assert(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0);
    assert(!size || send(ends[1], data, size, MSG_DONTWAIT) == (ssize_t)size);
    shutdown(ends[1], SHUT_WR);
    return (struct connection){ends[0], ends[1]};
}

static void assert_within(const struct pair *pairs, size_t count)
{
    for (size_t i = 0; i < count; i++)
        assert((unsigned)pairs[i].subject < ENTITIES && (unsigned)pairs[i].object < ENTITIES);
}

static void assert_usable(const struct graph_identity *graph)
{
    assert(graph->width > 0 && graph->relations > 0 && graph->entities > 0);
    assert(graph_answer_floats(graph, GRAPH_BATCH) * sizeof(float) <= LINK_LARGEST_MESSAGE);
}

static int read_task(const struct message *message, struct error *error)
{
    struct worker_task task;
    if (worker_task_read(&task, message, error) < 0)
        return -1;
    assert(task.serves_graph ||
           (task.prompt_version >= PROMPT_GRAPH_FIRST && task.prompt_version <= PROMPT_NEWEST));
    if (task.graph.width)
        assert_usable(&task.graph);
    return 0;
}

static int read_offer(const struct message *message, struct error *error)
{
    AUTO_JSON json_object *settings = json_tokener_parse("{'texts':'a','--bits':4}");
    return offer_match(message, settings, error);
}

static int read_identity(const struct message *message, struct error *error)
{
    struct graph_identity graph;
    if (graph_identity_read(&graph, message, error) < 0)
        return -1;
    assert_usable(&graph);
    return 0;
}

static int read_question(const struct message *message, struct error *error)
{
    struct graph_question question;
    if (graph_question_read(&question, message, ENTITIES, error) < 0)
        return -1;
    assert((unsigned)question.view < VIEW_COUNT && (unsigned)question.count - 1 < GRAPH_BATCH);
    assert_within(question.pairs, question.count);
    return 0;
}

static int read_pass(const struct message *message, struct error *error)
{
    struct pass_question pass;
    if (pass_read_question(message, &branch, &pass, error) < 0)
        return -1;
    size_t pairs = pass.label.pairs;
    assert(pairs >= 1 && pairs <= BATCH_MOST_PAIRS);
    assert_within(pass.pairs, pairs);
    assert((const char *)(pass.vectors + pairs * WIDTH) == message->bytes + message->size);
    return 0;
}

static int read_logits(const struct message *message, struct error *error)
{
    const struct pass_label label = {.number = 7, .pairs = 2};
    struct pass_answer answer;
    if (pass_read_answer(message, &branch, label, &answer, error) < 0)
        return -1;
    for (size_t i = 0; i < (size_t)label.pairs * RELATIONS; i++)
        assert(isfinite(answer.logits[i]));
    return 0;
}

static const struct {
    enum message_kind kind;
    int (*read)(const struct message *message, struct error *error);
} readers[] = {
    {MESSAGE_TASK, read_task},         {MESSAGE_OFFER, read_offer},
    {MESSAGE_IDENTITY, read_identity}, {MESSAGE_QUESTION, read_question},
    {MESSAGE_PASS, read_pass},         {MESSAGE_LOGITS, read_logits},
};

static void read_message(const struct message *message)
{
    for (size_t i = 0; i < COUNT_OF(readers); i++) {
        struct error error = {0};
        int status = readers[i].read(message, &error);
        assert(status == 0 ? message->kind == readers[i].kind : error.text[0] != '\0');
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    size = MIN(size, LONGEST_INPUT);
    struct error error;
    /* No recording can pass, since it cannot know this side's random number. */
    for (enum side side = SIDE_LISTENER; side <= SIDE_CALLER; side++) {
        AUTO(hang_up) struct connection connection = connect_to(data, size);
        assert(handshake(connection.near, side, 1, &error) < 0);
    }
    AUTO(hang_up) struct connection connection = connect_to(data, size);
    for (;;) {
        AUTO_FREE struct message *message = message_read(connection.near, LONGEST_INPUT, 1, &error);
        if (!message)
            return 0;
        read_message(message);
    }
}
