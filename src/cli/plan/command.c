#include "cli/ask.h"
#include "cli/commands.h"
#include "cli/job_script.h"
#include "cli/plan/files.h"
#include "cli/table.h"
#include "lib/base/options.h"
#include "lib/base/text.h"
#include "lib/base/units.h"
#include "lib/config/config.h"

#define REPORT_VERSION 1

static const struct usage usage = {
    .operands = "[SCRIPT]",
    .most = 1,
    .about = "Checks a script's #EROS lines and the project's .eros. Shows which variant would\n"
             "run now and with each number of nodes on, and which files would travel.\n"
             "EROS_VARIANTS applies, as it does for sbatch.\n",
};

static void add_choice(json_object *entry, const struct variants *variants, int chosen)
{
    if (chosen == NO_VARIANT)
        return;
    json_set_text(entry, "variant", variants->items[chosen].name);
    json_set(entry, "shape", shape_to_json(&variants->items[chosen].shape));
}

static void plan_now(json_object *report, const struct job_script *job_script)
{
    const struct variants *variants = job_script->directives.variants;
    struct placement placement = job_script_placement(job_script);
    placement.is_due = !variants->wait;
    struct plan plan;
    plan_job(&plan, variants, &placement, &job_script->snapshot);
    json_object *now = json_add_object(report, "now");
    add_choice(now, variants, plan.chosen);
    json_set_flag(now, "rejected", plan.hopeless);
    if (variants->wait)
        json_set_integer(report, "wait", variants->wait);
    if (variants->continues)
        json_set_integer(report, "continue", variants->continues);
    json_object *passed_over = json_add_array(now, "passed_over");
    for (int i = 0; i < variants->count && i != plan.chosen; i++) {
        json_object *entry = json_append(passed_over, json_object_new_object());
        json_set_text(entry, "variant", variants->items[i].name);
        json_set_text(entry, "reason", plan.reasons[i]);
    }
}

/* Where nodes differ, this is the best case: the nodes that are on are those that suit the job. */
static void plan_by_count(json_object *report, const struct job_script *job_script)
{
    const struct snapshot *snapshot = &job_script->snapshot;
    char all[NODE_LIST_SIZE] = "";
    for (int i = 0; i < snapshot->node_count; i++)
        TEXT_APPEND(all, "%s,", snapshot->nodes[i].name);
    struct placement placement = job_script_placement(job_script);
    placement.only_nodes = all;
    placement.ignores_crowding = true;
    json_object *rows = json_add_array(report, "by_nodes_on");
    const struct variants *variants = job_script->directives.variants;
    struct plan plan;
    for (int on = snapshot->node_count; on >= 0; on--) {
        unsigned before = placement.refused;
        for (int i = 0; i < variants->count; i++)
            placement.refused |= (unsigned)(variants->items[i].shape.nodes > on) << i;
        if (on == snapshot->node_count || placement.refused != before)
            plan_job(&plan, variants, &placement, snapshot);
        json_object *row = json_append(rows, json_object_new_object());
        json_set_integer(row, "nodes_on", on);
        add_choice(row, variants, plan.chosen);
    }
}

static void describe_shape(char *text, size_t size, const json_object *object)
{
    struct shape shape = shape_from_json(object);
    text_put(text, size, "--nodes=%d", shape.nodes);
    if (shape.gpus_per_node > 0)
        text_append(text, size, " --gpus-per-node=%s%s%d", shape.gpu_type,
                    *shape.gpu_type ? ":" : "", shape.gpus_per_node);
    if (shape.vram_mib != UNSET)
        text_append(text, size, " --vram=%.4gG", shape.vram_mib / 1024.0);
    if (shape.cpus_per_task != UNSET)
        text_append(text, size, " -c%d", shape.cpus_per_task);
    if (shape.memory_mib != UNSET)
        text_append(text, size, " --mem=%dM", shape.memory_mib);
    if (shape.minutes != UNSET && shape.minutes != MINUTES_UNLIMITED)
        text_append(text, size, " --time=%d:%02d:00", shape.minutes / 60, shape.minutes % 60);
    if (*shape.constraint)
        text_append(text, size, " -C '%s'", shape.constraint);
    if (shape.min_bandwidth_kbit != UNSET)
        text_append(text, size, " --min-bandwidth=%gMbit", shape.min_bandwidth_kbit / 1e3);
    if (shape.max_latency_us != UNSET)
        text_append(text, size, " --max-latency=%gms", shape.max_latency_us / 1e3);
}

