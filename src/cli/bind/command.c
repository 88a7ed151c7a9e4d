#include <errno.h>
#include <limits.h>
#include <string.h>

#include "cli/bind/placement.h"
#include "cli/bind/task.h"
#include "cli/commands.h"
#include "lib/base/json.h"
#include "lib/base/log.h"
#include "lib/base/options.h"

static const struct usage usage = {
    .operands = "[--] [COMMAND]...",
    .most = INT_MAX,
    .runs_operands = true,
    .about = "Runs COMMAND on the CPUs and memory nearest to its GPU, within what Slurm gave it,\n"
             "with a thread count to match. Without a command, reports what it would do.\n",
};

static void set_list(json_object *report, const char *key, hwloc_const_bitmap_t set)
{
    json_object *list = json_add_array(report, key);
    for (int id = hwloc_bitmap_first(set); id >= 0; id = hwloc_bitmap_next(set, id))
        json_append(list, json_object_new_int(id));
}

static void print_json(FILE *stream, const struct task *task, const struct placement *placement)
{
    AUTO_JSON json_object *report = json_object_new_object();
    json_set_integer(report, "version", 1);
    json_object *gpus = json_add_array(report, "gpus");
    for (int i = 0; i < task->gpu_count; i++)
        json_append(gpus, json_object_new_string(task->gpus[i]));
    set_list(report, "allowed_cpus", task->cpus);
    set_list(report, "cpus", placement->cpus);
    set_list(report, "memory_nodes", placement->memory);
    json_set_integer(report, "threads", placement->threads);
    json_set_flag(report, "near_gpu", placement->near_gpu);
    json_set_text(report, "reason", placement->reason);
    fprintf(stream, "%s\n", json_pretty(report));
}

static void print_set(const char *title, hwloc_const_bitmap_t set)
{
    AUTO_FREE char *list = NULL;
    if (hwloc_bitmap_list_asprintf(&list, set) >= 0)
        printf("%-14s%s\n", title, list);
}

static void print_text(const struct task *task, const struct placement *placement)
{
    for (int i = 0; i < task->gpu_count; i++)
        printf("%-14s%s\n", "GPU", task->gpus[i]);
    print_set("Allowed CPUs", task->cpus);
    print_set("CPUs", placement->cpus);
    print_set("Memory nodes", placement->memory);
    printf("%-14s%d\n%-14s%s\n", "Threads", placement->threads, "Reason", placement->reason);
}

static int place(bool as_json, bool apply, struct error *error)
{
    AUTO(task_release) struct task task = {0};
    AUTO(placement_release) struct placement placement = {0};
    /* Binding only adds speed, so a GPU that cannot be found is left for the program to report. */
    if (task_find_gpus(&task, error) < 0)
        log_line("not binding near the GPU: %s", error->text);
    if (task_read_limits(&task, error) < 0 || placement_choose(&task, &placement, error) < 0)
        return -1;
    if (as_json)
        print_json(apply ? stderr : stdout, &task, &placement);
    else if (!apply)
        print_text(&task, &placement);
    return apply ? placement_apply(&task, &placement, error) : 0;
}

int command_bind(int argc, char **argv)
{
    bool as_json = false;
    const struct option_spec specs[] = {
        OPTION_FLAG("json", &as_json, "print the report as JSON"),
        OPTIONS_END,
    };
    struct error error;
    int first = options_parse(argc, argv, specs, &usage, &error);
    if (first < 0)
        return complain(&error);
    char **command = argv + first;
    if (place(as_json, *command != NULL, &error) < 0)
        return complain(&error);
    if (!*command)
        return 0;
    execvp(*command, command);
    int cause = errno;
    log_line("cannot run %s: %s", *command, strerror(cause));
    return cause == ENOENT ? 127 : 126;
}
