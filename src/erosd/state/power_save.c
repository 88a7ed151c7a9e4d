/*
 * A node stays DOWN while it is woken, so that its job stays pending and can be re-planned.
 * Slurm's flags go round POWER_DOWN, POWERING_DOWN, POWERED_DOWN, POWER_UP and POWERING_UP.
 */
#include "erosd/state/power_save.h"

#include <string.h>

#include "erosd/state/withheld.h"
#include "lib/base/clock.h"
#include "lib/base/text.h"

#define IN_TRANSIT (NODE_STATE_POWER_DOWN | NODE_STATE_POWERING_DOWN | NODE_STATE_POWER_UP)
#define UNPOWERED (IN_TRANSIT | NODE_STATE_POWERED_DOWN | NODE_STATE_POWERING_UP)
#define END_POWERING_UP (NODE_STATE_POWER_DOWN | NODE_STATE_POWER_UP)
#define REGISTRATION_SECONDS 2 /* slurmd and the agent start in either order */

bool power_save_is_ours(const struct cluster *cluster)
{
    const char *program = cluster->settings->resume_program;
    return program && text_equal(strrchr(program, '/'), "/eros-resume") &&
           cluster->settings->suspend_time != INFINITE;
}

const char *node_label_in_slurm(const struct controller *controller, const struct node *node,
                                const node_info_t *info)
{
    const char *label = node_label(node);
    if (!text_equal(label, PRESENCE_ON))
        return label;
    if (info->node_state & UNPOWERED && !is_running_jobs(info) &&
        power_save_is_ours(&controller->cluster))
        return "registering";
    return info->node_state & NODE_STATE_INVALID_REG ? "slurmd_invalid" : label;
}

static uint32_t request_while_absent(const struct controller *controller, const struct node *node,
                                     const node_info_t *info)
{
    bool asked = node->wake.phase == WAKE_ASKED;
    /* Powering down clears a drain. */
    if (!is_down(info) || node_is_withheld(node, info) || node->config->wake.count == 0)
        return NO_VAL;
    if (info->node_state & NODE_STATE_POWERED_DOWN)
        return asked ? NODE_STATE_POWER_UP : NO_VAL;
    bool settled = clock_seconds() - node->changed_at > controller->config.loss_timeout;
    return asked || settled ? NODE_STATE_POWER_DOWN : NO_VAL;
}

bool power_save_is_awaited(const struct controller *controller, const struct node *node,
                           const node_info_t *info)
{
    return power_save_is_ours(&controller->cluster) && info->node_state & IN_TRANSIT &&
           !is_running_jobs(info) && !node_is(node, STATE_UNKNOWN);
}

uint32_t power_save_request(const struct controller *controller, const struct node *node,
                            const node_info_t *info)
{
    if (!power_save_is_ours(&controller->cluster) || info->node_state & IN_TRANSIT)
        return NO_VAL;
    /* Left to itself, Slurm waits for a new boot time, which a resume from sleep does not bring. */
    if (info->node_state & NODE_STATE_POWERING_UP)
        return node->wake.phase == WAKE_IDLE || node_is(node, PRESENCE_ON) ? END_POWERING_UP
                                                                           : NO_VAL;
    if (node_is_absent(node))
        return request_while_absent(controller, node, info);
    /* Slurm never asks a powered-down node to register, and the only way out is onwards. */
    bool has_had_time = clock_seconds() - node->changed_at > REGISTRATION_SECONDS;
    if (info->node_state & NODE_STATE_POWERED_DOWN && node->heard && !node->sleepy_since &&
        has_had_time)
        return NODE_STATE_POWER_UP;
    return NO_VAL;
}
