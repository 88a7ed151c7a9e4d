#include "agent/work/tell.h"

#include <string.h>

#include "lib/base/text.h"

#define REPLY_SECONDS 2

/* The figures of a full disk change from try to try. */
static bool is_alike(const char *one, const char *other)
{
    size_t length = strcspn(one, "0123456789");
    return *other && strncmp(one, other, length) == 0;
}

void tell_user(const struct local_attempt *attempt, struct error *told, const struct error *error)
{
    if (is_alike(error->text, told->text))
        return;
    char route[ROUTE_MAX];
    struct error tried_again;
    TEXT_PUT(route, "/v1/attempts/%s/notes", attempt->key);
    AUTO_JSON json_object *note = json_object_new_object();
    json_set_text(note, "node", attempt->agent->node->name);
    json_set_text(note, "text", error->text);
    AUTO(client_release) struct client erosd = agent_client(attempt->agent);
    erosd.timeout = REPLY_SECONDS;
    AUTO_JSON json_object *reply = client_post(&erosd, route, note, &tried_again);
    if (reply)
        *told = *error;
}
