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
    {"spreads_to", offsetof(struct shape, spreads_to)},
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

int shape_tasks_per_node(const struct shape *shape, int nodes)
{
    return divide_up(MAX(shape->tasks, 1), nodes);
}

bool shape_was_asked_as(const struct shape *shape, const char *name)
{
    return text_list_has(shape->asked_as, name);
}

static void note_asked_as(struct shape *variant, const char *name, bool holds)
{
    if (holds && variant->gpus_per_node > 0)
        TEXT_APPEND(variant->asked_as, "%s%s", *variant->asked_as ? "," : "", name);
}

static void resolve_gpus(struct shape *variant, const struct shape *base, int base_nodes)
{
    if (variant->gpus_per_node == UNSET && base->gpus_per_task != UNSET)
        variant->gpus_per_node = clamp_count((int64_t)base->gpus_per_task *
                                             shape_tasks_per_node(variant, variant->nodes));
    if (variant->gpus_per_node == UNSET && base->gpus_per_job != UNSET)
        variant->gpus_per_node = divide_up(base->gpus_per_job, base_nodes);
    if (variant->gpus_per_node == UNSET)
        variant->gpus_per_node = variant->vram_mib != UNSET;
    note_asked_as(variant, ASKED_GPUS, base->gpus_per_job != UNSET && !base->implies_gpus);
    note_asked_as(variant, ASKED_GPUS_PER_TASK, base->gpus_per_task != UNSET);
}

/* Gives the shape what `shares` has of tasks, CPUs and memory for each GPU. */
static void apply_shares(struct shape *shape, const struct shape *shares)
{
    int64_t gpus = shape->gpus_per_node;
    if (shares->tasks_per_gpu != UNSET) {
        shape->tasks =
            clamp_count((int64_t)clamp_count(gpus * shape->nodes) * shares->tasks_per_gpu);
        shape->max_nodes = shape->nodes;
    }
    if (shares->cpus_per_gpu != UNSET)
        shape->cpus_per_task = MIN(COUNT_MAX, divide_up(gpus * shares->cpus_per_gpu,
                                                        shape_tasks_per_node(shape, shape->nodes)));
    if (shares->memory_per_gpu_mib != UNSET)
        shape->memory_mib = clamp_count(gpus * shares->memory_per_gpu_mib);
}

static void resolve_shares_of_gpus(struct shape *variant, const struct shape *base)
{
    if (variant->gpus_per_node <= 0)
        return;
    struct shape shares = *base;
    if (variant->cpus_per_task != UNSET)
        shares.cpus_per_gpu = UNSET;
    if (variant->memory_mib != UNSET)
        shares.memory_per_gpu_mib = UNSET;
    note_asked_as(variant, ASKED_NTASKS_PER_GPU, shares.tasks_per_gpu != UNSET);
    note_asked_as(variant, ASKED_CPUS_PER_GPU, shares.cpus_per_gpu != UNSET);
    note_asked_as(variant, ASKED_MEM_PER_GPU, shares.memory_per_gpu_mib != UNSET);
    apply_shares(variant, &shares);
}

void shape_resolve(struct shape *variant, const struct shape *base, int base_nodes)
{
    bool own_nodes = variant->nodes != UNSET;
    bool own_memory = variant->memory_mib != UNSET;
    bool own_gpus = variant->gpus_per_node != UNSET;
    bool counts_for_job = base->gpus_per_job != UNSET || base->gpus_per_task != UNSET;
    if (!own_gpus)
        TEXT_PUT(variant->gpu_type, "%s", base->gpu_type);
    if (!*variant->constraint)
        TEXT_PUT(variant->constraint, "%s", base->constraint);
    resolve_size(variant, base, base_nodes);
    for (const struct field *field = fields; field < fields + COUNT_OF(fields); field++)
        if (*field_in(variant, field) == UNSET)
            *field_in(variant, field) = *field_in(base, field);
    if (!own_nodes && variant->gpus_per_node == UNSET && counts_for_job)
        variant->spreads_to =
            base->nodes == UNSET && base->tasks == UNSET ? COUNT_MAX : variant->max_nodes;
    if (variant->tasks == UNSET && variant->tasks_per_node != UNSET)
        variant->tasks = clamp_count((int64_t)variant->tasks_per_node * variant->nodes);
    if (variant->tasks == UNSET && base->gpus_per_task != UNSET &&
        variant->nodes == variant->max_nodes)
        variant->tasks = variant->nodes;
    if (own_memory)
        variant->memory_per_cpu_mib = UNSET;
    resolve_gpus(variant, base, base_nodes);
    note_asked_as(variant, ASKED_IN_HEADER,
                  !own_gpus && (counts_for_job || base->gpus_per_node != UNSET));
    resolve_shares_of_gpus(variant, base);
}

