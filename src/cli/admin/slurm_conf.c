#include "cli/admin/slurm_conf.h"

#include <ctype.h>
#include <errno.h>
#include <limits.h>
#include <string.h>

#include "lib/base/cleanup.h"
#include "lib/base/file.h"
#include "lib/base/text.h"

#define FILE_BYTES_MAX (16U << 20)
#define SETTINGS_MAX 100000
#define DEPTH_MAX 16
#define SPACES " \t\r\n\v\f"

/* A line as Slurm sees it: continuations joined, comments and escapes removed. */
struct line {
    struct conf_file *file;
    int number;
    char *text;
    size_t *offsets; /* of each character in the file */
};

const char *conf_default_path(void)
{
    static const char usual[] = "/etc/slurm/slurm.conf";
    static const char fetched[] = "/run/slurm/conf/slurm.conf";
    const char *named = getenv("SLURM_CONF");
    if (named)
        return named;
    return access(usual, F_OK) < 0 && access(fetched, F_OK) == 0 ? fetched : usual;
}

bool conf_is_fragment(const char *path)
{
    const char *tail = strstr(path, "/slurm-eros/examples/");
    return text_equal(tail, "/slurm-eros/examples/slurm.conf.eros") ||
           text_equal(tail, "/slurm-eros/examples/slurm-wake.conf.eros");
}

/* Returns where the next line starts, and counts the line ends that it passes. */
static size_t unfold(struct line *line, size_t at, int *line_ends)
{
    const char *text = line->file->text;
    size_t length = 0;
    for (bool continued = true; continued && text[at]; ++*line_ends) {
        continued = false;
        for (; text[at] && !strchr("#\n", text[at]); at++) {
            if (text[at] == '\\') {
                continued = strchr("#\n", text[at + 1 + strspn(text + at + 1, " \t\r")]) &&
                            text[at + 1] != '#';
                if (continued)
                    break;
                at++;
            }
            line->offsets[length] = at;
            line->text[length++] = text[at];
        }
        at += strcspn(text + at, "\n");
        at += text[at] == '\n';
    }
    line->text[length] = '\0';
    return at;
}

/* Positions in a line's text. */
struct spans {
    size_t key, key_end;
    size_t value, value_end;
    size_t end; /* past a closing quote */
};

static int add_setting(struct conf_files *conf, const struct line *line, const struct spans *at,
                       struct error *error)
{
    if (conf->count == SETTINGS_MAX)
        return fail(error, "%s: there may be at most %d settings", line->file->path, SETTINGS_MAX);
    struct conf_setting *settings = reallocarray(conf->settings, conf->count + 1, sizeof *settings);
    if (!settings)
        return fail_memory(error);
    conf->settings = settings;
    size_t length = at->value_end - at->value;
    struct conf_setting *setting = &conf->settings[conf->count++];
    *setting = (struct conf_setting){.key = strndup(line->text + at->key, at->key_end - at->key),
                                     .value = strndup(line->text + at->value, length),
                                     .file = line->file,
                                     .line = line->number,
                                     .start = line->offsets[at->key],
                                     .end = line->offsets[at->end - 1] + 1,
                                     .cuts = calloc(length + 1, sizeof *setting->cuts)};
    if (!setting->key || !setting->value || !setting->cuts)
        return fail_memory(error);
    for (size_t i = 0; i <= length; i++)
        setting->cuts[i] = line->offsets[at->value + i - 1] + 1;
    return 0;
}

static bool scan_setting(const char *text, size_t from, struct spans *at)
{
    at->key = at->key_end = from;
    while (isalnum((unsigned char)text[at->key_end]) || text[at->key_end] == '_')
        at->key_end++;
    size_t sign = at->key_end + strspn(text + at->key_end, SPACES);
    if (at->key == at->key_end || text[sign] != '=')
        return false;
    at->value = sign + 1 + strspn(text + sign + 1, SPACES);
    if (!text[at->value])
        at->value = sign + 1;
    const char *closing = text[at->value] == '"' ? strchr(text + at->value + 1, '"') : NULL;
    at->value += closing != NULL;
    at->value_end =
        closing ? (size_t)(closing - text) : at->value + strcspn(text + at->value, SPACES);
    at->end = at->value_end + (closing != NULL);
    return true;
}

