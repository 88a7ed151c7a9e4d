#include "erosd/planning/snapshots.h"

#include <fcntl.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>

#include "erosd/network/link_measure.h"
#include "erosd/planning/forecasts.h"
#include "erosd/power/launch_faults.h"
#include "erosd/power/node_sync.h"
#include "erosd/state/links.h"
#include "erosd/state/node_use.h"
#include "erosd/state/power_save.h"
#include "erosd/state/withheld.h"
#include "lib/base/clock.h"
#include "lib/base/text.h"
#include "lib/config/features.h"

static int limited(uint64_t value)
{
    return (int)MIN(value, INT_MAX);
}

static void list_partitions(char *list, size_t size, const struct cluster *cluster,
                            const node_info_t *info)
{
    for (uint32_t i = 0; i < cluster->partitions->record_count; i++) {
        const partition_info_t *partition = &cluster->partitions->partition_array[i];
        if (cluster_ranges_have(cluster, partition->node_inx, info))
            features_add(list, size, partition->name, NULL);
    }
}

static const char *effective_state(const struct controller *controller, struct node *node,
                                   const node_info_t *info)
{
    const char *label = node_label_in_slurm(controller, node, info);
    if (!text_equal(label, PRESENCE_ON)) {
        node->unresponsive_since = 0;
        return label;
    }
    if (node_is_withheld(node, info))
        return "drained";
    if (info->node_state & NODE_STATE_MAINT)
        return STATE_MAINTENANCE;
    if (!(info->node_state & NODE_STATE_NO_RESPOND))
        node->unresponsive_since = 0;
    else if (node->unresponsive_since == 0)
        node->unresponsive_since = clock_seconds();
    else if (clock_seconds() - node->unresponsive_since > controller->config.loss_timeout)
        return STATE_SLURMD_SILENT;
    return PRESENCE_ON;
}

static void add_prospects(struct snapshot_node *entry, const struct node *node,
                          const node_info_t *info)
{
    if (entry->usable || node_is_withheld(node, info) || info->node_state & NODE_STATE_MAINT)
        return;
    entry->waking = node->wake.phase != WAKE_IDLE || node_is(node, PRESENCE_TESTING) ||
                    text_equal(entry->state, "registering");
    entry->away = node_is_absent(node) || node_is(node, PRESENCE_LEAVING) ||
                  node_is_with_owner(node) || node_is(node, PRESENCE_HOURS);
}

static void add_node(json_object *document, const struct controller *controller, struct node *node,
                     const node_info_t *info, const struct node_use *uses)
{
    struct node_use use = {0};
    if (uses)
        use = uses[info - controller->cluster.nodes->node_array];
    char features[FEATURES_MAX];
    char types[256] = "";
    char partitions[1024] = "";
    node_available_features(features, sizeof features, node, info);
    list_partitions(partitions, sizeof partitions, &controller->cluster, info);
    struct snapshot_node entry = {
        .name = node->name,
        .known = !node_is(node, STATE_UNKNOWN),
        .state = effective_state(controller, node, info),
        .cpus = info->cpus_efctv,
        .memory_mib = limited(info->real_memory - info->mem_spec_limit),
        .gpus = read_gpus(info->gres, types, sizeof types),
        .vram_mib = limited((uint64_t)node->gpu_memory_mib),
        .gpu_types = types,
        .features = features,
        .partitions = partitions,
        .weight = limited(info->weight),
        .used_cpus = use.cpus,
        .used_memory_mib = use.memory_mib,
        .used_gpus = count_gpus(info->gres_used),
    };
    entry.usable = text_equal(entry.state, PRESENCE_ON);
    if (entry.usable)
        entry.vram_taken_mib = node->gpu_taken_mib;
    add_prospects(&entry, node, info);
    snapshot_document_add_node(document, &entry);
}

static void add_partition(json_object *document, const partition_info_t *info,
                          const slurm_conf_t *settings)
{
    uint64_t memory = info->def_mem_per_cpu ? info->def_mem_per_cpu : settings->def_mem_per_cpu;
    struct snapshot_partition partition = {
        .name = info->name,
        .is_default = info->flags & PART_FLAG_DEFAULT,
        .max_nodes = limited(info->max_nodes),
        .max_minutes = limited(info->max_time),
        .default_minutes =
            limited(info->default_time == NO_VAL ? info->max_time : info->default_time),
        .default_memory_mib = limited(memory & ~MEM_PER_CPU),
        .default_memory_per_cpu = memory & MEM_PER_CPU,
    };
    snapshot_document_add_partition(document, &partition);
}

