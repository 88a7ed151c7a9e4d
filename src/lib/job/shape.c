#include "lib/job/shape.h"

#include <stddef.h>
#include <string.h>
#include <sys/param.h>

#include "lib/base/text.h"
#include "lib/base/units.h"
#include "lib/job/constraint.h"

#define COUNT_MAX 65000 /* Slurm keeps several of these counts in 16 bits */
#define SMALLEST_CARD_MIB 256

static const struct field {
    const char *key;
    size_t offset;
} fields[] = {
    {"nodes", offsetof(struct shape, nodes)},
    {"max_nodes", offsetof(struct shape, max_nodes)},
    {"tasks", offsetof(struct shape, tasks)},
    {"tasks_per_node", offsetof(struct shape, tasks_per_node)},
    {"cpus_per_task", offsetof(struct shape, cpus_per_task)},
    {"min_cpus_per_node", offsetof(struct shape, min_cpus_per_node)},
    {"overcommit", offsetof(struct shape, overcommit)},
    {"gpus_per_node", offsetof(struct shape, gpus_per_node)},
    {"vram_mib", offsetof(struct shape, vram_mib)},
    {"memory_mib", offsetof(struct shape, memory_mib)},
    {"memory_per_cpu_mib", offsetof(struct shape, memory_per_cpu_mib)},
    {"minutes", offsetof(struct shape, minutes)},
    {"min_bandwidth_kbit", offsetof(struct shape, min_bandwidth_kbit)},
    {"max_latency_us", offsetof(struct shape, max_latency_us)},
};

static int *field_in(const struct shape *shape, const struct field *field)
{
    return (int *)((const char *)shape + field->offset);
}

struct shape shape_unset(void)
{
    return shape_from_json(NULL);
}

bool shape_parse_gpus(struct shape *shape, const char *text, int *count)
{
    const char *colon = strrchr(text, ':');
    if (colon && (strcspn(text, ",:") != (size_t)(colon - text) ||
                  !TEXT_PUT(shape->gpu_type, "%.*s", (int)(colon - text), text)))
        return false;
    return parse_count(colon ? colon + 1 : text, 0, COUNT_MAX, count);
}

static bool set_nodes(struct shape *shape, const char *value)
{
    return parse_count(value, 1, COUNT_MAX, &shape->nodes);
}

static bool set_gpus(struct shape *shape, const char *value)
{
    return shape_parse_gpus(shape, value, &shape->gpus_per_node);
}

static bool set_cpus(struct shape *shape, const char *value)
{
    return parse_count(value, 1, COUNT_MAX, &shape->cpus_per_task);
}

static bool set_memory(struct shape *shape, const char *value)
{
    return parse_mebibytes(value, &shape->memory_mib);
}

static bool set_time(struct shape *shape, const char *value)
{
    return parse_time_limit(value, &shape->minutes);
}

static bool set_constraint(struct shape *shape, const char *value)
{
    return constraint_is_valid(value) && TEXT_PUT(shape->constraint, "%s", value);
}

/* "--vram=8" would mean 8 MiB and match every card, which nobody intends. */
static bool set_vram(struct shape *shape, const char *value)
{
    return parse_mebibytes(value, &shape->vram_mib) && shape->vram_mib >= SMALLEST_CARD_MIB;
}

static bool set_bandwidth(struct shape *shape, const char *value)
{
    int64_t bits;
    if (!parse_rate(value, &bits) || bits / 1000 >= INT_MAX)
        return false;
    shape->min_bandwidth_kbit = (int)((bits + 999) / 1000);
    return true;
}

static bool set_latency(struct shape *shape, const char *value)
{
    return parse_latency(value, &shape->max_latency_us);
}

static const struct variant_option {
    const char *name;
    const char *short_name;
    bool (*set)(struct shape *shape, const char *value);
    const char *form;
} options[] = {
    {"--nodes", "-N", set_nodes, "one whole number from 1, such as --nodes=2"},
    {"--gpus-per-node", NULL, set_gpus, "a count or TYPE:COUNT, such as --gpus-per-node=1"},
    {"--cpus-per-task", "-c", set_cpus, "a whole number from 1, such as --cpus-per-task=4"},
    {"--mem", NULL, set_memory, "a size, such as --mem=16G"},
    {"--time", "-t", set_time, "minutes or [DAYS-]HH:MM:SS, such as --time=2:00:00"},
    {"--constraint", "-C", set_constraint,
     "features joined by & or |, under 256 characters, such as --constraint=rtx5060"},
    {"--vram", NULL, set_vram, "a size with its unit, such as --vram=7G"},
    {"--min-bandwidth", NULL, set_bandwidth, RATE_FORM},
    {"--max-latency", NULL, set_latency, "a round trip with its unit, such as --max-latency=5ms"},
};

int shape_set_option(struct shape *shape, const char *name, const char *value, struct error *error)
{
    char known[256] = "";
    for (const struct variant_option *option = options; option < options + COUNT_OF(options);
         option++) {
        if (strcasecmp(name, option->name) == 0 ||
            (*name && text_equal(name, option->short_name))) {
            if (option->set(shape, value))
                return 0;
            return fail(error, "%s cannot be '%s'; give %s", option->name, value, option->form);
        }
        TEXT_APPEND(known, "%s%s", *known ? ", " : "", option->name);
    }
    return fail(error, "a variant has no option '%s'; use %s, and put others on an #SBATCH line",
                name, known);
}

static int clamp_count(int64_t count)
{
    return (int)MIN(count, INT_MAX);
}

