#include "lib/config/snapshot.h"

#include <limits.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <time.h>

#include "lib/base/text.h"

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
    if (node->vram_taken_mib > 0)
        json_set_integer(entry, "vram_taken_mib", node->vram_taken_mib);
    json_set_text(entry, "gpu_types", node->gpu_types);
    json_set_text(entry, "features", node->features);
    json_set_text(entry, "partitions", node->partitions);
    if (node->waking || node->away)
        json_set_flag(entry, node->waking ? "waking" : "away", true);
    json_set_integer(entry, "weight", node->weight);
    if (node->used_cpus > 0) {
        json_set_integer(entry, "used_cpus", node->used_cpus);
        json_set_integer(entry, "used_memory_mib", node->used_memory_mib);
        json_set_integer(entry, "used_gpus", node->used_gpus);
    }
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
        .vram_taken_mib = (int)json_integer(entry, "vram_taken_mib"),
        .gpu_types = json_text(entry, "gpu_types"),
        .features = json_text(entry, "features"),
        .partitions = json_text(entry, "partitions"),
        .waking = json_flag(entry, "waking"),
        .away = json_flag(entry, "away"),
        .weight = (int)json_integer(entry, "weight"),
        .used_cpus = (int)json_integer(entry, "used_cpus"),
        .used_memory_mib = (int)json_integer(entry, "used_memory_mib"),
        .used_gpus = (int)json_integer(entry, "used_gpus"),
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

/* One string, "END END KBIT MICROSECONDS,...": as objects they would cost each sbatch much more. */
void snapshot_document_set_links(json_object *document, const struct snapshot_link *links,
                                 int count)
{
    AUTO_FREE char *text = NULL;
    size_t size;
    FILE *out = count > 0 ? open_memstream(&text, &size) : NULL;
    for (int i = 0; out && i < count; i++)
        fprintf(out, "%s%d %d %d %d", i ? "," : "", links[i].ends[0], links[i].ends[1],
                links[i].kbit, links[i].round_trip_us);
    release_stream(&out);
    json_set_text(document, "links", text);
}

static bool take_number(const char **text, long limit, int *number)
{
    char *end;
    long value = strtol(*text, &end, 10);
    bool valid = end != *text && value >= 0 && value < limit;
    *number = (int)value;
    *text = end;
    return valid;
}

static int read_links(struct snapshot *snapshot, const char *text, struct error *error)
{
    int count = text_list_length(text);
    if (!(snapshot->links = calloc(count + 1, sizeof *snapshot->links)))
        return fail_memory(error);
    for (; snapshot->link_count < count; snapshot->link_count++, text++) {
        struct snapshot_link *link = &snapshot->links[snapshot->link_count];
        if (!take_number(&text, snapshot->node_count, &link->ends[0]) ||
            !take_number(&text, snapshot->node_count, &link->ends[1]) ||
            !take_number(&text, INT_MAX, &link->kbit) ||
            !take_number(&text, INT_MAX, &link->round_trip_us) || link->ends[0] == link->ends[1] ||
            (*text && *text != ','))
            return fail(error, "link %d of the snapshot is broken", snapshot->link_count + 1);
    }
    return 0;
}

void snapshot_document_add_forecast(json_object *document, const struct snapshot_forecast *forecast)
{
    char text[NODESET_TEXT_SIZE];
    json_object *forecasts = json_child(document, "outlooks");
    json_object *entry = json_append(forecasts ? forecasts : json_add_array(document, "outlooks"),
                                     json_object_new_object());
    json_set_integer(entry, "count", forecast->need.count);
    json_set_text(entry, "pool", nodeset_text(text, &forecast->need.pool));
    json_set_text(entry, "required", nodeset_text(text, &forecast->need.required));
    json_set_integer(entry, "likely_in", forecast->likely_in);
}