struct link_list {
    const struct node *nodes;
    const int *places; /* of each of those in the snapshot */
    struct snapshot_link *links;
    int count;
};

static void list_link(void *context, const struct node *first, const struct node *second,
                      int64_t bits_per_second, int64_t round_trip_us)
{
    struct link_list *list = context;
    struct snapshot_link link = {
        .ends = {list->places[first - list->nodes], list->places[second - list->nodes]},
        .kbit = (int)MIN((bits_per_second + 999) / 1000, INT_MAX - 1),
        .round_trip_us = (int)MIN(round_trip_us, INT_MAX - 1)};
    if (link.ends[0] != NO_NODE && link.ends[1] != NO_NODE)
        list->links[list->count++] = link;
}

static void add_links(json_object *document, const struct controller *controller, const int *places)
{
    AUTO_FREE struct snapshot_link *links =
        calloc(controller->config.node_count + 1, LINKS_A_NODE * sizeof *links);
    struct link_list list = {controller->nodes, places, links, 0};
    if (links)
        links_each(controller, list_link, &list);
    snapshot_document_set_links(document, links, list.count);
}

static json_object *describe_cluster(struct controller *controller)
{
    const struct cluster *cluster = &controller->cluster;
    json_object *document = snapshot_document_create();
    AUTO_FREE struct node_use *uses =
        node_uses_count(cluster, &controller->queue, (struct use_filter){0});
    HOLD(&controller->lock);
    nodes_notice_silence(controller);
    int places[NODES_MAX];
    int listed = 0;
    for (int i = 0; i < controller->config.node_count; i++) {
        struct node *node = &controller->nodes[i];
        const node_info_t *info = node_in_slurm(controller, node);
        places[i] = info ? listed++ : NO_NODE;
        if (!info)
            continue;
        node_note_admin_reason(controller, node, info);
        launch_note_own_drain(node, info);
        add_node(document, controller, node, info, uses);
    }
    add_links(document, controller, places);
    for (uint32_t i = 0; i < cluster->partitions->record_count; i++)
        add_partition(document, &cluster->partitions->partition_array[i], cluster->settings);
    return document;
}

static bool file_is_current;

static int adopt(struct controller *controller, json_object *document, struct error *error)
{
    if (json_object_equal(document, controller->snapshot.document))
        return 0;
    HOLD(&controller->lock);
    file_is_current = false;
    snapshot_release(&controller->snapshot);
    return snapshot_open(&controller->snapshot, document, error);
}

/* The file's age tells the plugin that erosd is alive. */
int publish_snapshot(struct controller *controller, struct error *error)
{
    char path[PATH_MAX];
    TEXT_PUT(path, "%s/" SNAPSHOT_FILE, controller->config.state_dir);
    if (!controller->snapshot.document ||
        (file_is_current && utimensat(AT_FDCWD, path, NULL, 0) == 0))
        return 0;
    AUTO_JSON json_object *copy = json_copy(controller->snapshot.document);
    file_is_current = json_save(path, copy, 0644, error) == 0;
    return file_is_current ? 0 : -1;
}

/* What a job's wait and its links ask of the rest of erosd. */
static void review_job(struct controller *controller, struct job *job)
{
    const struct snapshot *snapshot = &controller->snapshot;
    bool pending = job_is(job->info, JOB_PENDING);
    struct plan plan = {.awaited = NO_VARIANT};
    if (pending)
        job_plan(&plan, job, snapshot, NULL);
    HOLD(&controller->lock);
    bool blocked = job_is_blocked(job->info) || (pending && job->awaits_results);
    if (blocked)
        job->blocked_at = time(NULL);
    job->holds_out = plan.awaited != NO_VARIANT && !blocked && job->variants->begin <= time(NULL);
    if (!blocked && plan_wants_measurement(&plan))
        link_measure_want(controller, snapshot->nodes[plan.unmeasured[0]].name,
                          snapshot->nodes[plan.unmeasured[1]].name);
}

int renew_snapshot(struct controller *controller, struct error *error)
{
    AUTO_JSON json_object *document = describe_cluster(controller);
    int status = add_forecasts(document, controller, error);
    status |= adopt(controller, document, error);
    for (size_t i = 0; i < controller->queue.count; i++) {
        struct job *job = &controller->queue.jobs[i];
        if (job->variants && (job->variants->wait || variants_needs_links(job->variants)))
            review_job(controller, job);
    }
    return status;
}
