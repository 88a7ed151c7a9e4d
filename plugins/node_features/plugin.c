/*
 * node_features/eros. In slurmd it reports the card; in slurmctld it merges that with the power
 * state that erosd sets.
 *
 * Three answers below make power_on a constraint that a job can wait for: it alone is changeable,
 * any user may ask for it, and no node is ever rebooted to get it.
 */
#include <string.h>

#include "lib/config/features.h"
#include "lib/gpu/inventory.h"
#include "src/lib/slurm/abi.h"

const char plugin_name[] = "Power state and GPU as node features";
const char plugin_type[] = "node_features/eros";
const uint32_t plugin_version = SLURM_VERSION_NUMBER;

static void add_features(char **list, const char *additions)
{
    char features[FEATURES_MAX] = "";
    features_add(features, sizeof features, *list, NULL);
    features_add(features, sizeof features, additions, NULL);
    slurm_xfree((void **)list);
    *list = slurm_xstrdup(features);
}

void node_features_p_node_state(char **available, char **active)
{
    struct gpu_inventory gpus;
    struct error error;
    if (gpu_inventory_read(&gpus, &error) < 0) {
        slurm_error("%s: %s", plugin_type, error.text);
        return;
    }
    if (gpus.count == 0 || !available || !active)
        return;
    char card[FEATURES_MAX];
    features_of_card(card, sizeof card, gpus.model, gpus.memory_mib);
    add_features(available, card);
    add_features(active, card);
}

char *node_features_p_node_xlate(char *update, char *current, char *available, UNUSED int node)
{
    char merged[FEATURES_MAX];
    features_merge(merged, sizeof merged, update, current, available);
    return slurm_xstrdup(merged);
}

char *node_features_p_node_xlate2(char *features)
{
    return slurm_xstrdup(features);
}

bool node_features_p_changeable_feature(char *feature)
{
    return feature && strcmp(feature, FEATURE_POWER_ON) == 0;
}

bool node_features_p_user_update(UNUSED uid_t user)
{
    return true;
}

bitstr_t *node_features_p_get_node_bitmap(void)
{
    return NULL;
}
