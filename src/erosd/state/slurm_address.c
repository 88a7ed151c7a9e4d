#include "erosd/state/slurm_address.h"

#include <ctype.h>
#include <errno.h>
#include <string.h>

#include "erosd/state/contact.h"
#include "lib/base/clock.h"
#include "lib/base/log.h"
#include "lib/base/text.h"

#define LOOK_UP_SECONDS 60 /* DNS may learn of a move only after the node is back */
#define HOST_SIZE 256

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

static int set_node_addr(const char *node, const char *host, struct error *error)
{
    update_node_msg_t update;
    slurm_init_update_node_msg(&update);
    update.node_names = (char *)node;
    update.node_addr = (char *)host;
    if (slurm_update_node(&update) == SLURM_SUCCESS)
        return 0;
    return fail(error, "cannot renew %s's address in Slurm: %s", node, slurm_strerror(errno));
}

/*
 * slurmctld looks a name up once, and would go on sending a node's jobs to whoever has its old
 * address. It looks again when NodeAddr changes, so that is respelled and put back. Names ignore
 * case, so all is well if we die in between.
 */
static int make_slurm_look_up(const char *node, const char *host, struct error *error)
{
    char respelled[HOST_SIZE];
    TEXT_PUT(respelled, "%s", host);
    unsigned char *letter = (unsigned char *)respelled;
    while (*letter && !isalpha(*letter))
        letter++;
    if (!*letter)
        return 0;
    *letter = (unsigned char)(islower(*letter) ? toupper(*letter) : tolower(*letter));
    return set_node_addr(node, respelled, error) < 0 ? -1 : set_node_addr(node, host, error);
}

/* Without the lock. Returns whether `numeric`, the address so far, has changed. */
static bool look_up(char numeric[ADDRESS_SIZE], const char *node, const char *host)
{
    union address address;
    char found[ADDRESS_SIZE];
    struct error error;
    if (address_find(&address, host, 0, &error) < 0)
        return false; /* slurmctld complains of it */
    address_write(found, &address);
    if (text_equal(found, numeric))
        return false;
    if (make_slurm_look_up(node, host, &error) < 0) {
        log_line("%s", error.text);
        return false;
    }
    if (*numeric)
        log_line("%s has moved from %s to %s", node, numeric, found);
    return text_put(numeric, ADDRESS_SIZE, "%s", found);
}

/* With the lock, which it lets go of meanwhile. */
static void renew_address(struct controller *controller, struct node *node)
{
    assert(thread_holds(&controller->lock));
    struct contact *contact = node->contact;
    const node_info_t *info = node_in_slurm(controller, node);
    char host[HOST_SIZE];
    char numeric[ADDRESS_SIZE];
    if (!info || !info->node_addr || !TEXT_PUT(host, "%s", info->node_addr))
        return;
    TEXT_PUT(numeric, "%s", contact->slurm_address);
    mutex_unlock(&controller->lock);
    bool has_changed = look_up(numeric, node->name, host);
    mutex_lock(&controller->lock);
    if (!has_changed)
        return;
    TEXT_PUT(contact->slurm_address, "%s", numeric);
    node_tell(node);
    nodes_tell_of_each_other(controller);
}

/* In a thread of its own, since DNS may take its time. */
static void *look_up_addresses(void *argument)
{
    struct controller *controller = argument;
    HOLD(&controller->lock);
    for (struct node *node; (node = next_to_look_up(controller));) {
        node->contact->look_up_at = clock_seconds() + LOOK_UP_SECONDS;
        renew_address(controller, node);
        if (node->contact->look_up_at > 0 && atomic_exchange(&node->contact->may_have_moved, false))
            controller_kick(controller);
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
