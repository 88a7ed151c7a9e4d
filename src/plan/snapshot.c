#include "plan/snapshot.h"

#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>

#include "base/text.h"

#define SNAPSHOT_VERSION 1
#define SNAPSHOT_BYTES_MAX (8U << 20)

json_object *snapshot_document_create(void)
{
    json_object *document = json_object_new_object();
    json_set_integer(document, "version", SNAPSHOT_VERSION);
    json_add_array(document, "nodes");
    json_add_array(document, "partitions");
    return document;
}

void snapshot_document_add_node(json_object *document, const struct snapshot_node *node)
{
    json_object *entry = json_append(json_child(document, "nodes"), json_object_new_object());
    json_set_text(entry, "name", node->name);
    json_set_flag(entry, "known", node->known);
    json_set_flag(entry, "usable", node->usable);
    json_set_text(entry, "state", node->state);
    json_set_integer(entry, "cpus", node->cpus);
    json_set_integer(entry, "memory_mib", node->memory_mib);
    json_set_integer(entry, "gpus", node->gpus);
    json_set_integer(entry, "vram_mib", node->vram_mib);
    json_set_text(entry, "gpu_types", node->gpu_types);
    json_set_text(entry, "features", node->features);
    json_set_text(entry, "partitions", node->partitions);
}

static struct snapshot_node read_node(const json_object *entry)
{
    return (struct snapshot_node){
        .name = json_text(entry, "name"),
        .known = json_flag(entry, "known"),
        .usable = json_flag(entry, "usable"),
        .state = json_text(entry, "state"),
        .cpus = (int)json_integer(entry, "cpus"),
        .memory_mib = (int)json_integer(entry, "memory_mib"),
        .gpus = (int)json_integer(entry, "gpus"),
        .vram_mib = (int)json_integer(entry, "vram_mib"),
        .gpu_types = json_text(entry, "gpu_types"),
        .features = json_text(entry, "features"),
        .partitions = json_text(entry, "partitions"),
    };
}

void snapshot_document_add_partition(json_object *document,
                                     const struct snapshot_partition *partition)
{
    json_object *entry = json_append(json_child(document, "partitions"), json_object_new_object());
    json_set_text(entry, "name", partition->name);
    json_set_flag(entry, "default", partition->is_default);
    json_set_integer(entry, "max_nodes", partition->max_nodes);
    json_set_integer(entry, "max_minutes", partition->max_minutes);
    json_set_integer(entry, "default_minutes", partition->default_minutes);
    json_set_integer(entry, "default_memory_mib", partition->default_memory_mib);
    json_set_flag(entry, "default_memory_per_cpu", partition->default_memory_per_cpu);
}

static struct snapshot_partition read_partition(const json_object *entry)
{
    return (struct snapshot_partition){
        .name = json_text(entry, "name"),
        .is_default = json_flag(entry, "default"),
        .max_nodes = (int)json_integer(entry, "max_nodes"),
        .max_minutes = (int)json_integer(entry, "max_minutes"),
        .default_minutes = (int)json_integer(entry, "default_minutes"),
        .default_memory_mib = (int)json_integer(entry, "default_memory_mib"),
        .default_memory_per_cpu = json_flag(entry, "default_memory_per_cpu"),
    };
}

int snapshot_open(struct snapshot *snapshot, json_object *document, struct error *error)
{
    *snapshot = (struct snapshot){0};
    if (json_integer(document, "version") != SNAPSHOT_VERSION)
        return fail(error, "the snapshot is not of version %d", SNAPSHOT_VERSION);
    json_object *nodes = json_child(document, "nodes");
    json_object *partitions = json_child(document, "partitions");
    snapshot->document = json_object_get(document);
    snapshot->nodes = calloc(json_count(nodes) + 1, sizeof *snapshot->nodes);
    snapshot->partitions = calloc(json_count(partitions) + 1, sizeof *snapshot->partitions);
    if (!snapshot->nodes || !snapshot->partitions)
        return fail_memory(error);
    JSON_FOREACH (entry, nodes)
        snapshot->nodes[snapshot->node_count++] = read_node(entry);
    JSON_FOREACH (entry, partitions)
        snapshot->partitions[snapshot->partition_count++] = read_partition(entry);
    return 0;
}

int snapshot_load(struct snapshot *snapshot, const char *state_dir, struct error *error)
{
    char path[PATH_MAX];
    struct stat status;
    *snapshot = (struct snapshot){0};
    TEXT_PUT(path, "%s/" SNAPSHOT_FILE, state_dir);
    if (stat(path, &status) < 0)
        return fail_errno(error, "cannot read %s", path);
    AUTO_JSON json_object *document = json_load(path, SNAPSHOT_BYTES_MAX, error);
    if (!document || snapshot_open(snapshot, document, error) < 0)
        return -1;
    snapshot->stale = labs(time(NULL) - status.st_mtime) > SNAPSHOT_FRESH_SECONDS;
    for (int i = 0; snapshot->stale && i < snapshot->node_count; i++)
        snapshot->nodes[i].usable = false;
    return 0;
}

void snapshot_release(struct snapshot *snapshot)
{
    free(snapshot->nodes);
    free(snapshot->partitions);
    json_object_put(snapshot->document);
    *snapshot = (struct snapshot){0};
}

struct snapshot_node *snapshot_find(const struct snapshot *snapshot, const char *name)
{
    for (int i = 0; i < snapshot->node_count; i++)
        if (strcmp(snapshot->nodes[i].name, name) == 0)
            return &snapshot->nodes[i];
    return NULL;
}

bool snapshot_any_usable(const struct snapshot *snapshot)
{
    for (int i = 0; i < snapshot->node_count; i++)
        if (snapshot->nodes[i].usable)
            return true;
    return false;
}

bool partition_is_among(const struct snapshot_partition *partition, const char *names)
{
    return names && *names ? text_list_has(names, partition->name) : partition->is_default;
}
