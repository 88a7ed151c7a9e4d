#include <fnmatch.h>
#include <string.h>

#include "cli/admin/conf_edit.h"
#include "cli/admin/merge.h"
#include "lib/base/cleanup.h"
#include "lib/base/text.h"

#define NEVER_SUSPEND "1000000000"

struct record {
    const char *key;
    const char *now;
    const char *before; /* NULL if we added the key */
};

/* Removes items from a list, and the setting with the last of them. */
static int take_items(struct conf_files *conf, const struct conf_setting *setting,
                      const char *items, struct error *error)
{
    const char *separator = list_separator(setting->key);
    AUTO_FREE char *rest = list_without(setting->value, items, separator);
    AUTO_FREE char *taken = rest ? list_without(setting->value, rest, separator) : NULL;
    if (!taken)
        return fail_memory(error);
    if (!*taken)
        return 0;
    return *rest ? conf_set(conf, setting, rest, error) : conf_remove(conf, setting, error);
}

static int undo_record(struct conf_files *conf, const struct record *record, FILE *notes,
                       struct error *error)
{
    for (size_t i = conf->count; i-- > 0;) {
        const struct conf_setting *setting = &conf->settings[i];
        if (conf_key_is(setting, record->key) && text_equal(setting->value, record->now) &&
            !conf_is_fragment(setting->file->path))
            return record->before ? conf_set(conf, setting, record->before, error)
                                  : conf_remove(conf, setting, error);
    }
    const struct conf_setting *edited = conf_find(conf, record->key);
    if (!edited || conf_is_fragment(edited->file->path) ||
        text_equal(edited->value, record->before))
        return 0;
    const char *separator = list_separator(record->key);
    if (!separator) {
        fprintf(notes, "%s=%s stays, since it was set after 'eros enable'.\n", record->key,
                edited->value);
        return 0;
    }
    /* Of a PluginDir that we added, Slurm's own folder must stay beside the admin's. */
    if (conf_key_is(edited, "PluginDir") && strrchr(record->now, ':'))
        return take_items(conf, edited, strrchr(record->now, ':'), error);
    AUTO_FREE char *ours =
        list_without(record->now, record->before ? record->before : "", separator);
    return ours ? take_items(conf, edited, ours, error) : fail_memory(error);
}

static bool parse_record(struct record *record, char *line)
{
    char *rest = (char *)text_after(line, UNDO_PREFIX UNDO_VERSION " ");
    record->key = strsep(&rest, " ");
    strsep(&rest, "\"");
    record->now = strsep(&rest, "\"");
    bool closed = rest;
    strsep(&rest, "\"");
    record->before = strsep(&rest, "\"");
    return closed && (!record->before || rest);
}

/* Cuts out the last line with this start. `line` stays NULL if there is none. */
static int take_line(struct conf_files *conf, const char *prefix, char **line, size_t *start,
                     struct error *error)
{
    for (int i = 0; i < conf->file_count; i++) {
        const char *text = conf->files[i].text;
        const char *found = NULL;
        for (const char *at = text; (at = strstr(at, prefix)); at++)
            found = at == text || at[-1] == '\n' ? at : found;
        if (!found)
            continue;
        if (!(*line = text_format("%.*s", (int)strcspn(found, "\r\n"), found)))
            return fail_memory(error);
        const char *end = strchrnul(found, '\n');
        *start = (size_t)(found - text);
        bool after_gap = text_equal(prefix, MERGE_HEADING);
        if (after_gap && *start >= 2 && text_after(found - 2, "\n\n"))
            *start -= 1;
        else if (after_gap && *start >= 3 && text_after(found - 3, "\n\r\n"))
            *start -= 2;
        return conf_splice(conf, &conf->files[i], *start, (size_t)(end - text) + (*end == '\n'), "",
                           error);
    }
    return 0;
}

static int undo_records(struct conf_files *conf, bool *unended, FILE *notes, struct error *error)
{
    for (;;) {
        AUTO_FREE char *line = NULL;
        size_t start;
        if (take_line(conf, UNDO_PREFIX, &line, &start, error) < 0)
            return -1;
        if (!line)
            return 0;
        struct record record;
        struct error unreadable;
        error_set(&unreadable, 0, "this release cannot read '%s' in %s; undo it by hand", line,
                  conf->files->path);
        if (text_equal(line, UNDO_PREFIX UNDO_VERSION " newline"))
            *unended = true;
        else if (!parse_record(&record, line))
            return fail(error, "%s", unreadable.text);
        else if (undo_record(conf, &record, notes, error) < 0)
            return -1;
    }
}

