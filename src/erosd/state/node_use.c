#include "erosd/state/node_use.h"

#include <string.h>
#include <sys/param.h>

#include "lib/base/text.h"
#include "lib/base/units.h"

/* From a list such as "cpu=2,mem=1.50G,node=1". */
static int allocated_memory_mib(const slurm_job_info_t *info)
{
    const char *item = info->tres_alloc_str ? strstr(info->tres_alloc_str, ",mem=") : NULL;
    const char *value = text_after(item, ",mem=");
    if (!value)
        return 0;
    char size[QUANTITY_SIZE];
    int mebibytes;
    TEXT_PUT(size, "%.*s", (int)strcspn(value, ","), value);
    return parse_mebibytes(size, &mebibytes) ? mebibytes : 0;
}

static int count_in(const char *tres, struct shape *shape)
{
    int gpus = 0;
    jobdesc_split_gres(tres, shape, &gpus, NULL, 0);
    return gpus;
}

int job_gpus_per_node(const slurm_job_info_t *info, struct shape *shape)
{
    int64_t nodes = MAX(info->num_nodes, 1);
    int64_t tasks = info->num_tasks > 0 && info->num_tasks < NO_VAL ? info->num_tasks : nodes;
    int per_node =
        MAX(count_in(info->tres_per_node, shape), count_in(info->tres_per_socket, shape));
    int64_t per_job = count_in(info->tres_per_job, shape);
    per_job = MAX(per_job, tasks * count_in(info->tres_per_task, shape));
    if (per_node + per_job == 0 && info->ntasks_per_tres > 0 && info->ntasks_per_tres < NO_VAL16)
        per_job = tasks / info->ntasks_per_tres;
    return per_node ? per_node : (int)MIN(howmany(per_job, nodes), SHRT_MAX);
}

static void add_job(struct node_use *uses, const struct cluster *cluster,
                    const slurm_job_info_t *info)
{
    int node_count = (int)cluster->nodes->record_count;
    int cpus = (int)howmany(info->num_cpus, info->num_nodes);
    int gpus = job_gpus_per_node(info, &(struct shape){0});
    int memory_mib = slurm_shares_out_memory(cluster->settings)
                         ? allocated_memory_mib(info) / (int)info->num_nodes
                         : 0;
    for (const int32_t *range = info->node_inx; range && *range >= 0; range += 2) {
        for (int node = range[0]; node <= range[1] && node < node_count; node++) {
            uses[node].cpus += cpus;
            uses[node].gpus += gpus;
            uses[node].memory_mib += MIN(memory_mib, INT_MAX - uses[node].memory_mib);
            uses[node].until = MAX(uses[node].until, info->end_time);
        }
    }
}

struct node_use *node_uses_count(const struct cluster *cluster, const struct queue *queue,
                                 struct use_filter filter)
{
    struct node_use *uses = calloc(cluster->nodes->record_count + 1, sizeof *uses);
    for (size_t i = 0; uses && i < queue->count; i++) {
        const slurm_job_info_t *info = queue->jobs[i].info;
        if (job_is(info, JOB_RUNNING) && info->num_nodes > 0 && info->job_id != filter.except_job &&
            info->end_time >= filter.ending_after)
            add_job(uses, cluster, info);
    }
    return uses;
}

struct snapshot_node *nodes_with_use(const struct controller *controller, struct use_filter filter,
                                     int64_t *ends)
{
    const struct cluster *cluster = &controller->cluster;
    const struct snapshot *snapshot = &controller->snapshot;
    struct node_use *uses = node_uses_count(cluster, &controller->queue, filter);
    struct snapshot_node *nodes = uses ? calloc(snapshot->node_count + 1, sizeof *nodes) : NULL;
    for (int i = 0; nodes && i < snapshot->node_count; i++) {
        const node_info_t *info = cluster_find_node(cluster, snapshot->nodes[i].name);
        struct node_use use = info ? uses[info - cluster->nodes->node_array] : (struct node_use){0};
        nodes[i] = snapshot->nodes[i];
        nodes[i].used_cpus = use.cpus;
        nodes[i].used_memory_mib = use.memory_mib;
        nodes[i].used_gpus = use.gpus;
        if (ends)
            ends[i] = use.until;
    }
    free(uses);
    return nodes;
}
