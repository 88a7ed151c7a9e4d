#include "erosd/state/contact.h"

#include <sys/param.h>

#include "lib/base/clock.h"
#include "lib/base/log.h"
#include "lib/base/text.h"
#include "lib/net/reach.h"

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
    node_follow_cut(node);
}

bool contact_hear(struct controller *controller, struct node *node, const struct ends *ends,
                  const json_object *heartbeat)
{
    assert(thread_holds(&controller->lock));
    struct contact *contact = node->contact;
    struct path *path = path_for(contact, ends);
    if (path->heard_at == 0 || node_is_absent(node) ||
        !text_equal(node->boot_id, json_text(heartbeat, "boot_id"))) {
        contact->may_have_moved = true;
        contact->look_up_at = 0;
    }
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
