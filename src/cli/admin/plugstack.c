#include "cli/admin/plugstack.h"

#include <glob.h>
#include <string.h>
#include <sys/stat.h>

#include "lib/base/cleanup.h"
#include "lib/base/file.h"
#include "lib/base/text.h"

#define FILE_BYTES_MAX (16U << 20)

#define ADDED "# Added by 'eros enable'"
#define MADE_FILE ADDED ", which made this file"
#define ENDED_LINE ADDED ", which ended the line before"

/* A line's first two words, which are empty where it has none. */
struct line {
    char keyword[16];
    char path[PATH_MAX];
    size_t end;
};

static const char *take_word(char *word, size_t size, const char *text)
{
    text += strspn(text, " \t");
    size_t length = strcspn(text, " \t\n#");
    text_put(word, size, "%.*s", (int)length, text);
    return text + length;
}

static bool read_line(struct line *line, const char *text, size_t start)
{
    if (!text || !text[start])
        return false;
    const char *rest = take_word(line->keyword, sizeof line->keyword, text + start);
    const char *end = strchrnul(take_word(line->path, sizeof line->path, rest), '\n');
    line->end = (size_t)(end - text) + (*end == '\n');
    return true;
}

/* `name` itself if it is a full path. */
static void path_beside(char path[PATH_MAX], const char *neighbour, const char *name)
{
    const char *slash = *name == '/' ? NULL : strrchr(neighbour, '/');
    text_put(path, PATH_MAX, "%.*s%s", slash ? (int)(slash - neighbour) + 1 : 0, neighbour, name);
}

static bool is_regular(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode);
}

/* To Slurm a missing file is an empty one, and so is a folder or /dev/null. */
static int load_file(struct plugstack *stack, const char *path, struct error *error)
{
    for (int i = 0; i < stack->file_count; i++)
        if (text_equal(stack->files[i].path, path))
            return 0;
    if (stack->file_count == CONF_FILES_MAX)
        return fail(error, "%s may include at most %d files", stack->files->path, CONF_FILES_MAX);
    struct conf_file *file = &stack->files[stack->file_count++];
    if (!(file->path = strdup(path)))
        return fail_memory(error);
    if (!is_regular(path))
        return 0;
    size_t size;
    if (!(file->original = file_read(path, FILE_BYTES_MAX, &size, error)))
        return -1;
    if (strlen(file->original) != size)
        return fail(error, "%s has a NUL byte; Slurm reads only ASCII or UTF-8", path);
    return (file->text = strdup(file->original)) ? 0 : fail_memory(error);
}

static int load_includes(struct plugstack *stack, const struct conf_file *file, struct error *error)
{
    struct line line;
    for (size_t start = 0; read_line(&line, file->text, start); start = line.end) {
        if (!text_equal(line.keyword, "include"))
            continue;
        char pattern[PATH_MAX];
        path_beside(pattern, file->path, line.path);
        AUTO(globfree) glob_t matches = {0};
        if (glob(pattern, 0, NULL, &matches) == GLOB_NOSPACE)
            return fail_memory(error);
        for (size_t i = 0; i < matches.gl_pathc; i++)
            if (load_file(stack, matches.gl_pathv[i], error) < 0)
                return -1;
    }
    return 0;
}

int plugstack_read(struct plugstack *stack, const struct conf_files *slurm, struct error *error)
{
    *stack = (struct plugstack){0};
    char usual[PATH_MAX];
    path_beside(usual, slurm->files->path, "plugstack.conf");
    const char *named = conf_value(slurm, "PlugStackConfig");
    if (load_file(stack, named ? named : usual, error) < 0)
        return -1;
    for (int i = 0; i < stack->file_count; i++)
        if (load_includes(stack, &stack->files[i], error) < 0)
            return -1;
    return 0;
}

void plugstack_release(struct plugstack *stack)
{
    for (int i = 0; i < stack->file_count; i++) {
        free(stack->files[i].path);
        free(stack->files[i].original);
        free(stack->files[i].text);
    }
    *stack = (struct plugstack){0};
}

bool plugstack_next(const struct plugstack *stack, struct plugstack_entry *entry)
{
    struct line line;
    for (; entry->file < stack->file_count; entry->file++, entry->end = 0) {
        while (read_line(&line, stack->files[entry->file].text, entry->end)) {
            entry->start = entry->end;
            entry->end = line.end;
            entry->is_required = text_equal(line.keyword, "required");
            if ((entry->is_required || text_equal(line.keyword, "optional")) &&
                text_equal(basename(line.path), SPANK_PLUGIN_FILE))
                return TEXT_PUT(entry->path, "%s", line.path);
        }
    }
    return false;
}

/* A file that we made, or a line that we ended, stays so if the admin has written more since. */
static void cut_out(struct plugstack *stack, struct plugstack_entry *entry)
{
    struct conf_file *file = &stack->files[entry->file];
    char *line = file->text + entry->start;
    const char *rest = file->text + entry->end;
    if (!*rest && entry->start == 0 && strstr(line, MADE_FILE)) {
        free(file->text);
        file->text = NULL;
        return;
    }
    if (!*rest && entry->start > 0 && strstr(line, ENDED_LINE))
        line--;
    memmove(line, rest, strlen(rest) + 1);
    entry->end = (size_t)(line - file->text);
}

int plugstack_add(struct plugstack *stack, const char *plugin, struct error *error)
{
    /* Slurm would run a second copy too, such as that of an installation with another prefix. */
    bool listed = false;
    for (struct plugstack_entry entry = {0}; plugstack_next(stack, &entry);)
        if (!listed &&
            (text_equal(entry.path, plugin) || text_equal(entry.path, SPANK_PLUGIN_FILE)))
            listed = true;
        else
            cut_out(stack, &entry);
    if (listed)
        return 0;
    struct conf_file *file = stack->files;
    if (!file->original && access(file->path, F_OK) == 0)
        return fail(error,
                    "%s is no regular file, so it cannot list our SPANK plugin; mend that, "
                    "or name another file as PlugStackConfig in slurm.conf",
                    file->path);
    const char *before = file->text ? file->text : "";
    bool unended = *before && before[strlen(before) - 1] != '\n';
    const char *record = unended ? ENDED_LINE : ADDED;
    char *text = text_format("%s%soptional %s  %s\n", before, unended ? "\n" : "", plugin,
                             file->text ? record : MADE_FILE);
    if (!text)
        return fail_memory(error);
    free(file->text);
    file->text = text;
    return 0;
}

void plugstack_remove(struct plugstack *stack)
{
    for (struct plugstack_entry entry = {0}; plugstack_next(stack, &entry);)
        cut_out(stack, &entry);
}