/* The rest of such a line is that thing's own, even a key like SuspendTime. */
static bool names_a_thing(const struct conf_setting *setting)
{
    static const char *const keys[] = {"NodeName", "PartitionName", "NodeSet", "DownNodes",
                                       "FrontendName"};
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        if (conf_key_is(setting, keys[i]))
            return true;
    return false;
}

static int index_settings(struct conf_files *conf, const struct line *line, struct error *error)
{
    struct spans at = {0};
    for (size_t from; line->text[from = at.end + strspn(line->text + at.end, SPACES)];) {
        if (!scan_setting(line->text, from, &at))
            return fail(error, "%s:%d: expected Key=Value, not '%.*s'", line->file->path,
                        line->number, (int)strcspn(line->text + from, "\r"), line->text + from);
        if (add_setting(conf, line, &at, error) < 0)
            return -1;
        if (names_a_thing(&conf->settings[conf->count - 1]))
            break;
    }
    return 0;
}

static struct conf_file *open_file(struct conf_files *conf, const char *path, struct error *error)
{
    for (int i = 0; i < conf->file_count; i++)
        if (text_equal(conf->files[i].path, path))
            return &conf->files[i];
    if (conf->file_count == CONF_FILES_MAX) {
        error_set(error, 0, "there may be at most %d files", CONF_FILES_MAX);
        return NULL;
    }
    size_t size;
    char *original = file_read(path, FILE_BYTES_MAX, &size, error);
    if (!original)
        return NULL;
    struct conf_file *file = &conf->files[conf->file_count++];
    *file = (struct conf_file){strdup(path), original, strdup(original)};
    if (!file->path || !file->text)
        error_set(error, 0, "out of memory");
    else if (strlen(original) != size)
        error_set(error, 0, "%s has a NUL byte; Slurm reads only ASCII or UTF-8", path);
    else if (text_after_mark(original) != original)
        error_set(error, 0, "%s starts with a byte order mark, which Slurm rejects", path);
    else if (strchr(original, '\r') && !strchr(original, '\n'))
        error_set(error, 0, "%s ends its lines with CR alone; Slurm needs LF or CRLF", path);
    else
        return file;
    return NULL;
}

/* It is relative to the including file, and %c stands for the cluster's name in lower case. */
static void resolve_include(char path[PATH_MAX], const struct conf_files *conf,
                            const struct conf_setting *include)
{
    const char *name = include->value;
    const char *parent = include->file->path;
    const char *slash = *name == '/' ? NULL : strrchr(parent, '/');
    text_put(path, PATH_MAX, "%.*s", slash ? (int)(slash - parent) + 1 : 0, parent);
    for (const char *sign; (sign = strstr(name, "%c")); name = sign + 2) {
        text_append(path, PATH_MAX, "%.*s", (int)(sign - name), name);
        for (const char *letter = conf_value(conf, "ClusterName"); letter && *letter; letter++)
            text_append(path, PATH_MAX, "%c", tolower((unsigned char)*letter));
    }
    text_append(path, PATH_MAX, "%s", name);
}

static bool scan_include(const char *text, struct spans *at)
{
    *at = (struct spans){.key_end = strlen("include")};
    if (strncasecmp(text, "include", at->key_end) != 0 ||
        !isspace((unsigned char)text[at->key_end]))
        return false;
    at->value = at->key_end + strspn(text + at->key_end, SPACES);
    at->end = at->value_end = at->value + strcspn(text + at->value, SPACES);
    return true;
}

static int index_file(struct conf_files *conf, struct conf_file *file, int depth,
                      struct error *error);

