#include "erosd/planning/node_use.h"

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

static void add_job(struct node_use *uses, int node_count, const slurm_job_info_t *info)
{
    int cpus = (int)howmany(info->num_cpus, info->num_nodes);
    int memory_mib = allocated_memory_mib(info) / (int)info->num_nodes;
    for (const int32_t *range = info->node_inx; range && *range >= 0; range += 2) {
        for (int node = range[0]; node <= range[1] && node < node_count; node++) {
            uses[node].cpus += cpus;
            uses[node].memory_mib += MIN(memory_mib, INT_MAX - uses[node].memory_mib);
        }
    }
}

struct node_use *node_uses_count(const struct cluster *cluster, const struct queue *queue)
{
    int node_count = (int)cluster->nodes->record_count;
    struct node_use *uses = calloc(node_count + 1, sizeof *uses);
    for (size_t i = 0; uses && i < queue->count; i++) {
        const slurm_job_info_t *info = queue->jobs[i].info;
        if (job_is(info, JOB_RUNNING) && info->num_nodes > 0)
            add_job(uses, node_count, info);
    }
    return uses;
}