static void print_rows(const json_object *rows)
{
    struct libscols_table *table =
        table_create((const char *[]){"NODES ON", "BEST VARIANT", "ASKS FOR", NULL});
    for (size_t first = 0, last; first < json_count(rows); first = last + 1) {
        const json_object *row = json_at(rows, first);
        const char *variant = json_text(row, "variant");
        for (last = first; json_at(rows, last + 1) &&
                           text_equal(json_text(json_at(rows, last + 1), "variant"), variant);)
            last++;
        char count[48];
        char asks[1024] = "";
        TEXT_PUT(count, last > first ? "%d-%d" : "%d",
                 (int)json_integer(json_at(rows, last), "nodes_on"),
                 (int)json_integer(row, "nodes_on"));
        if (*variant)
            describe_shape(asks, sizeof asks, json_child(row, "shape"));
        table_add(table, (const char *[]){count, *variant ? variant : "(waits)", asks, NULL});
    }
    table_print(table);
}

static void print_plan(const json_object *report)
{
    const json_object *now = json_child(report, "now");
    if (json_flag(now, "rejected")) {
        puts("sbatch would reject it: no variant could ever run on this cluster.");
    } else {
        print_rows(json_child(report, "by_nodes_on"));
        const char *variant = json_text(now, "variant");
        printf("\nNow: %s\n", *variant ? variant : "it would wait");
    }
    json_object *passed_over = json_child(now, "passed_over");
    JSON_FOREACH (entry, passed_over) {
        char line[VARIANT_NAME_MAX + PLAN_REASON_SIZE + 2];
        TEXT_PUT(line, "%s: %s", json_text(entry, "variant"), json_text(entry, "reason"));
        print_wrapped(2, line);
    }
    char wait[QUANTITY_SIZE];
    if (json_child(report, "wait") && json_child(now, "variant") && json_count(passed_over) > 0)
        printf("It may hold out for up to %s first; `eros forecast SCRIPT` has the chances.\n",
               duration_text(wait, json_integer(report, "wait")));
    int continues = (int)json_integer(report, "continue");
    if (continues && !json_flag(now, "rejected"))
        printf("At its time limit it checkpoints and is requeued, at most %d time%s.\n", continues,
               continues == 1 ? "" : "s");
    if (!json_flag(now, "rejected"))
        plan_files_print(report);
}

int command_plan(int argc, char **argv)
{
    screen_unlimit_pipes();
    bool as_json = false;
    const struct option_spec specs[] = {
        OPTION_FLAG("json", &as_json, "print the report as JSON"),
        OPTIONS_END,
    };
    struct error error;
    int first = options_parse(argc, argv, specs, &usage, &error);
    if (first < 0)
        return complain(&error);
    AUTO(job_script_release) struct job_script job_script = {0};
    if (job_script_read_job(&job_script, argv[first], &error) < 0)
        return complain(&error);
    AUTO_JSON json_object *report = json_object_new_object();
    json_set_integer(report, "version", REPORT_VERSION);
    plan_now(report, &job_script);
    plan_by_count(report, &job_script);
    plan_files(report, job_script.record);
    if (as_json)
        puts(json_pretty(report));
    else
        print_plan(report);
    return json_flag(json_child(report, "now"), "rejected") ? EXIT_FAILURE : EXIT_SUCCESS;
}
