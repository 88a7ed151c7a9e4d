/* Each line is a heartbeat for erosd, behind a byte that picks one of two nodes. */
#include <assert.h>
#include <errno.h>
#include <string.h>

#include "erosd/heartbeat.h"
#include "erosd/network/paths.h"
#include "erosd/state/contact.h"
#include "tests/fuzz/fuzz.h"

static struct node_config nodes[] = {{.name = "a"}, {.name = "b"}};
static struct controller controller = {
    .config = {.nodes = nodes, .node_count = COUNT_OF(nodes), .loss_timeout = 10},
    .lock = PTHREAD_MUTEX_INITIALIZER,
    .work = PTHREAD_COND_INITIALIZER};

static void send_heartbeat(const struct node *node, const char *text)
{
    struct error error;
    AUTO_JSON json_object *heartbeat = json_parse(text, strlen(text), &error);
    AUTO_JSON json_object *reply = json_object_new_object();
    struct request request = {.connection = -1, .json = heartbeat, .reply = reply};
    request.arguments[0][0] = *node->name;
    /* One that knows the orders would be held. */
    if (!heartbeat || json_integer(heartbeat, "orders_version") == node->orders_version)
        return;
    if (handle_heartbeat(&controller, &request, &error) < 0) {
        assert(error.code == EINVAL);
        return;
    }
    assert(json_integer(reply, "orders_version") == node->orders_version);
    for (const char *at = node_detail(node); *at; at++)
        assert((unsigned char)*at >= ' ');
    for (const char *at = node_label(node); *at; at++)
        assert((unsigned char)*at >= ' ');
    assert(handle_paths(&controller, &request, &error) == 0);
    assert(json_count(json_child(reply, "paths")) > 0);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct error error;
    if (!controller.store)
        controller.store = store_open(":memory:", &error);
    /* What the last input left in the database must load again. */
    assert(controller.store && nodes_load(&controller, &error) == 0);
    AUTO_FREE char *text = fuzz_text(data, size);
    char *position;
    for (char *line = strtok_r(text, "\n", &position); line; line = strtok_r(NULL, "\n", &position))
        send_heartbeat(&controller.nodes[*line & 1], line + 1);
    for (size_t i = 0; i < COUNT_OF(nodes); i++) {
        free(controller.nodes[i].contact);
        free(controller.nodes[i].links);
    }
    free(controller.nodes);
    return 0;
}
