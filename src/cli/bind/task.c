#include "cli/bind/task.h"

#include <limits.h>

#include "lib/base/cleanup.h"
#include "lib/base/text.h"
#include "lib/gpu/nvml.h"

/* The number that is the whole of `text`, or -1. */
static int read_number(const char *text)
{
    char *end = NULL;
    long number = text && *text ? strtol(text, &end, 10) : -1;
    return number < 0 || number > INT_MAX || *end ? -1 : (int)number;
}

/* A name is a card's number or the start of its UUID. */
static int find_card(const struct nvml *nvml, const char *name, struct nvml_card *card,
                     struct error *error)
{
    int count = nvml_card_count(nvml, error);
    if (count < 0)
        return -1;
    int number = read_number(name);
    if (number >= 0 && number < count)
        return nvml_card_read(nvml, number, card, error);
    for (int index = 0; index < count && text_after(name, "GPU-"); index++)
        if (nvml_card_read(nvml, index, card, error) == 0 && text_after(card->uuid, name))
            return 0;
    return fail(error, "CUDA_VISIBLE_DEVICES names \"%s\", and NVML has no such card", name);
}

int task_find_gpus(struct task *task, struct error *error)
{
    task->gpu_count = 0;
    const char *visible = getenv("CUDA_VISIBLE_DEVICES");
    if (!visible || !*visible || !text_equal(getenv("EROS_PLACEHOLDER_GPU"), ""))
        return 0;
    AUTO(nvml_close) struct nvml *nvml = NULL;
    if (nvml_open(&nvml, error) < 0)
        return -1;
    if (!nvml)
        return 0;
    int count = 0;
    for (; *visible && count < TASK_MAX_GPUS; count++) {
        char name[96];
        size_t length = strcspn(visible, ",");
        TEXT_PUT(name, "%.*s", (int)length, visible);
        visible += length + (visible[length] == ',');
        struct nvml_card card;
        if (find_card(nvml, name, &card, error) < 0)
            return -1;
        if (!card.has_pci)
            return fail(error, "NVML cannot tell where card %s is on the bus", name);
        TEXT_PUT(task->gpus[count], "%04x:%02x:%02x.0", card.pci_domain, card.pci_bus,
                 card.pci_device);
    }
    task->gpu_count = count;
    return 0;
}

/* Without --cpus-per-task, the tasks on this node (SLURM_GTIDS lists them) share its CPUs. */
static int read_cpu_share(void)
{
    int share = read_number(getenv("SLURM_CPUS_PER_TASK"));
    if (share > 0)
        return share;
    int on_node = read_number(getenv("SLURM_CPUS_ON_NODE"));
    if (on_node <= 0)
        return 0;
    int tasks = 1;
    for (const char *at = getenv("SLURM_GTIDS"); at && *at; at++)
        tasks += *at == ',';
    return on_node > tasks ? on_node / tasks : 1;
}

int task_read_limits(struct task *task, struct error *error)
{
    task->cpu_share = read_cpu_share();
    task->cpus = hwloc_bitmap_alloc();
    task->memory = hwloc_bitmap_alloc();
    if (!task->cpus || !task->memory || hwloc_topology_init(&task->topology) < 0)
        return fail_memory(error);
    if (task->gpu_count > 0)
        hwloc_topology_set_type_filter(task->topology, HWLOC_OBJ_PCI_DEVICE,
                                       HWLOC_TYPE_FILTER_KEEP_ALL);
    if (hwloc_topology_load(task->topology) < 0)
        return fail_errno(error, "cannot read this host's topology");
    if (hwloc_get_cpubind(task->topology, task->cpus, HWLOC_CPUBIND_PROCESS) < 0)
        return fail_errno(error, "cannot read this task's CPUs");

    /* Kernels without NUMA, and many containers, refuse the question. */
    hwloc_membind_policy_t policy;
    if (hwloc_get_membind(task->topology, task->memory, &policy,
                          HWLOC_MEMBIND_THREAD | HWLOC_MEMBIND_BYNODESET) < 0)
        hwloc_bitmap_fill(task->memory);
    hwloc_bitmap_and(task->memory, task->memory,
                     hwloc_topology_get_allowed_nodeset(task->topology));
    return 0;
}

void task_release(struct task *task)
{
    hwloc_bitmap_free(task->cpus);
    hwloc_bitmap_free(task->memory);
    if (task->topology)
        hwloc_topology_destroy(task->topology);
}