static int remove_headings(struct conf_files *conf, bool unended, struct error *error)
{
    size_t start = 0;
    for (bool found = true; found;) {
        AUTO_FREE char *line = NULL;
        if (take_line(conf, MERGE_HEADING, &line, &start, error) < 0)
            return -1;
        found = line;
    }
    const char *text = conf->files->text;
    size_t end = strlen(text);
    if (!unended || start != end || end < 2 || text[end - 1] != '\n')
        return 0;
    return conf_splice(conf, conf->files, end - (text[end - 2] == '\r' ? 2 : 1), end, "", error);
}

/* Without these two, a cluster that was set up around our fragment would not start. */
static void write_lines_to_keep(char *lines, size_t size, const struct conf_files *conf,
                                const char *fragment)
{
    static const char *const keys[] = {"SelectType", "GresTypes"};
    for (size_t k = 0; k < COUNT_OF(keys); k++) {
        const struct conf_setting *last = conf_find(conf, keys[k]);
        bool elsewhere = false;
        for (size_t i = 0; i < conf->count; i++)
            elsewhere |= conf_key_is(&conf->settings[i], keys[k]) && &conf->settings[i] != last;
        if (last && !elsewhere && text_equal(last->file->path, fragment))
            text_append(lines, size, "%s%s=%s", *lines ? "\n" : "", keys[k], last->value);
    }
}

static int remove_include(struct conf_files *conf, const struct conf_setting *include,
                          struct error *error)
{
    char kept[256] = "";
    write_lines_to_keep(kept, sizeof kept, conf, include->value);
    return *kept ? conf_splice(conf, include->file, include->start, include->end, kept, error)
                 : conf_remove(conf, include, error);
}

static int remove_our_folders(struct conf_files *conf, const struct conf_setting *setting,
                              struct error *error)
{
    char ours[4096] = "";
    for (const char *at = setting->value; *(at += strspn(at, ":")); at += strcspn(at, ":")) {
        char folder[sizeof ours];
        TEXT_PUT(folder, "%.*s", (int)strcspn(at, ":"), at);
        if (fnmatch("*/slurm-eros?(/)", folder, FNM_EXTMATCH) == 0)
            TEXT_APPEND(ours, "%s:", folder);
    }
    return take_items(conf, setting, ours, error);
}

static int remove_if_ours(struct conf_files *conf, const struct conf_setting *setting,
                          struct error *error)
{
    if (conf_is_fragment(setting->file->path))
        return 0;
    if (conf_key_is(setting, "Include") && conf_is_fragment(setting->value))
        return remove_include(conf, setting, error);
    if (conf_key_is(setting, "JobSubmitPlugins") || conf_key_is(setting, "NodeFeaturesPlugins"))
        return take_items(conf, setting, "eros_first,eros", error);
    if (conf_key_is(setting, "PluginDir"))
        return remove_our_folders(conf, setting, error);
    return 0;
}

/* Goes backwards, so that an edit moves only the settings that have been seen. */
static int undo_hand_work(struct conf_files *conf, struct error *error)
{
    for (size_t i = conf->count; i-- > 0;)
        if (i < conf->count && remove_if_ours(conf, &conf->settings[i], error) < 0)
            return -1;
    bool had_programs = conf_power_program(conf, true);
    for (const struct conf_setting *program; (program = conf_power_program(conf, true));)
        if (conf_remove(conf, program, error) < 0)
            return -1;
    const struct conf_setting *idle = conf_find(conf, "SuspendTime");
    return had_programs && idle && text_equal(idle->value, NEVER_SUSPEND)
               ? conf_remove(conf, idle, error)
               : 0;
}

int conf_unmerge(struct conf_files *conf, FILE *notes, struct error *error)
{
    const char *select = conf_value(conf, "SelectType");
    bool shared_nodes = select && !strstr(select, "linear");
    bool unended = false;
    if (undo_records(conf, &unended, notes, error) < 0 ||
        remove_headings(conf, unended, error) < 0 || undo_hand_work(conf, error) < 0)
        return -1;
    select = conf_value(conf, "SelectType");
    if (shared_nodes && (!select || strstr(select, "linear")))
        fputs("If this brings select/linear back, let the queue run empty before you restart "
              "slurmctld: Slurm drops all jobs when SelectType changes.\n",
              notes);
    return 0;
}