static struct snapshot_forecast read_forecast(const json_object *entry)
{
    return (struct snapshot_forecast){
        .need.count = (int)json_integer(entry, "count"),
        .need.pool = nodeset_from_text(json_text(entry, "pool")),
        .need.required = nodeset_from_text(json_text(entry, "required")),
        .likely_in = (int)json_integer(entry, "likely_in"),
    };
}

int snapshot_open(struct snapshot *snapshot, json_object *document, struct error *error)
{
    *snapshot = (struct snapshot){0};
    if (json_integer(document, "version") != SNAPSHOT_VERSION)
        return fail(error, "the snapshot is not of version %d", SNAPSHOT_VERSION);
    json_object *nodes = json_child(document, "nodes");
    json_object *partitions = json_child(document, "partitions");
    json_object *forecasts = json_child(document, "outlooks");
    if (json_count(nodes) > NODES_MAX || json_count(forecasts) > FORECASTS_MAX)
        return fail(error, "the snapshot has over %d nodes or %d forecasts", NODES_MAX,
                    FORECASTS_MAX);
    snapshot->document = json_object_get(document);
    snapshot->nodes = calloc(json_count(nodes) + 1, sizeof *snapshot->nodes);
    snapshot->partitions = calloc(json_count(partitions) + 1, sizeof *snapshot->partitions);
    snapshot->forecasts = calloc(json_count(forecasts) + 1, sizeof *snapshot->forecasts);
    if (!snapshot->nodes || !snapshot->partitions || !snapshot->forecasts)
        return fail_memory(error);
    JSON_FOREACH (entry, nodes)
        snapshot->nodes[snapshot->node_count++] = read_node(entry);
    JSON_FOREACH (entry, partitions)
        snapshot->partitions[snapshot->partition_count++] = read_partition(entry);
    JSON_FOREACH (entry, forecasts)
        snapshot->forecasts[snapshot->forecast_count++] = read_forecast(entry);
    return read_links(snapshot, json_text(document, "links"), error);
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
    free(snapshot->links);
    free(snapshot->forecasts);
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

static int by_name(const void *left, const void *right)
{
    return strcmp((*(const struct snapshot_node *const *)left)->name,
                  (*(const struct snapshot_node *const *)right)->name);
}

struct nodeset snapshot_select(const struct snapshot *snapshot, const char *names)
{
    struct nodeset named = {0};
    if (!names || !*names)
        return named;
    const void *sorted[NODES_MAX];
    for (int i = 0; i < snapshot->node_count; i++)
        sorted[i] = &snapshot->nodes[i];
    qsort(sorted, snapshot->node_count, sizeof *sorted, by_name);
    for (size_t length; *(names += strspn(names, ",")); names += length) {
        char name[NODE_NAME_MAX + 1] = "";
        length = strcspn(names, ",");
        memcpy(name, names, MIN(length, NODE_NAME_MAX));
        const void *key = &(struct snapshot_node){.name = name};
        const struct snapshot_node *const *found =
            bsearch(&key, sorted, snapshot->node_count, sizeof *sorted, by_name);
        if (found)
            nodeset_put(&named, (int)(*found - snapshot->nodes), true);
    }
    return named;
}

const struct snapshot_forecast *snapshot_find_forecast(const struct snapshot *snapshot,
                                                       const struct need *need)
{
    for (int i = 0; i < snapshot->forecast_count; i++)
        if (need_equal(&snapshot->forecasts[i].need, need))
            return &snapshot->forecasts[i];
    return NULL;
}

bool need_equal(const struct need *left, const struct need *right)
{
    return left->count == right->count &&
           memcmp(&left->pool, &right->pool, sizeof left->pool) == 0 &&
           memcmp(&left->required, &right->required, sizeof left->required) == 0;
}

bool snapshot_node_is_expected(const struct snapshot_node *node)
{
    return node->usable || node->waking || node->away;
}

int snapshot_most_gpus(const struct snapshot *snapshot)
{
    int most = 0;
    for (int i = 0; i < snapshot->node_count; i++)
        if (snapshot->nodes[i].gpus > most)
            most = snapshot->nodes[i].gpus;
    return most;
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
