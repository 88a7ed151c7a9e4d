#include "cli/admin/merge.h"

#include <limits.h>
#include <string.h>

#include "cli/admin/conf_edit.h"
#include "lib/base/cleanup.h"
#include "lib/base/text.h"

struct merge {
    struct conf_files *conf;
    FILE *added; /* lines for the end of slurm.conf */
    FILE *records;
    FILE *notes;
};

const struct conf_setting *conf_power_program(const struct conf_files *conf, bool ours)
{
    static const char *const keys[] = {"ResumeProgram", "ResumeFailProgram", "SuspendProgram"};
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        const struct conf_setting *program = conf_find(conf, keys[i]);
        if (program && (strstr(program->value, "/slurm-eros/eros-") != NULL) == ours)
            return program;
    }
    return NULL;
}

/* Slurm 22.05 falls back on select/linear, and later releases on what we need. */
static int check_select_type(const struct merge *merge, const char *before, struct error *error)
{
    if (before && !strstr(before, "linear"))
        return 0;
    const struct conf_setting *unit = conf_find(merge->conf, "SelectTypeParameters");
    if (unit && !strcasestr(unit->value, "CR_CPU") && !strcasestr(unit->value, "CR_Core") &&
        !strcasestr(unit->value, "CR_Socket"))
        return fail(error,
                    "%s:%d: slurm-eros needs select/cons_tres, which does not start with "
                    "SelectTypeParameters=%s; make that CR_Core_Memory",
                    unit->file->path, unit->line, unit->value);
    fputs("If slurmctld now runs select/linear, let the queue run empty before you restart it: "
          "Slurm drops all jobs when SelectType changes. Jobs will then share nodes.\n",
          merge->notes);
    return 0;
}

/* The site's own submit plugins must see a variant, which job_submit/eros_first shows them. */
static int lead_with_first(char **plugins)
{
    AUTO_FREE char *theirs = list_without(*plugins, "eros", ",");
    AUTO_FREE char *others = list_without(*plugins, "eros_first", ",");
    if (!theirs || !others)
        return -1;
    if (!*theirs || strlen(others) < strlen(*plugins))
        return 0;
    char *led = text_format("eros_first,%s", *plugins);
    if (!led)
        return -1;
    free(*plugins);
    *plugins = led;
    return 0;
}

static int merge_setting(struct merge *merge, const struct conf_setting *wanted,
                         struct error *error)
{
    const char *key = wanted->key;
    const struct conf_setting *present = conf_find(merge->conf, key);
    const char *separator = list_separator(key);
    /* The fragment's other folder is Slurm's default, which a PluginDir has replaced already. */
    const char *last_folder = conf_key_is(wanted, "PluginDir") ? strrchr(wanted->value, ':') : NULL;
    const char *added = last_folder ? last_folder : wanted->value;
    AUTO_FREE char *value = present && separator ? list_union(present->value, added, separator)
                                                 : text_format("%s", wanted->value);
    if (!value || (conf_key_is(wanted, "JobSubmitPlugins") && lead_with_first(&value) < 0))
        return fail_memory(error);
    if (present && strcasecmp(present->value, value) == 0)
        return 0;
    if (conf_key_is(wanted, "SelectType") &&
        check_select_type(merge, present ? present->value : NULL, error) < 0)
        return -1;
    if (!present) {
        fprintf(merge->added, "%s=%s\n", key, value);
        fprintf(merge->records, UNDO_PREFIX UNDO_VERSION " %s \"%s\"\n", key, value);
        return 0;
    }
    if (conf_is_fragment(present->file->path))
        return fail(error,
                    "slurm.conf includes %s, which belongs to another installation; remove "
                    "that Include line and run this again",
                    present->file->path);
    if (strpbrk(present->value, "\"\r"))
        return fail(error, "%s:%d: the value of %s has a stray quote or carriage return; remove it",
                    present->file->path, present->line, key);
    fprintf(merge->records, UNDO_PREFIX UNDO_VERSION " %s \"%s\" \"%s\"\n", key, value,
            present->value);
    return conf_set(merge->conf, present, value, error);
}

static int merge_fragment(struct merge *merge, const char *folder, const char *name,
                          struct error *error)
{
    char path[PATH_MAX];
    TEXT_PUT(path, "%s/%s", folder, name);
    AUTO(conf_release) struct conf_files fragment = {0};
    if (conf_read(&fragment, path, error) < 0)
        return fail_in(error, "slurm-eros is not fully installed");
    for (size_t i = 0; i < fragment.count; i++)
        if (merge_setting(merge, &fragment.settings[i], error) < 0)
            return -1;
    return 0;
}

static int merge_power_save(struct merge *merge, const char *examples, enum power_save wish,
                            struct error *error)
{
    const struct conf_setting *theirs = conf_power_program(merge->conf, false);
    if (theirs && wish == POWER_SAVE_ADD)
        return fail(error,
                    "%s:%d: %s is %s already; give --replace-power-save to replace it, or leave "
                    "out --power-save, since waking works without",
                    theirs->file->path, theirs->line, theirs->key, theirs->value);
    if (wish != POWER_SAVE_LEAVE)
        return merge_fragment(merge, examples, "slurm-wake.conf.eros", error);
    if (theirs)
        fputs("Your power-save programs stay. Name the desktops in SuspendExcNodes: a node that "
              "is idle to Slurm may have its owner at the keyboard.\n",
              merge->notes);
    return 0;
}

/* A file of ours that is gone would keep each of Slurm's programs from starting. */
static int check_includes(const struct conf_files *conf, struct error *error)
{
    for (size_t i = 0; i < conf->count; i++) {
        const struct conf_setting *setting = &conf->settings[i];
        if (conf_key_is(setting, "Include") && conf_is_fragment(setting->value) &&
            access(setting->value, F_OK) < 0)
            return fail(error, "%s:%d: %s is gone; remove that line and run this again",
                        setting->file->path, setting->line, setting->value);
    }
    return 0;
}

int conf_merge(struct conf_files *conf, const char *examples, enum power_save power_save,
               FILE *notes, struct error *error)
{
    size_t size;
    AUTO_FREE char *added = NULL;
    AUTO_FREE char *records = NULL;
    AUTO_FCLOSE FILE *added_stream = open_memstream(&added, &size);
    AUTO_FCLOSE FILE *record_stream = open_memstream(&records, &size);
    if (!added_stream || !record_stream)
        return fail_memory(error);
    struct merge merge = {conf, added_stream, record_stream, notes};
    if (check_includes(conf, error) < 0 ||
        merge_fragment(&merge, examples, "slurm.conf.eros", error) < 0 ||
        merge_power_save(&merge, examples, power_save, error) < 0)
        return -1;
    if (fflush(added_stream) != 0 || fflush(record_stream) != 0)
        return fail_memory(error);
    if (!*records)
        return 0;
    const char *text = conf->files->text;
    bool unended = *text && text[strlen(text) - 1] != '\n';
    /* The empty line also ends a continuation. */
    AUTO_FREE char *block =
        text_format("%s\n" MERGE_HEADING "\n%s%s%s", unended ? "\n" : "", added, records,
                    unended ? UNDO_PREFIX UNDO_VERSION " newline\n" : "");
    return block ? conf_append(conf, block, error) : fail_memory(error);
}
