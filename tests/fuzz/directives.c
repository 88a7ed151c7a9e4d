/* A script goes the way that it would in slurmctld: parsed, planned, wrapped and read back. */
#include <assert.h>
#include <string.h>

#include "lib/base/path.h"
#include "lib/base/text.h"
#include "lib/job/directives.h"
#include "lib/job/envelope.h"
#include "lib/job/job_paths.h"
#include "lib/job/resolve_paths.h"
#include "lib/planner/planner.h"
#include "tests/fuzz/fuzz.h"

#define PROJECT "/home/u/p[1]"

static void plan_on_two_nodes(const struct variants *variants)
{
    struct snapshot_node node = {.name = "a",
                                 .known = true,
                                 .usable = true,
                                 .state = "on",
                                 .cpus = 8,
                                 .memory_mib = 16384,
                                 .gpus = 1,
                                 .vram_mib = 8151,
                                 .gpu_types = "x",
                                 .features = "x,y",
                                 .partitions = "main"};
    struct snapshot_node nodes[] = {node, node};
    nodes[1].name = "b";
    struct snapshot snapshot = {
        .nodes = nodes,
        .node_count = 2,
        .partitions = &(struct snapshot_partition){"main", true, 2, 600, 60, 0, false},
        .partition_count = 1,
        .links = &(struct snapshot_link){{0, 1}, 94000, 1200},
        .link_count = 1};
    struct plan plan;
    plan_job(&plan, variants, &(struct placement){.patience = variants->wait}, &snapshot);
    char constraint[PLAN_CONSTRAINT_MAX];
    if (plan.chosen != NO_VARIANT)
        plan_constraint(constraint, &variants->items[plan.chosen].shape, &snapshot);
    assert(plan.chosen == NO_VARIANT || variants->items[plan.chosen].shape.nodes <= 2);
}

static void assert_paths_stay_below_root(const struct directives *directives, const char *project)
{
    struct error error;
    struct job_folders folders = {
        .submit_dir = PROJECT "/runs", .project = project, .home = "/home/u"};
    AUTO_JSON json_object *record = json_object_new_object();
    if (resolve_paths(record, directives, &folders, &error) < 0) {
        assert(strstr(error.text, "line "));
        return;
    }
    assert(path_below(folders.submit_dir, job_root(record)));
    static const char *const keys[] = {"inputs", "outputs", "checkpoints", "live"};
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        JSON_FOREACH (item, json_child(record, keys[i])) {
            char path[PATH_MAX];
            assert(path_normalise(path, json_object_get_string(item)));
            assert(text_equal(path, json_object_get_string(item)));
            assert(job_path_full(path, record, json_object_get_string(item)));
            assert(!path_is_of_system(path));
        }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct error error;
    AUTO_FREE char *script = fuzz_text(data, size);
    /* What follows a form feed is the project's .eros. */
    char *project_text = script;
    strsep(&project_text, "\f");
    const char *project = project_text ? PROJECT : NULL;
    AUTO(directives_release) struct directives directives;
    if (directives_parse_over(&directives, script, project, project_text, &error) < 0) {
        assert(text_after(error.text, "line ") || text_after(error.text, PROJECT "/.eros: "));
        return 0;
    }
    if (!directives.variants)
        return 0;
    assert_paths_stay_below_root(&directives, project);
    struct shape base = shape_unset();
    variants_resolve(directives.variants, &base);
    plan_on_two_nodes(directives.variants);

    AUTO_JSON json_object *record = variants_to_json(directives.variants);
    AUTO_FREE char *stored = envelope_wrap("/launch", record, script);
    assert(text_equal(envelope_script(stored), script));
    AUTO_JSON json_object *read = envelope_record(stored, &error);
    AUTO_FREE struct variants *variants = variants_from_json(read, &error);
    assert(variants && variants->count == directives.variants->count);
    AUTO_JSON json_object *again = variants_to_json(variants);
    json_set_integer(again, "version", json_integer(record, "version"));
    assert(json_object_equal(again, record));
    return 0;
}
