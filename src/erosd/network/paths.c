#include "erosd/network/paths.h"

#include <string.h>

#include "erosd/state/contact.h"
#include "erosd/state/links.h"
#include "lib/base/clock.h"
#include "lib/base/log.h"
#include "lib/base/text.h"
#include "lib/net/endpoints.h"
#include "lib/net/listen.h"
#include "lib/net/path_counters.h"
#include "lib/net/reach.h"

static int serve_at(struct controller *controller, const struct route *routes, const char *address,
                    struct error *error)
{
    const struct config *config = &controller->config;
    int listener = listen_on_host(address, config->port, config->addresses.count > 0, error);
    if (listener < 0 || server_start(listener, routes, controller, error) < 0)
        return -1;
    log_line("listening on %s port %d", address, config->port);
    return 0;
}

static bool covers(const char *listened, const char *address)
{
    return text_equal(listened, address) || text_equal(listened, "::") ||
           (text_equal(listened, "0.0.0.0") && !strchr(address, ':'));
}

int paths_serve(struct controller *controller, const struct route *routes, struct error *error)
{
    const struct config *config = &controller->config;
    union address address;
    char first[ADDRESS_SIZE];
    if (address_find(&address, config->listen, config->port, error) < 0)
        return -1;
    address_write(first, &address);
    if (serve_at(controller, routes, first, error) < 0)
        return -1;
    /* Debian's /etc/hosts often gives a host's own name a loopback address. */
    if (config->addresses.count == 0 && (text_after(first, "127.") || text_equal(first, "::1")))
        log_line("no other host can reach that address; set Listen in eros.conf");
    for (int i = 0; i < config->addresses.count; i++)
        if (!covers(first, config->addresses.items[i]) &&
            serve_at(controller, routes, config->addresses.items[i], error) < 0)
            return -1;
    return endpoints_offer(config, NULL, error);
}

static void add_path(json_object *paths, const struct controller *controller,
                     const struct node *node, const struct path *path)
{
    struct path_counters counters = path_counters_of(&path->ends);
    double silence = clock_seconds() - path->heard_at;
    bool is_up = !node_is_absent(node) && silence <= heartbeat_gap(controller->config.loss_timeout);
    json_object *item = json_append(paths, json_object_new_object());
    json_set_text(item, "node", node->name);
    json_set_text(item, "address", path->ends.remote);
    json_set_text(item, "state", is_up ? "up" : "silent");
    json_set_flag(item, "carries_slurm",
                  text_equal(path->ends.remote, node->contact->slurm_address));
    json_set_text(item, "controller_address", path->ends.local);
    json_set_integer(item, "heard_at", time(NULL) - (int64_t)silence);
    json_set_integer(item, "round_trip_us", counters.round_trip_us);
    json_set_integer(item, "retransmissions",
                     counters.retransmissions + path->agent_retransmissions);
    json_set_integer(item, "bytes_to_node", counters.bytes_sent);
    json_set_integer(item, "bytes_from_node", counters.bytes_received);
    json_set_integer(item, "failovers", path->failovers);
}

/* Those of its Addresses come first, in their order. One that was never heard is shown as that. */
static void add_paths(json_object *paths, const struct controller *controller,
                      const struct node *node)
{
    const struct contact *contact = node->contact;
    const struct addresses *addresses = &node->config->addresses;
    for (int i = 0; i < addresses->count; i++) {
        size_t before = json_count(paths);
        for (int k = 0; k < contact->path_count; k++)
            if (text_equal(contact->paths[k].ends.remote, addresses->items[i]))
                add_path(paths, controller, node, &contact->paths[k]);
        if (json_count(paths) > before)
            continue;
        json_object *item = json_append(paths, json_object_new_object());
        json_set_text(item, "node", node->name);
        json_set_text(item, "address", addresses->items[i]);
        json_set_text(item, "state", "unheard");
        json_set_flag(item, "carries_slurm",
                      text_equal(addresses->items[i], contact->slurm_address));
    }
    for (int k = 0; k < contact->path_count; k++)
        if (!addresses_include(addresses, contact->paths[k].ends.remote))
            add_path(paths, controller, node, &contact->paths[k]);
}

static void add_links(json_object *links, const struct node *node)
{
    for (int i = 0; i < node->links->count; i++) {
        const struct link *link = &node->links->items[i];
        if (!link_is_listed_by(node, link))
            continue;
        json_object *item = json_append(links, json_object_new_object());
        json_object *names = json_add_array(item, "nodes");
        json_append(names, json_object_new_string(node->name));
        json_append(names, json_object_new_string(link->peer->name));
        link_describe(item, link);
    }
}

int handle_paths(void *context, struct request *request, struct error *error)
{
    (void)error;
    struct controller *controller = context;
    json_set_integer(request->reply, "counted_since", controller->started);
    json_object *paths = json_add_array(request->reply, "paths");
    json_object *links = json_add_array(request->reply, "links");
    json_object *failures = json_add_array(request->reply, "link_failures");
    path_counters_refresh();
    HOLD(&controller->lock);
    for (int i = 0; i < controller->config.node_count; i++) {
        const struct node *node = &controller->nodes[i];
        add_paths(paths, controller, node);
        add_links(links, node);
        if (*node->links->failure)
            json_append(failures, json_object_new_string(node->links->failure));
    }
    return 0;
}
