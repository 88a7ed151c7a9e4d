#include "erosd/state/cluster.h"

#include <stddef.h>
#include <stdlib.h>
#include <string.h>

#include "lib/base/text.h"
#include "lib/config/features.h"
#include "lib/job/shape.h"

#define DEFAULT_WINDOW_MINUTES 1440
#define DEFAULT_CREDENTIAL_SECONDS 120

static bool failed(int status)
{
    return status != SLURM_SUCCESS && errno != SLURM_NO_CHANGE_IN_DATA;
}

int cluster_load(struct cluster *fresh, const struct cluster *known, struct error *error)
{
    if (failed(slurm_load_ctl_conf(known->settings ? known->settings->last_update : 0,
                                   &fresh->settings)))
        return fail_slurm(error, "load Slurm's settings");
    /* After a restart of slurmctld its times of last change prove nothing. */
    const struct cluster *since = fresh->settings ? &(struct cluster){0} : known;
    if (failed(slurm_load_partitions(since->partitions ? since->partitions->last_update : 0,
                                     &fresh->partitions, SHOW_ALL)))
        return fail_slurm(error, "load Slurm's partitions");
    if (failed(slurm_load_reservations(since->reservations ? since->reservations->last_update : 0,
                                       &fresh->reservations)))
        return fail_slurm(error, "load Slurm's reservations");
    if (failed(slurm_load_node(since->nodes ? since->nodes->last_update : 0, &fresh->nodes,
                               SHOW_ALL | SHOW_DETAIL)))
        return fail_slurm(error, "load Slurm's nodes");
    return 0;
}

void cluster_adopt(struct cluster *known, struct cluster *fresh)
{
    struct cluster outdated = {
        .nodes = fresh->nodes ? known->nodes : NULL,
        .partitions = fresh->partitions ? known->partitions : NULL,
        .reservations = fresh->reservations ? known->reservations : NULL,
        .settings = fresh->settings ? known->settings : NULL,
    };
    *known = (struct cluster){
        .nodes = fresh->nodes ? fresh->nodes : known->nodes,
        .partitions = fresh->partitions ? fresh->partitions : known->partitions,
        .reservations = fresh->reservations ? fresh->reservations : known->reservations,
        .settings = fresh->settings ? fresh->settings : known->settings,
    };
    *fresh = (struct cluster){0};
    cluster_release(&outdated);
}

void cluster_release(struct cluster *cluster)
{
    slurm_free_node_info_msg(cluster->nodes);
    slurm_free_partition_info_msg(cluster->partitions);
    slurm_free_reservation_info_msg(cluster->reservations);
    slurm_free_conf(cluster->settings);
}

const node_info_t *cluster_find_node(const struct cluster *cluster, const char *name)
{
    for (uint32_t i = 0; cluster->nodes && i < cluster->nodes->record_count; i++) {
        const node_info_t *node = &cluster->nodes->node_array[i];
        if (node->name && strcmp(node->name, name) == 0)
            return node;
    }
    return NULL;
}

bool cluster_ranges_have(const struct cluster *cluster, const int32_t *ranges,
                         const node_info_t *info)
{
    ptrdiff_t index = info - cluster->nodes->node_array;
    for (; ranges && *ranges >= 0; ranges += 2)
        if (ranges[0] <= index && index <= ranges[1])
            return true;
    return false;
}

bool is_down(const node_info_t *info)
{
    return (info->node_state & NODE_STATE_BASE) == NODE_STATE_DOWN;
}

bool is_drained(const node_info_t *info)
{
    return info->node_state & (NODE_STATE_DRAIN | NODE_STATE_FAIL);
}

bool is_running_jobs(const node_info_t *info)
{
    uint32_t base = info->node_state & NODE_STATE_BASE;
    return base == NODE_STATE_ALLOCATED || base == NODE_STATE_MIXED;
}

/* Slurm lists a node's resources as "gpu:rtx5060:1(S:0,1),other:2". */
int read_gpus(const char *gres, char *types, size_t size)
{
    int total = 0;
    for (const char *item = gres; item; item = strchr(item, ',')) {
        char first[GPU_TYPE_MAX] = "1";
        char count[16] = "1";
        item += *item == ',';
        if (sscanf(item, "gpu:%47[^:,(]:%15[0-9]", first, count) < 1)
            continue;
        bool typed = first[strspn(first, "0123456789")];
        if (typed && types)
            features_add(types, size, first, NULL);
        total += (int)strtol(typed ? count : first, NULL, 10);
    }
    return total;
}

int count_gpus(const char *gres)
{
    return read_gpus(gres, NULL, 0);
}

static int number_among(const char *options, const char *key, int otherwise)
{
    const char *found = options ? strcasestr(options, key) : NULL;
    return found ? (int)strtol(found + strlen(key), NULL, 10) : otherwise;
}

int cluster_requeue_delay(const struct cluster *cluster)
{
    const slurm_conf_t *settings = cluster->settings;
    int seconds = number_among(settings->authinfo, "cred_expire=", DEFAULT_CREDENTIAL_SECONDS);
    if (SLURM_HAS_REQUEUE_DELAY)
        seconds = number_among(settings->sched_params, "requeue_delay=", seconds);
    return seconds + 1;
}

time_t cluster_backfill_window(const struct cluster *cluster)
{
    return 60L *
           number_among(cluster->settings->sched_params, "bf_window=", DEFAULT_WINDOW_MINUTES);
}
