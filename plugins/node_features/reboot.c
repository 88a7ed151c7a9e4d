/*
 * The rest of Slurm's interface serves features that take a reboot to change. We have none.
 * These are the entry points of all releases; each looks up only its own.
 */
#include "src/lib/slurm/abi.h"

uint32_t node_features_p_boot_time(void)
{
    return 0;
}

uint32_t node_features_p_reboot_weight(void)
{
    return INFINITE - 1; /* what Slurm assumes without a plugin */
}

bool node_features_p_node_power(void)
{
    return false;
}

int node_features_p_get_node(UNUSED char *nodes)
{
    return SLURM_SUCCESS;
}

int node_features_p_job_valid(UNUSED char *constraint JOB_VALID_MORE)
{
    return SLURM_SUCCESS;
}

char *node_features_p_job_xlate(UNUSED char *constraint JOB_XLATE_MORE)
{
    return NULL;
}

bool node_features_p_job_features_need_reboot(UNUSED char *features)
{
    return false;
}

int node_features_p_overlap(UNUSED bitstr_t *nodes)
{
    return 0;
}

int node_features_p_node_set(UNUSED char *features NODE_SET_MORE)
{
    return SLURM_SUCCESS;
}

int node_features_p_node_update(UNUSED char *features, UNUSED bitstr_t *nodes)
{
    return SLURM_SUCCESS;
}

bool node_features_p_node_update_valid(UNUSED void *node, UNUSED update_node_msg_t *update)
{
    return true;
}

void node_features_p_step_config(UNUSED bool sort_memory, UNUSED bitstr_t *numa_nodes)
{
}

int node_features_p_reconfig(void)
{
    return SLURM_SUCCESS;
}

void node_features_p_get_config(UNUSED void *parameters)
{
}