static int divide_up(int64_t total, int parts)
{
    return clamp_count((total + parts - 1) / parts);
}

static void resolve_size(struct shape *variant, const struct shape *base, int base_nodes)
{
    if (variant->nodes != UNSET) {
        variant->max_nodes = variant->nodes;
        if (base->tasks != UNSET)
            variant->tasks =
                MAX(variant->nodes, divide_up((int64_t)base->tasks * variant->nodes, base_nodes));
    } else if (base->nodes == UNSET) {
        variant->nodes = 1;
        variant->max_nodes = MAX(base->tasks, 1);
    } else {
        variant->max_nodes = MAX(base->max_nodes, base->nodes);
    }
}

static void resolve_gpus(struct shape *variant, const struct shape *base, int base_nodes)
{
    if (variant->gpus_per_node == UNSET && base->gpus_per_job != UNSET)
        variant->gpus_per_node = divide_up(base->gpus_per_job, base_nodes);
    if (variant->gpus_per_node == UNSET && base->gpus_per_task != UNSET)
        variant->gpus_per_node = clamp_count((int64_t)base->gpus_per_task *
                                             divide_up(MAX(variant->tasks, 1), variant->nodes));
    if (variant->gpus_per_node == UNSET)
        variant->gpus_per_node = variant->vram_mib != UNSET;
}

static void resolve_shares_of_gpus(struct shape *variant, const struct shape *base)
{
    int64_t gpus = variant->gpus_per_node;
    if (gpus > 0 && base->cpus_per_gpu != UNSET && variant->cpus_per_task == UNSET)
        variant->cpus_per_task =
            MIN(COUNT_MAX, divide_up(gpus * base->cpus_per_gpu,
                                     divide_up(MAX(variant->tasks, 1), variant->nodes)));
    if (gpus > 0 && base->memory_per_gpu_mib != UNSET && variant->memory_mib == UNSET)
        variant->memory_mib = clamp_count(gpus * base->memory_per_gpu_mib);
}

void shape_resolve(struct shape *variant, const struct shape *base, int base_nodes)
{
    bool own_memory = variant->memory_mib != UNSET;
    if (variant->gpus_per_node == UNSET)
        TEXT_PUT(variant->gpu_type, "%s", base->gpu_type);
    if (!*variant->constraint)
        TEXT_PUT(variant->constraint, "%s", base->constraint);
    resolve_size(variant, base, base_nodes);
    for (const struct field *field = fields; field < fields + COUNT_OF(fields); field++)
        if (*field_in(variant, field) == UNSET)
            *field_in(variant, field) = *field_in(base, field);
    if (variant->tasks == UNSET && variant->tasks_per_node != UNSET)
        variant->tasks = clamp_count((int64_t)variant->tasks_per_node * variant->nodes);
    if (own_memory)
        variant->memory_per_cpu_mib = UNSET;
    resolve_gpus(variant, base, base_nodes);
    resolve_shares_of_gpus(variant, base);
}

int shape_cpus_per_node(const struct shape *shape, int nodes)
{
    int64_t tasks = shape->overcommit == 1 ? 1 : divide_up(MAX(shape->tasks, 1), nodes);
    return clamp_count(MAX(tasks * MAX(shape->cpus_per_task, 1), shape->min_cpus_per_node));
}

int shape_total_cpus(const struct shape *shape)
{
    int64_t tasks = shape->overcommit == 1 ? shape->nodes : MAX(shape->tasks, shape->nodes);
    return clamp_count(tasks * MAX(shape->cpus_per_task, 1));
}

int64_t shape_memory_per_node(const struct shape *shape, int nodes)
{
    if (shape->memory_per_cpu_mib != UNSET)
        return (int64_t)shape->memory_per_cpu_mib * shape_cpus_per_node(shape, nodes);
    return MAX(shape->memory_mib, 0);
}

bool shape_suits_card(const struct shape *shape, int vram_mib)
{
    return (int64_t)nearest_gibibytes(vram_mib) * 1024 >= shape->vram_mib;
}

bool shape_names_links(const struct shape *shape)
{
    return shape->min_bandwidth_kbit != UNSET || shape->max_latency_us != UNSET;
}

bool shape_needs_links(const struct shape *shape)
{
    return shape->max_nodes > 1 && shape_names_links(shape);
}

json_object *shape_to_json(const struct shape *shape)
{
    json_object *object = json_object_new_object();
    for (const struct field *field = fields; field < fields + COUNT_OF(fields); field++)
        if (*field_in(shape, field) != UNSET)
            json_set_integer(object, field->key, *field_in(shape, field));
    json_set_text(object, "gpu_type", *shape->gpu_type ? shape->gpu_type : NULL);
    json_set_text(object, "constraint", *shape->constraint ? shape->constraint : NULL);
    return object;
}

struct shape shape_from_json(const json_object *object)
{
    struct shape shape = {.gpus_per_job = UNSET,
                          .gpus_per_task = UNSET,
                          .cpus_per_gpu = UNSET,
                          .memory_per_gpu_mib = UNSET};
    for (const struct field *field = fields; field < fields + COUNT_OF(fields); field++)
        *field_in(&shape, field) =
            json_child(object, field->key) ? (int)json_integer(object, field->key) : UNSET;
    TEXT_PUT(shape.gpu_type, "%s", json_text(object, "gpu_type"));
    TEXT_PUT(shape.constraint, "%s", json_text(object, "constraint"));
    return shape;
}
