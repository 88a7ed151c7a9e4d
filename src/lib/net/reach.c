#include "lib/net/reach.h"

#include "lib/base/text.h"

bool addresses_include(const struct addresses *addresses, const char *address)
{
    for (int i = 0; i < addresses->count; i++)
        if (text_equal(addresses->items[i], address))
            return true;
    return false;
}

bool is_within_reach(const struct config *config, const char *address)
{
    struct ends ends = ends_towards(address);
    for (int i = 0; i < config->node_count; i++)
        if (addresses_include(&config->nodes[i].addresses, ends.local))
            return true;
    return false;
}

static void add_those_within_reach(struct client *client)
{
    const struct config *config = client->directory;
    for (int i = 0; i < config->addresses.count; i++)
        if (is_within_reach(config, config->addresses.items[i]))
            client_add_address(client, config->addresses.items[i]);
}

static void use_paths(struct client *client, const struct config *config)
{
    client->add_addresses = config->addresses.count > 0 ? add_those_within_reach : NULL;
    client->directory = config;
}

struct client client_for_controller(const struct config *config)
{
    struct client client = client_for_host(config->controller, config->port);
    use_paths(&client, config);
    return client;
}

void client_use_paths_of_host(struct client *client)
{
    static struct config config;
    struct error ignored;
    if (config_load(&config, &ignored) < 0)
        return;
    if (text_equal(config.controller, client->host))
        *client = client_for_host(config.controller, config.port);
    use_paths(client, &config);
}