static int index_line(struct conf_files *conf, const struct line *line, int depth,
                      struct error *error)
{
    struct spans at;
    if (!scan_include(line->text, &at))
        return index_settings(conf, line, error);
    if (add_setting(conf, line, &at, error) < 0)
        return -1;
    char path[PATH_MAX];
    resolve_include(path, conf, &conf->settings[conf->count - 1]);
    struct conf_file *included = open_file(conf, path, error);
    if (included)
        return index_file(conf, included, depth + 1, error);
    /* An Include of ours must be removable even after an uninstall. */
    return error->code == ENOENT && conf_is_fragment(path)
               ? 0
               : fail_in(error, "%s:%d", line->file->path, line->number);
}

static int index_file(struct conf_files *conf, struct conf_file *file, int depth,
                      struct error *error)
{
    if (depth > DEPTH_MAX)
        return fail(error, "%s includes itself, or lies over %d Includes deep", file->path,
                    DEPTH_MAX);
    size_t size = strlen(file->text) + 1;
    struct line line = {
        .file = file, .text = calloc(size, 1), .offsets = calloc(size, sizeof *line.offsets)};
    int status = line.text && line.offsets ? 0 : fail_memory(error);
    int line_ends = 0;
    for (size_t next = 0; status == 0 && file->text[next];) {
        line.number = line_ends + 1;
        next = unfold(&line, next, &line_ends);
        status = index_line(conf, &line, depth, error);
    }
    free(line.text);
    free(line.offsets);
    return status;
}

int conf_read(struct conf_files *conf, const char *path, struct error *error)
{
    *conf = (struct conf_files){0};
    return open_file(conf, path, error) ? index_file(conf, conf->files, 0, error) : -1;
}

static void forget_settings(struct conf_files *conf)
{
    while (conf->count > 0) {
        struct conf_setting *setting = &conf->settings[--conf->count];
        free(setting->key);
        free(setting->value);
        free(setting->cuts);
    }
}

void conf_release(struct conf_files *conf)
{
    forget_settings(conf);
    free(conf->settings);
    for (int i = 0; i < conf->file_count; i++) {
        free(conf->files[i].path);
        free(conf->files[i].original);
        free(conf->files[i].text);
    }
    *conf = (struct conf_files){0};
}

bool conf_key_is(const struct conf_setting *setting, const char *key)
{
    return strcasecmp(setting->key, key) == 0;
}

const struct conf_setting *conf_find(const struct conf_files *conf, const char *key)
{
    for (size_t i = conf->count; i-- > 0;)
        if (conf_key_is(&conf->settings[i], key))
            return &conf->settings[i];
    return NULL;
}

const char *conf_value(const struct conf_files *conf, const char *key)
{
    const struct conf_setting *setting = conf_find(conf, key);
    return setting ? setting->value : NULL;
}

/* The first SlurmctldHost is the primary, and is written as NAME or NAME(ADDRESS). */
void conf_controller(char *host, size_t size, const struct conf_files *conf)
{
    const char *value = conf_value(conf, "ControlAddr");
    if (!value)
        value = conf_value(conf, "ControlMachine");
    for (size_t i = conf->count; i-- > 0;)
        if (conf_key_is(&conf->settings[i], "SlurmctldHost"))
            value = conf->settings[i].value;
    if (!value)
        value = "";
    size_t name_length = strcspn(value, "(,");
    value += value[name_length] == '(' ? name_length + 1 : 0;
    text_put(host, size, "%.*s", (int)strcspn(value, "),"), value);
}

int conf_splice(struct conf_files *conf, struct conf_file *file, size_t start, size_t end,
                const char *insert, struct error *error)
{
    char *text = text_format("%.*s%s%s", (int)start, file->text, insert, file->text + end);
    if (!text)
        return fail_memory(error);
    free(file->text);
    file->text = text;
    forget_settings(conf);
    return index_file(conf, conf->files, 0, error);
}
