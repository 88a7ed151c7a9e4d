#include "erosd/state/withheld.h"

#include "lib/base/text.h"

bool node_drained_itself(const node_info_t *info)
{
    return is_drained(info) && (text_equal(info->reason, "SlurmdSpoolDir is full") ||
                                text_equal(info->reason, "batch job complete failure") ||
                                text_equal(info->reason, "Duplicate jobid"));
}

/* These are the first words of Slurm's reasons. An admin may drain such a node too. */
static bool has_rejection_reason(const node_info_t *info)
{
    static const char *const starts[] = {
        "gres/",     "Low ", "Reported active features", "CoreSpec differ", "Could not unpack gres",
        "Failed to "};
    if (!SLURM_OVERWRITES_REASONS || !(info->node_state & NODE_STATE_INVALID_REG))
        return false;
    for (size_t i = 0; i < COUNT_OF(starts); i++)
        if (text_after(info->reason, starts[i]))
            return true;
    return false;
}

/* An admin must give a reason, so none at all is Slurm's doing too. */
static bool has_power_cycle_reason(const node_info_t *info)
{
    return !info->reason || text_equal(info->reason, "Not responding") ||
           text_equal(info->reason, "Node unexpectedly rebooted") ||
           text_equal(info->reason, "ResumeTimeout reached") || has_rejection_reason(info);
}

static bool is_out_by_another(const node_info_t *info)
{
    return (is_down(info) || is_drained(info)) && !text_after(info->reason, OUR_REASON);
}

bool node_is_withheld(const struct node *node, const node_info_t *info)
{
    return is_out_by_another(info) && (*node->admin_reason || !has_power_cycle_reason(info));
}

static bool has_slurms_reason(const node_info_t *info)
{
    return has_power_cycle_reason(info) || node_drained_itself(info);
}

bool node_lost_admin_reason(const struct node *node, const node_info_t *info)
{
    return *node->admin_reason && is_out_by_another(info) && has_slurms_reason(info);
}

void node_note_admin_reason(struct controller *controller, struct node *node,
                            const node_info_t *info)
{
    assert(thread_holds(&controller->lock));
    char reason[sizeof node->admin_reason] = "";
    if (is_out_by_another(info))
        TEXT_PUT(reason, "%s", has_slurms_reason(info) ? node->admin_reason : info->reason);
    if (text_equal(reason, node->admin_reason))
        return;
    TEXT_PUT(node->admin_reason, "%s", reason);
    node_save(controller, node);
}
