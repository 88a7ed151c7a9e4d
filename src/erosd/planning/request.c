#include "erosd/planning/request.h"

#include <sys/param.h>

#include "erosd/planning/reservations.h"
#include "erosd/state/node_use.h"
#include "lib/base/text.h"
#include "lib/job/constraint.h"
#include "lib/slurm/exclusions.h"

static struct shape read_shape(const struct controller *controller, const slurm_job_info_t *info)
{
    struct shape shape = shape_unset();
    shape.nodes = (int)MIN(MAX(info->num_nodes, 1), NODES_MAX + 1);
    shape.max_nodes = MAX((int)MIN(info->max_nodes, NODES_MAX), shape.nodes);
    shape.tasks = (int)MIN(info->num_cpus, INT_MAX);
    shape.min_cpus_per_node = info->pn_min_cpus;
    int memory_mib = (int)MIN(info->pn_min_memory & ~MEM_PER_CPU, INT_MAX);
    if (info->pn_min_memory & MEM_PER_CPU)
        shape.memory_per_cpu_mib = memory_mib;
    else
        shape.memory_mib = memory_mib;
    if (info->time_limit < NO_VAL)
        shape.minutes = (int)MIN(info->time_limit, INT_MAX);
    shape.gpus_per_node = job_gpus_per_node(info, &shape);
    if (text_equal(info->tres_per_node, ""))
        shape.spreads_to = info->max_nodes ? shape.max_nodes : NODES_MAX;
    shape_spread(&shape, snapshot_most_gpus(&controller->snapshot));
    return shape;
}

/* Slurm knows only the size of the cards that --vram allows, and not what must be free on them. */
static int read_vram_mib(const struct controller *controller, const slurm_job_info_t *info)
{
    const struct job *job = queue_find(&controller->queue, info->job_id);
    int variant = job && job->variants ? variants_find(job->variants, job->variant) : -1;
    return variant >= 0 ? job->variants->items[variant].shape.vram_mib : UNSET;
}

bool job_request_read(struct job_request *request, const struct controller *controller,
                      const slurm_job_info_t *info)
{
    AUTO_FREE char *unsteered = exclusions_without_steering(info->exc_nodes);
    *request =
        (struct job_request){.shape = read_shape(controller, info),
                             .placement = {.partitions = info->partition,
                                           .required_nodes = jobdesc_expand_nodes(info->req_nodes),
                                           .excluded_nodes = jobdesc_expand_nodes(unsteered),
                                           .is_exclusive = info->shared == JOB_SHARED_NONE}};
    reservations_bar_nodes(&request->placement, &controller->cluster, info, info->time_limit);
    request->shape.vram_mib = read_vram_mib(controller, info);
    return text_equal(info->features, "") ||
           (constraint_is_valid(info->features) &&
            TEXT_PUT(request->shape.constraint, "%s", info->features));
}

bool job_waits_for_nodes(const slurm_job_info_t *info)
{
    /* The starts of Slurm's names, which are the same in each release. */
    static const char *const other_causes[] = {
        "QOS",       "Assoc",          "Max",     "Licenses", "JobArrayTaskLimit",
        "Partition", "BadConstraints", "Invalid", "Account",  "BurstBuffer",
        "FedJobLock"};
    if (!job_is(info, JOB_PENDING) || job_is_blocked(info) || info->eligible_time > time(NULL))
        return false;
    const char *reason = job_reason_name(info);
    for (size_t i = 0; i < COUNT_OF(other_causes); i++)
        if (text_after(reason, other_causes[i]))
            return false;
    return text_equal(info->resv_name, "") || !text_equal(reason, "Reservation");
}

bool job_has_been_tried(const slurm_job_info_t *info)
{
    /* Slurm gives its last reason until it looks again, and these have passed. */
    return !text_list_has("None,BeginTime,Cleaning,Dependency,JobHeldUser,JobHeldAdmin",
                          job_reason_name(info));
}
