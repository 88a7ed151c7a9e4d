#include "cli/ask.h"

#include <errno.h>
#include <limits.h>

#include "lib/base/log.h"
#include "lib/base/text.h"
#include "lib/config/config.h"
#include "lib/net/client.h"
#include "lib/net/protocol.h"
#include "lib/net/reach.h"

static json_object *ask(struct client client, const char *daemon, const char *route,
                        json_object *body, struct error *error)
{
    json_object *reply =
        body ? client_post(&client, route, body, error) : client_get(&client, route, error);
    client_release(&client);
    if (!reply)
        error_prefix(error, "%s", daemon);
    return reply;
}

json_object *ask_erosd(const char *route, json_object *body, struct error *error)
{
    AUTO(config_release) struct config config = {0};
    if (config_load(&config, error) < 0)
        return NULL;
    return ask(client_for_controller(&config), "erosd", route, body, error);
}

json_object *ask_agent(const char *route, json_object *body, struct error *error)
{
    AUTO(config_release) struct config config = {0};
    if (config_load(&config, error) < 0)
        return NULL;
    char path[PATH_MAX];
    TEXT_PUT(path, "%s/" AGENT_SOCKET, config.run_dir);
    struct client client = client_for_socket(path);
    client.timeout = NO_TIMEOUT;
    return ask(client, "eros-agent", route, body, error);
}

int complain(const struct error *error)
{
    log_line("%s", error->text);
    return EXIT_FAILURE;
}

int complain_of_erosd(const struct error *error)
{
    complain(error);
    if (error->code == EAGAIN)
        log_line("#EROS jobs wait while erosd cannot work; 'eros doctor' finds the cause");
    return EXIT_FAILURE;
}
