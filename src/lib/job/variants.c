#include "lib/job/variants.h"

#include <string.h>
#include <sys/param.h>

#include "lib/base/text.h"

struct variants *variants_create(int capacity)
{
    return calloc(1, sizeof(struct variants) + (size_t)capacity * sizeof(struct variant));
}

int variants_find(const struct variants *variants, const char *name)
{
    for (int i = 0; i < variants->count; i++)
        if (strcasecmp(variants->items[i].name, name) == 0)
            return i;
    return -1;
}

unsigned variants_refused(const struct variants *variants)
{
    unsigned refused = 0;
    for (int i = 0; i < variants->count; i++)
        refused |= (unsigned)(*variants->items[i].refusal != '\0') << i;
    return refused;
}

/* UNSET is less than any count, and Slurm then picks what the limits allow. */
static void lower_to(struct shape *least, const struct shape *other)
{
    least->nodes = MIN(least->nodes, other->nodes);
    least->max_nodes = MIN(least->max_nodes, other->max_nodes);
    least->tasks = MIN(least->tasks, other->tasks);
    least->cpus_per_task = MIN(least->cpus_per_task, other->cpus_per_task);
    least->min_cpus_per_node = MIN(least->min_cpus_per_node, other->min_cpus_per_node);
    least->minutes = MIN(least->minutes, other->minutes);
    if (other->memory_mib != 0 &&
        (least->memory_mib == 0 ||
         shape_memory_per_node(other, other->nodes) < shape_memory_per_node(least, least->nodes))) {
        least->memory_mib = other->memory_mib;
        least->memory_per_cpu_mib = other->memory_per_cpu_mib;
    }
    if (other->gpus_per_node > 0 &&
        (least->gpus_per_node == 0 || other->gpus_per_node <= least->gpus_per_node)) {
        least->gpus_per_node = other->gpus_per_node;
        TEXT_PUT(least->gpu_type, "%s", other->gpu_type);
    }
}

struct shape variants_least(const struct variants *variants)
{
    struct shape least = shape_unset();
    for (int i = 0; i < variants->count; i++) {
        if (*variants->items[i].refusal)
            continue;
        if (least.nodes == UNSET)
            least = variants->items[i].shape;
        lower_to(&least, &variants->items[i].shape);
    }
    return least;
}

void variants_resolve(struct variants *variants, const struct shape *submitted)
{
    struct shape base = *submitted;
    /* sbatch makes a count of tasks out of --ntasks-per-node, for the nodes that it knows of. */
    if (base.tasks_per_node != UNSET &&
        base.tasks == (int64_t)base.tasks_per_node * MAX(base.nodes, 1))
        base.tasks = UNSET;
    /* Slurm takes the tasks from the GPUs, or the GPUs from the tasks. */
    if (base.tasks == UNSET && base.tasks_per_node == UNSET && base.gpus_per_task > 0 &&
        base.gpus_per_job > 0)
        base.tasks = MAX(base.gpus_per_job / base.gpus_per_task, 1);
    if (base.tasks_per_gpu > 0 && base.tasks != UNSET && base.gpus_per_job == UNSET &&
        base.gpus_per_node == UNSET) {
        base.gpus_per_job = MAX(base.tasks / base.tasks_per_gpu, 1);
        base.implies_gpus = 1;
    }
    int base_nodes = base.nodes;
    for (int i = 0; i < variants->count && base_nodes < 1; i++)
        base_nodes = variants->items[i].shape.nodes;
    for (int i = 0; i < variants->count; i++)
        shape_resolve(&variants->items[i].shape, &base, MAX(base_nodes, 1));
}

void variants_spread(struct variants *variants, const struct snapshot *snapshot)
{
    int most_gpus = snapshot_most_gpus(snapshot);
    for (int i = 0; i < variants->count; i++)
        shape_spread(&variants->items[i].shape, most_gpus);
}

static int fail_unknown(const struct variants *variants, const char *name, struct error *error)
{
    char known[VARIANTS_MAX * (VARIANT_NAME_MAX + 2)] = "";
    for (int i = 0; i < variants->count; i++)
        TEXT_APPEND(known, "%s%s", i ? ", " : "", variants->items[i].name);
    return fail(error, "EROS_VARIANTS names '%s', but the script's variants are: %s", name, known);
}

