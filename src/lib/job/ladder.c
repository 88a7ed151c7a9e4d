#include "lib/job/ladder.h"

#include <string.h>
#include <sys/param.h>

#include "lib/base/text.h"

struct ladder *ladder_create(int capacity)
{
    return calloc(1, sizeof(struct ladder) + (size_t)capacity * sizeof(struct variant));
}

int ladder_find(const struct ladder *ladder, const char *name)
{
    for (int i = 0; i < ladder->count; i++)
        if (strcasecmp(ladder->variants[i].name, name) == 0)
            return i;
    return -1;
}

void ladder_resolve(struct ladder *ladder, const struct shape *submitted)
{
    struct shape base = *submitted;
    /* sbatch makes a count of tasks out of --ntasks-per-node, for the nodes that it knows of. */
    if (base.tasks_per_node != UNSET &&
        base.tasks == (int64_t)base.tasks_per_node * MAX(base.nodes, 1))
        base.tasks = UNSET;
    int base_nodes = base.nodes;
    for (int i = 0; i < ladder->count && base_nodes < 1; i++)
        base_nodes = ladder->variants[i].shape.nodes;
    for (int i = 0; i < ladder->count; i++)
        shape_resolve(&ladder->variants[i].shape, &base, MAX(base_nodes, 1));
}

static int fail_unknown(const struct ladder *ladder, const char *name, struct error *error)
{
    char known[VARIANTS_MAX * (VARIANT_NAME_MAX + 2)] = "";
    for (int i = 0; i < ladder->count; i++)
        TEXT_APPEND(known, "%s%s", i ? ", " : "", ladder->variants[i].name);
    return fail(error, "EROS_VARIANTS names '%s', but the script's variants are: %s", name, known);
}

int ladder_narrow(struct ladder *ladder, const char *names, struct error *error)
{
    static const char separators[] = ", ;";
    unsigned wanted = 0;
    while (names && *(names += strspn(names, separators))) {
        char name[2 * VARIANT_NAME_MAX];
        size_t length = strcspn(names, separators);
        TEXT_PUT(name, "%.*s", (int)length, names);
        int index = ladder_find(ladder, name);
        if (index < 0)
            return fail_unknown(ladder, name, error);
        wanted |= 1U << index;
        names += length;
    }
    int kept = 0;
    for (int i = 0; i < ladder->count; i++)
        if (!wanted || wanted & 1U << i)
            ladder->variants[kept++] = ladder->variants[i];
    ladder->count = kept;
    return 0;
}

int ladder_note_submission(struct ladder *ladder, const char *excluded, bool has_deadline,
                           struct error *error)
{
    bool needs_links = ladder_needs_links(ladder);
    /* Such a job is kept back by a late start time, for which Slurm would cancel it. */
    if (has_deadline && (ladder->wait || needs_links))
        return fail(error, "--deadline cannot be used with %s; remove one of them",
                    ladder->wait ? "#EROS wait" : "--min-bandwidth or --max-latency");
    if (needs_links && excluded && !TEXT_PUT(ladder->excluded, "%s", excluded))
        return fail(error,
                    "with --min-bandwidth or --max-latency, --exclude may have %zu characters; "
                    "use ranges, as in node[1-9]",
                    sizeof ladder->excluded - 1);
    return 0;
}

bool ladder_needs_links(const struct ladder *ladder)
{
    for (int i = 0; i < ladder->count; i++)
        if (shape_names_links(&ladder->variants[i].shape))
            return true;
    return false;
}

json_object *ladder_to_json(const struct ladder *ladder)
{
    json_object *object = json_object_new_object();
    json_set_flag(object, "promote", ladder->promote);
    json_set_integer(object, "begin", ladder->begin);
    json_set_text(object, "other_gres", ladder->other_gres);
    if (ladder->wait)
        json_set_integer(object, "wait", ladder->wait);
    json_set_text(object, "excluded", *ladder->excluded ? ladder->excluded : NULL);
    json_object *variants = json_add_array(object, "variants");
    for (int i = 0; i < ladder->count; i++) {
        json_object *variant = json_append(variants, shape_to_json(&ladder->variants[i].shape));
        json_set_text(variant, "name", ladder->variants[i].name);
    }
    return object;
}

struct ladder *ladder_from_json(const json_object *object, struct error *error)
{
    json_object *variants = json_child(object, "variants");
    size_t count = json_count(variants);
    struct ladder *ladder = count > 0 && count <= VARIANTS_MAX ? ladder_create((int)count) : NULL;
    if (!ladder) {
        error_set(error, 0, "cannot load a job record with %zu variants", count);
        return NULL;
    }
    ladder->promote = json_flag(object, "promote");
    ladder->begin = json_integer(object, "begin");
    TEXT_PUT(ladder->other_gres, "%s", json_text(object, "other_gres"));
    ladder->wait = (int)json_integer(object, "wait");
    TEXT_PUT(ladder->excluded, "%s", json_text(object, "excluded"));
    JSON_FOREACH (entry, variants) {
        struct variant *variant = &ladder->variants[ladder->count++];
        TEXT_PUT(variant->name, "%s", json_text(entry, "name"));
        variant->shape = shape_from_json(entry);
    }
    return ladder;
}
