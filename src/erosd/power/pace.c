#include "erosd/power/pace.h"

#include "erosd/power/wake.h"
#include "erosd/state/contact.h"

static bool has_relaying_to_do(const struct controller *controller, const struct node *node)
{
    AUTO_JSON json_object *sleepers = json_object_new_array();
    wake_ask_relay(sleepers, controller, node);
    return json_count(sleepers) > 0;
}

int set_paces(struct controller *controller, struct error *error)
{
    (void)error;
    HOLD(&controller->lock);
    bool is_waking = false;
    for (int i = 0; i < controller->config.node_count; i++)
        is_waking |= controller->nodes[i].wake.phase == WAKE_TRYING;
    for (int i = 0; i < controller->config.node_count; i++) {
        struct node *node = &controller->nodes[i];
        bool hurry = node->sleep_ordered || (is_waking && has_relaying_to_do(controller, node));
        if (hurry && !node->contact->is_hurried)
            node_tell(node);
        node->contact->is_hurried = hurry;
    }
    return 0;
}