int variants_narrow(struct variants *variants, const char *names, struct error *error)
{
    static const char separators[] = ", ;";
    unsigned wanted = 0;
    while (names && *(names += strspn(names, separators))) {
        char name[2 * VARIANT_NAME_MAX];
        size_t length = strcspn(names, separators);
        TEXT_PUT(name, "%.*s", (int)length, names);
        int index = variants_find(variants, name);
        if (index < 0)
            return fail_unknown(variants, name, error);
        wanted |= 1U << index;
        names += length;
    }
    int kept = 0;
    for (int i = 0; i < variants->count; i++)
        if (!wanted || wanted & 1U << i)
            variants->items[kept++] = variants->items[i];
    variants->count = kept;
    return 0;
}

int variants_note_submission(struct variants *variants, const char *excluded, bool has_deadline,
                             struct error *error)
{
    bool needs_links = variants_needs_links(variants);
    /* Such a job is kept back by a late start time, for which Slurm would cancel it. */
    if (has_deadline && (variants->wait || needs_links))
        return fail(error, "--deadline cannot be used with %s; remove one of them",
                    variants->wait ? "#EROS wait" : "--min-bandwidth or --max-latency");
    if (needs_links && excluded && !TEXT_PUT(variants->excluded, "%s", excluded))
        return fail(error,
                    "with --min-bandwidth or --max-latency, --exclude may have %zu characters; "
                    "use ranges, as in node[1-9]",
                    sizeof variants->excluded - 1);
    return 0;
}

int variants_check_requeue(const struct variants *variants, bool may_requeue, struct error *error)
{
    if (variants->continues && !may_requeue)
        return fail(error, "--no-requeue cannot be used with #EROS continue, which requeues the "
                           "job; remove one of them");
    return 0;
}

bool variants_needs_links(const struct variants *variants)
{
    for (int i = 0; i < variants->count; i++)
        if (shape_names_links(&variants->items[i].shape))
            return true;
    return false;
}

json_object *variants_to_json(const struct variants *variants)
{
    json_object *object = json_object_new_object();
    json_set_flag(object, "promote", variants->promote);
    json_set_integer(object, "begin", variants->begin);
    json_set_text(object, "other_gres", variants->other_gres);
    if (variants->wait)
        json_set_integer(object, "wait", variants->wait);
    if (variants->continues)
        json_set_integer(object, "continues", variants->continues);
    json_set_text(object, "excluded", *variants->excluded ? variants->excluded : NULL);
    json_object *list = json_add_array(object, "variants");
    for (int i = 0; i < variants->count; i++) {
        json_object *variant = json_append(list, shape_to_json(&variants->items[i].shape));
        json_set_text(variant, "name", variants->items[i].name);
        if (variants->items[i].is_forbidden)
            json_set_text(variant, "forbidden", variants->items[i].refusal);
    }
    return object;
}

struct variants *variants_from_json(const json_object *object, struct error *error)
{
    json_object *list = json_child(object, "variants");
    size_t count = json_count(list);
    struct variants *variants =
        count > 0 && count <= VARIANTS_MAX ? variants_create((int)count) : NULL;
    if (!variants) {
        error_set(error, 0, "cannot load a job record with %zu variants", count);
        return NULL;
    }
    variants->promote = json_flag(object, "promote");
    variants->begin = json_integer(object, "begin");
    TEXT_PUT(variants->other_gres, "%s", json_text(object, "other_gres"));
    variants->wait = (int)json_integer(object, "wait");
    variants->continues = (int)json_integer(object, "continues");
    TEXT_PUT(variants->excluded, "%s", json_text(object, "excluded"));
    JSON_FOREACH (entry, list) {
        struct variant *variant = &variants->items[variants->count++];
        TEXT_PUT(variant->name, "%s", json_text(entry, "name"));
        variant->shape = shape_from_json(entry);
        TEXT_PUT(variant->refusal, "%s", json_text(entry, "forbidden"));
        variant->is_forbidden = *variant->refusal;
    }
    return variants;
}
