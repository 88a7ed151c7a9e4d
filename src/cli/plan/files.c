#include "cli/plan/files.h"

#include <errno.h>
#include <inttypes.h>

#include "cli/table.h"
#include "lib/base/path.h"
#include "lib/base/text.h"
#include "lib/base/units.h"
#include "lib/job/job_paths.h"
#include "lib/stage/travel.h"

static void add_amounts(json_object *amounts, const struct manifest *listed, const char *path)
{
    int64_t files = 0;
    int64_t bytes = 0;
    for (size_t i = 0; i < listed->count; i++) {
        const struct entry *entry = &listed->entries[i];
        if (entry_is_file(entry) && path_is_within(entry->path, path)) {
            files++;
            bytes += entry->size;
        }
    }
    json_set_integer(amounts, "files", files);
    json_set_integer(amounts, "bytes", bytes);
}

static bool is_missing(const json_object *record, const char *path)
{
    char full[PATH_MAX];
    struct stat status;
    return job_path_full(full, record, path) && lstat(full, &status) < 0 &&
           (errno == ENOENT || errno == ENOTDIR);
}

/* Lists the inputs as erosd will, but for the missing ones, at the first of which it would stop. */
static int list_present(struct manifest *listed, json_object *record, struct error *error)
{
    AUTO_JSON json_object *copy = json_copy(record);
    if (!copy)
        return fail_memory(error);
    json_object *present = json_add_array(copy, "inputs");
    JSON_FOREACH (input, json_child(record, "inputs"))
        if (!is_missing(record, json_object_get_string(input)))
            json_append(present, json_object_get(input));
    return inputs_list(listed, copy, NULL, error);
}

static void add_inputs(json_object *files, json_object *record)
{
    struct error error;
    AUTO_MANIFEST struct manifest listed = {0};
    bool is_listed = list_present(&listed, record, &error) == 0;
    json_object *inputs = json_add_array(files, "inputs");
    JSON_FOREACH (input, json_child(record, "inputs")) {
        const char *path = json_object_get_string(input);
        char shown[PATH_MAX];
        json_object *entry = json_append(inputs, json_object_new_object());
        json_set_text(entry, "path", job_path_shown(shown, record, path));
        json_set_flag(entry, "missing", is_missing(record, path));
        if (is_listed && !json_flag(entry, "missing"))
            add_amounts(entry, &listed, path);
    }
    if (!is_listed) {
        json_set_text(files, "error", error.text);
        return;
    }
    add_amounts(json_add_object(files, "total"), &listed, ".");
    char advice[2 * PATH_MAX];
    if (inputs_lack_python(advice, sizeof advice, &listed, record, NULL))
        json_set_text(files, "warning", advice);
}

static void add_paths(json_object *files, const json_object *record, const char *key)
{
    char shown[PATH_MAX];
    json_object *list = json_add_array(files, key);
    JSON_FOREACH (path, json_child(record, key))
        json_append(list, json_object_new_string(
                              job_path_shown(shown, record, json_object_get_string(path))));
}

void plan_files(json_object *report, json_object *record)
{
    json_object *files = json_add_object(report, "files");
    if (json_child(record, "project"))
        json_set_text(files, "project", json_text(record, "project"));
    add_inputs(files, record);
    json_set_flag(files, "implicit_outputs", json_flag(record, "implicit_outputs"));
    add_paths(files, record, "outputs");
    add_paths(files, record, "checkpoints");
    add_paths(files, record, "live");
}

static void add_row(struct libscols_table *table, const json_object *entry, const char *name)
{
    char files[24] = "-";
    char size[QUANTITY_SIZE] = "-";
    if (json_child(entry, "files")) {
        TEXT_PUT(files, "%" PRId64, json_integer(entry, "files"));
        size_text(size, (double)json_integer(entry, "bytes"));
    }
    table_add(table, (const char *[]){files, size, name, NULL});
}

/* Prints nothing for an empty text. */
static void print_remark(const char *before, const char *text, const char *after)
{
    AUTO_FREE char *line = text_format("%s%s%s", before, text, after);
    if (line && *text)
        print_wrapped(0, line);
}

static void print_inputs(const json_object *files)
{
    json_object *inputs = json_child(files, "inputs");
    if (json_count(inputs) == 0) {
        puts("No file would travel: the job has no input.");
        return;
    }
    struct libscols_table *table = table_create((const char *[]){"FILES", "SIZE", "INPUT", NULL});
    JSON_FOREACH (entry, inputs)
        add_row(table, entry, json_text(entry, "path"));
    if (json_count(inputs) > 1)
        add_row(table, json_child(files, "total"), "(in all)");
    table_print(table);
    JSON_FOREACH (entry, inputs)
        if (json_flag(entry, "missing"))
            print_remark("The input ", json_text(entry, "path"),
                         " is missing. The job fails unless it exists by its start.");
    print_remark("The job would fail on its inputs: ", json_text(files, "error"), "");
    print_remark("Warning: ", json_text(files, "warning"), ".");
}

static void print_paths(const char *lead, const json_object *paths)
{
    char line[2 * PATH_MAX];
    TEXT_PUT(line, "%s", lead);
    JSON_FOREACH (path, paths)
        TEXT_APPEND(line, " %s", json_object_get_string(path));
    if (json_count(paths) > 0)
        print_wrapped(0, line);
}

static bool names_files(const json_object *files)
{
    return json_child(files, "project") || json_count(json_child(files, "inputs")) > 0 ||
           !json_flag(files, "implicit_outputs") ||
           json_count(json_child(files, "checkpoints")) > 0 ||
           json_count(json_child(files, "live")) > 0;
}

void plan_files_print(const json_object *report)
{
    const json_object *files = json_child(report, "files");
    if (!names_files(files))
        return;
    putchar('\n');
    print_remark("Project: ", json_text(files, "project"), "");
    print_inputs(files);
    print_paths(json_flag(files, "implicit_outputs") ? "Outputs: all that it makes or changes in"
                                                     : "Outputs:",
                json_child(files, "outputs"));
    print_paths("Checkpoint:", json_child(files, "checkpoints"));
    print_paths("Live:", json_child(files, "live"));
}
