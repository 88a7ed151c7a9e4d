#include "erosd/attempts/peers.h"

#include "erosd/attempts/view.h"
#include "erosd/network/link_measure.h"
#include "erosd/state/contact.h"
#include "erosd/state/links.h"
#include "lib/base/text.h"

/* Twice what a home line brings down, and ten times what it takes up. */
#define WELL_LINKED_BITS 200000000

static bool is_well_linked(const struct node *node, const struct node *other)
{
    const struct link *link = link_find(node, other);
    return link && link->figures.bits_per_second >= WELL_LINKED_BITS;
}

/* A node that its owner has taken back, or has given a RateLimit, is spared others' work. */
static bool takes_copies(const struct node *node)
{
    return (node_is(node, PRESENCE_ON) || node_is(node, PRESENCE_TESTING)) &&
           !node->config->relay_only && *node->contact->slurm_address && !node_is_limited(node);
}

const struct node *peer_of(const struct node *node)
{
    const struct link *best = NULL;
    for (int i = 0; !node_is_limited(node) && i < node->links->count; i++) {
        const struct link *link = &node->links->items[i];
        if (is_well_linked(node, link->peer) && takes_copies(link->peer) &&
            (!best || link->figures.bits_per_second > best->figures.bits_per_second))
            best = link;
    }
    return best ? best->peer : NULL;
}

void peer_seek(struct controller *controller, const struct node *node)
{
    if (peer_of(node) || node_is_limited(node) || node->links->count == LINKS_A_NODE)
        return;
    /* Neighbours in eros.conf go first: they may share a room, and the copies are spread. */
    int count = controller->config.node_count;
    int own = (int)(node - controller->nodes);
    for (int i = 1; i < count; i++) {
        int step = i % 2 ? (i + 1) / 2 : count - i / 2;
        const struct node *other = &controller->nodes[(own + step) % count];
        if (takes_copies(other) && !link_find(node, other)) {
            link_measure_want(controller, node->name, other->name);
            return;
        }
    }
}

static void add_holders(json_object *sources, const struct controller *controller,
                        const struct listing *listing, const struct node *node, bool well_linked)
{
    for (int i = 0; i < HOLDERS_A_PART; i++) {
        const struct node *holder = node_find(controller, listing->holders[i]);
        if (holder && holder != node && node_can_serve(holder) && *holder->contact->slurm_address &&
            is_well_linked(holder, node) == well_linked)
            json_append(sources, json_object_new_string(holder->contact->slurm_address));
    }
}

json_object *peer_sources(const struct controller *controller, const struct listing *listing,
                          const struct node *node)
{
    json_object *sources = json_object_new_array();
    add_holders(sources, controller, listing, node, true);
    if (listing->is_home)
        json_append(sources, json_object_new_string(""));
    add_holders(sources, controller, listing, node, false);
    return sources;
}
