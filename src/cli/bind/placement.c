#include "cli/bind/placement.h"

#include "lib/base/text.h"

/* Gathers the CPUs and memory nodes that share a PCI root with one of the task's GPUs. */
static void gather_near_gpus(const struct task *task, struct placement *placement)
{
    for (int i = 0; i < task->gpu_count; i++) {
        hwloc_obj_t card = hwloc_get_pcidev_by_busidstring(task->topology, task->gpus[i]);
        if (!card)
            continue;
        hwloc_obj_t home = hwloc_get_non_io_ancestor_obj(task->topology, card);
        hwloc_bitmap_or(placement->cpus, placement->cpus, home->cpuset);
        hwloc_bitmap_or(placement->memory, placement->memory, home->nodeset);
    }
}

static void keep_within(hwloc_bitmap_t wanted, hwloc_const_bitmap_t allowed)
{
    if (hwloc_bitmap_intersects(wanted, allowed))
        hwloc_bitmap_and(wanted, wanted, allowed);
    else
        hwloc_bitmap_copy(wanted, allowed);
}

int placement_choose(const struct task *task, struct placement *placement, struct error *error)
{
    placement->cpus = hwloc_bitmap_alloc();
    placement->memory = hwloc_bitmap_alloc();
    if (!placement->cpus || !placement->memory)
        return fail_memory(error);
    gather_near_gpus(task, placement);

    placement->near_gpu = hwloc_bitmap_intersects(placement->cpus, task->cpus);
    if (placement->near_gpu)
        placement->reason = "these are the task's CPUs near its GPU";
    else if (task->gpu_count == 0)
        placement->reason = "the task has no real GPU";
    else if (hwloc_bitmap_iszero(placement->cpus))
        placement->reason = "the GPU is not in this host's topology";
    else
        placement->reason = "none of the task's CPUs is near its GPU";

    /* Memory follows the CPUs: they read it far more often than the card does. */
    if (!placement->near_gpu)
        hwloc_bitmap_zero(placement->memory);
    keep_within(placement->cpus, task->cpus);
    keep_within(placement->memory, task->memory);

    /* The share limits threads, not CPUs: unconfined tasks would all pick the same ones. */
    placement->threads = hwloc_bitmap_weight(placement->cpus);
    if (task->cpu_share > 0 && placement->threads > task->cpu_share)
        placement->threads = task->cpu_share;
    return 0;
}

static int bind_near_gpu(const struct task *task, const struct placement *placement,
                         struct error *error)
{
    if (hwloc_set_cpubind(task->topology, placement->cpus, HWLOC_CPUBIND_PROCESS) < 0)
        return fail_errno(error, "cannot bind to the CPUs near the GPU");
    /* Not strict, so a job larger than its memory node spills over instead of being killed. */
    if (!hwloc_bitmap_isequal(placement->memory, task->memory) &&
        hwloc_set_membind(task->topology, placement->memory, HWLOC_MEMBIND_BIND,
                          HWLOC_MEMBIND_THREAD | HWLOC_MEMBIND_BYNODESET) < 0 &&
        errno != EPERM && errno != ENOSYS)
        return fail_errno(error, "cannot bind to the memory near the GPU");
    return 0;
}

int placement_apply(const struct task *task, const struct placement *placement, struct error *error)
{
    if (placement->near_gpu && bind_near_gpu(task, placement, error) < 0)
        return -1;
    /* CUDA would number the cards fastest first, and might open another than Slurm meant. */
    if (setenv("CUDA_DEVICE_ORDER", "PCI_BUS_ID", 0) < 0)
        return fail_memory(error);
    char threads[16];
    TEXT_PUT(threads, "%d", placement->threads);
    if (setenv("OMP_NUM_THREADS", threads, 1) < 0 || setenv("OPENBLAS_NUM_THREADS", threads, 1) < 0)
        return fail_memory(error);
    return 0;
}

void placement_release(struct placement *placement)
{
    hwloc_bitmap_free(placement->cpus);
    hwloc_bitmap_free(placement->memory);
}