struct shape shape_shares(const struct shape *shape)
{
    struct shape shares = shape_unset();
    int gpus = shape->gpus_per_node;
    if (gpus <= 0)
        return shares;
    int tasks = shape_tasks_per_node(shape, shape->nodes);
    if (shape_was_asked_as(shape, ASKED_GPUS_PER_TASK) && gpus >= tasks)
        shares.gpus_per_task = gpus / tasks;
    if (shape_was_asked_as(shape, ASKED_GPUS))
        shares.gpus_per_job = clamp_count(shares.gpus_per_task != UNSET && shape->tasks != UNSET
                                              ? (int64_t)shares.gpus_per_task * shape->tasks
                                              : (int64_t)gpus * shape->nodes);
    if (shape_was_asked_as(shape, ASKED_NTASKS_PER_GPU) && tasks % gpus == 0)
        shares.tasks_per_gpu = tasks / gpus;
    if (shape_was_asked_as(shape, ASKED_CPUS_PER_GPU) && shape->cpus_per_task != UNSET)
        shares.cpus_per_gpu = clamp_count(MAX((int64_t)tasks * shape->cpus_per_task / gpus, 1));
    if (shape_was_asked_as(shape, ASKED_MEM_PER_GPU) && shape->memory_mib >= gpus)
        shares.memory_per_gpu_mib = shape->memory_mib / gpus;
    return shares;
}

void shape_spread(struct shape *shape, int most_gpus)
{
    struct shape shares = shape_shares(shape);
    int64_t total = (int64_t)shape->gpus_per_node * shape->nodes;
    int most_nodes = shape->spreads_to;
    shape->spreads_to = UNSET;
    if (most_nodes == UNSET || most_gpus < MAX(shares.gpus_per_task, 1) ||
        shape->gpus_per_node <= most_gpus)
        return;
    int unit = MAX(shares.gpus_per_task, 1); /* a task's GPUs share its node */
    int units = divide_up(total, unit);
    int nodes = divide_up(units, most_gpus / unit);
    if (nodes > most_nodes)
        return;
    shape->nodes = shape->max_nodes = nodes;
    shape->gpus_per_node = divide_up(units, nodes) * unit;
    if (shape->tasks_per_node != UNSET)
        shape->tasks = clamp_count((int64_t)shape->tasks_per_node * nodes);
    apply_shares(shape, &shares);
}

int shape_cpus_per_node(const struct shape *shape, int nodes)
{
    int64_t tasks = shape->overcommit == 1 ? 1 : shape_tasks_per_node(shape, nodes);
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
    json_set_text(object, "asked_as", *shape->asked_as ? shape->asked_as : NULL);
    json_set_text(object, "gpu_type", *shape->gpu_type ? shape->gpu_type : NULL);
    json_set_text(object, "constraint", *shape->constraint ? shape->constraint : NULL);
    return object;
}

struct shape shape_from_json(const json_object *object)
{
    struct shape shape = {.gpus_per_job = UNSET,
                          .gpus_per_task = UNSET,
                          .cpus_per_gpu = UNSET,
                          .memory_per_gpu_mib = UNSET,
                          .tasks_per_gpu = UNSET};
    for (const struct field *field = fields; field < fields + COUNT_OF(fields); field++)
        *field_in(&shape, field) =
            json_child(object, field->key) ? (int)json_integer(object, field->key) : UNSET;
    TEXT_PUT(shape.asked_as, "%s", json_text(object, "asked_as"));
    TEXT_PUT(shape.gpu_type, "%s", json_text(object, "gpu_type"));
    TEXT_PUT(shape.constraint, "%s", json_text(object, "constraint"));
    return shape;
}
