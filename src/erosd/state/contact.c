#include "erosd/state/contact.h"

#include <sys/param.h>

#include "lib/base/clock.h"
#include "lib/base/log.h"
#include "lib/base/text.h"
#include "lib/net/reach.h"

#define LOOK_UP_SECONDS 300

/* A new path takes the place of the one that has been silent longest, if it must. */
static struct path *path_for(struct contact *contact, const struct ends *ends)
{
    struct path *place = contact->paths;
    for (int i = 0; i < contact->path_count; i++) {
        if (ends_equal(&contact->paths[i].ends, ends))
            return &contact->paths[i];
        if (contact->paths[i].heard_at < place->heard_at)
            place = &contact->paths[i];
    }
    if (contact->path_count < PATHS_MAX)
        place = &contact->paths[contact->path_count++];
    *place = (struct path){.ends = *ends};
    return place;
}

static void take_retransmissions(struct path *path, const json_object *heartbeat)
{
    if (!json_child(heartbeat, "retransmissions"))
        return;
    int64_t reported = MIN(MAX(json_integer(heartbeat, "retransmissions"), 0), UINT32_MAX);
    path->agent_retransmissions +=
        reported - (reported < path->last_reported ? 0 : path->last_reported);
    path->last_reported = reported;
}

static void notice_silent_paths(struct controller *controller, struct node *node)
{
    struct contact *contact = node->contact;
    double gap = heartbeat_gap(controller->config.loss_timeout);
    bool is_cut_off = false;
    for (struct path *path = contact->paths; path < contact->paths + contact->path_count; path++) {
        /* After a gap on all of them, each gets its time to come back. */
        bool others_went_on = node_is_in_touch(controller, node) &&
                              clock_seconds() - MAX(path->heard_at, node->in_touch_since) > gap;
        if (!path->is_silent && others_went_on) {
            log_line("%s is silent at %s, and goes on by another path", node->name,
                     path->ends.remote);
            path->is_silent = true;
            path->failovers++;
        }
        is_cut_off |= path->is_silent && text_equal(path->ends.remote, contact->slurm_address) &&
                      addresses_include(&node->config->addresses, contact->slurm_address);
    }
    if (is_cut_off != node->is_cut_off_from_slurm)
        controller_kick(controller);
    node->is_cut_off_from_slurm = is_cut_off;
}

bool contact_hear(struct controller *controller, struct node *node, const struct ends *ends,
                  const json_object *heartbeat)
{
    struct contact *contact = node->contact;
    struct path *path = path_for(contact, ends);
    if (path->is_silent)
        log_line("%s is heard again at %s", node->name, ends->remote);
    path->is_silent = false;
    path->heard_at = clock_seconds();
    take_retransmissions(path, heartbeat);
    notice_silent_paths(controller, node);

    int64_t sequence = json_integer(heartbeat, "sequence");
    if (sequence < contact->sequence && text_equal(node->boot_id, json_text(heartbeat, "boot_id")))
        return false;
    contact->sequence = sequence;
    return true;
}

static bool is_looking_up;

static struct node *next_to_look_up(const struct controller *controller)
{
    for (int i = 0; i < controller->config.node_count; i++) {
        struct node *node = &controller->nodes[i];
        if (node->heard && !node_is_absent(node) && node->contact->look_up_at <= clock_seconds())
            return node;
    }
    return NULL;
}

static void take_address(const struct controller *controller, struct node *node,
                         const union address *address)
{
    char numeric[ADDRESS_SIZE];
    address_write(numeric, address);
    if (text_equal(numeric, node->contact->slurm_address))
        return;
    TEXT_PUT(node->contact->slurm_address, "%s", numeric);
    node_tell(node);
    nodes_tell_of_each_other(controller);
}

/* In a thread of its own, since DNS may take its time. */
static void *look_up_addresses(void *argument)
{
    struct controller *controller = argument;
    HOLD(&controller->lock);
    for (struct node *node; (node = next_to_look_up(controller));) {
        const node_info_t *info = node_in_slurm(controller, node);
        char host[256];
        union address address;
        struct error ignored; /* slurmctld complains of it */
        node->contact->look_up_at = clock_seconds() + LOOK_UP_SECONDS;
        if (!info || !info->node_addr || !TEXT_PUT(host, "%s", info->node_addr))
            continue;
        pthread_mutex_unlock(&controller->lock);
        int status = address_find(&address, host, 0, &ignored);
        pthread_mutex_lock(&controller->lock);
        if (status == 0)
            take_address(controller, node, &address);
    }
    is_looking_up = false;
    return NULL;
}

int look_up_slurm_addresses(struct controller *controller, struct error *error)
{
    (void)error;
    HOLD(&controller->lock);
    if (!is_looking_up && next_to_look_up(controller))
        is_looking_up = thread_start(look_up_addresses, controller);
    return 0;
}
