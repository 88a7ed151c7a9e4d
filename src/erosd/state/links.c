#include "erosd/state/links.h"

#include <string.h>
#include <sys/param.h>

void links_load(const struct controller *controller, struct node *node, const json_object *row)
{
    struct links *links = node->links;
    JSON_FOREACH (item, json_child(row, "links")) {
        const struct node *peer = node_find(controller, json_text(item, "peer"));
        if (peer && links->count < LINKS_A_NODE)
            links->items[links->count++] = (struct link){
                peer,
                {json_integer(item, "bits_per_second"), json_integer(item, "round_trip_us")},
                json_integer(item, "measured_at")};
    }
}

void link_describe(json_object *object, const struct link *link)
{
    json_set_integer(object, "bits_per_second", link->figures.bits_per_second);
    json_set_integer(object, "round_trip_us", link->figures.round_trip_us);
    json_set_integer(object, "measured_at", link->measured_at);
}

void links_store(const struct node *node, json_object *row)
{
    json_object *items = json_add_array(row, "links");
    for (int i = 0; i < node->links->count; i++) {
        json_object *item = json_append(items, json_object_new_object());
        json_set_text(item, "peer", node->links->items[i].peer->name);
        link_describe(item, &node->links->items[i]);
    }
}

const struct link *link_find(const struct node *node, const struct node *peer)
{
    for (int i = 0; i < node->links->count; i++)
        if (node->links->items[i].peer == peer)
            return &node->links->items[i];
    return NULL;
}

static void remember(struct controller *controller, struct node *node, struct link link)
{
    struct links *links = node->links;
    const struct link *outdated = link_find(node, link.peer);
    if (!outdated)
        links->count = MIN(links->count + 1, LINKS_A_NODE);
    size_t kept = (size_t)(outdated ? outdated - links->items : links->count - 1);
    memmove(links->items + 1, links->items, kept * sizeof link);
    links->items[0] = link;
    node_save(controller, node);
}

void links_record(struct controller *controller, struct node *first, struct node *second,
                  struct link_figures figures)
{
    assert(thread_holds(&controller->lock));
    time_t now = time(NULL);
    remember(controller, first, (struct link){second, figures, now});
    remember(controller, second, (struct link){first, figures, now});
    nodes_tell_of_each_other(controller);
    controller_kick(controller);
}

bool link_is_listed_by(const struct node *node, const struct link *link)
{
    return node < link->peer || !link_find(link->peer, node);
}

void links_each(const struct controller *controller, link_visitor_t *visit, void *context)
{
    for (int i = 0; i < controller->config.node_count; i++) {
        const struct node *node = &controller->nodes[i];
        for (int k = 0; k < node->links->count; k++) {
            const struct link *link = &node->links->items[k];
            if (link_is_listed_by(node, link))
                visit(context, node, link->peer, link->figures.bits_per_second,
                      link->figures.round_trip_us);
        }
    }
}
