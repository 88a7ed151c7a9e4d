#include "cli/ask.h"

#include <errno.h>
#include <limits.h>

#include "lib/base/log.h"
#include "lib/base/options.h"
#include "lib/base/text.h"
#include "lib/config/config.h"
#include "lib/net/client.h"
#include "lib/net/protocol.h"
#include "lib/net/reach.h"

#define BRIEF_STALL_SECONDS 5
#define AGENT_SECONDS 30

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

json_object *ask_erosd_briefly(const char *route, struct error *error)
{
    AUTO(config_release) struct config config = {0};
    if (config_load(&config, error) < 0)
        return NULL;
    struct client client = client_for_controller(&config);
    client.stall_timeout = BRIEF_STALL_SECONDS;
    return ask(client, "erosd", route, NULL, error);
}

static int find_agent(char path[PATH_MAX], struct error *error)
{
    AUTO(config_release) struct config config = {0};
    if (config_load(&config, error) < 0)
        return -1;
    text_put(path, PATH_MAX, "%s/" AGENT_SOCKET, config.run_dir);
    return 0;
}

static json_object *ask_agent_within(double timeout, const char *route, json_object *body,
                                     struct error *error)
{
    char path[PATH_MAX];
    if (find_agent(path, error) < 0)
        return NULL;
    struct client client = client_for_socket(path);
    client.timeout = timeout;
    return ask(client, "eros-agent", route, body, error);
}

json_object *ask_agent(const char *route, json_object *body, struct error *error)
{
    return ask_agent_within(NO_TIMEOUT, route, body, error);
}

json_object *ask_agent_briefly(const char *route, struct error *error)
{
    return ask_agent_within(AGENT_SECONDS, route, NULL, error);
}

bool agent_is_here(void)
{
    char path[PATH_MAX];
    struct error ignored;
    return find_agent(path, &ignored) == 0 && access(path, F_OK) == 0;
}

int complain_of_erosd(const struct error *error)
{
    complain(error);
    if (error->code == EAGAIN)
        log_line("#EROS jobs wait while erosd cannot work; 'eros doctor' finds the cause");
    return EXIT_FAILURE;
}
