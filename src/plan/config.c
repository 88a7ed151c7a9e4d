#include "plan/config.h"

#include <ctype.h>
#include <ini.h>
#include <stddef.h>
#include <string.h>

#include "base/cleanup.h"
#include "base/text.h"
#include "plan/units.h"

#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-"

static bool read_text(const char *value, void *field)
{
    return text_put(field, SETTING_MAX, "%s", value);
}

/* These paths go into interpreter lines and Slurm's file name patterns. */
static bool read_path(const char *value, void *field)
{
    return value[0] == '/' && !strpbrk(value, " \t%\\") && read_text(value, field);
}

static bool read_list(const char *value, void *field)
{
    static const char separators[] = ",; \t";
    char *list = field;
    for (*list = '\0'; *(value += strspn(value, separators)); value += strcspn(value, separators))
        text_append(list, SETTING_MAX, "%s%.*s", *list ? "," : "", (int)strcspn(value, separators),
                    value);
    return true;
}

static bool read_port(const char *value, void *field)
{
    return parse_count(value, 1, 65535, field);
}

static bool read_duration(const char *value, void *field)
{
    return parse_duration(value, field) && *(int *)field > 0;
}

static bool read_switch(const char *value, void *field)
{
    return parse_switch(value, field);
}

struct kind {
    bool (*read)(const char *value, void *field);
    const char *form;
};

static const struct kind text = {read_text, "a shorter text"};
static const struct kind path = {read_path, "an absolute path without spaces, % or \\"};
static const struct kind list = {read_list, "a list"};
static const struct kind port = {read_port, "a port from 1 to 65535"};
static const struct kind duration = {read_duration, "a duration, such as 10s or 5m"};
static const struct kind yes_or_no = {read_switch, "yes or no"};

struct key {
    const char *name;
    const struct kind *kind;
    size_t offset;
};

static const struct key cluster_keys[] = {
    {"Controller", &text, offsetof(struct config, controller)},
    {"Listen", &text, offsetof(struct config, listen)},
    {"Port", &port, offsetof(struct config, port)},
    {"StateDir", &path, offsetof(struct config, state_dir)},
    {"ScratchDir", &path, offsetof(struct config, scratch_dir)},
    {"RunDir", &path, offsetof(struct config, run_dir)},
    {"Launcher", &path, offsetof(struct config, launcher)},
    {"LossTimeout", &duration, offsetof(struct config, loss_timeout)},
    {"StopTimeout", &duration, offsetof(struct config, stop_timeout)},
    {"PromoteAfter", &duration, offsetof(struct config, promote_after)},
    {"ResetConnections", &yes_or_no, offsetof(struct config, reset_connections)},
    {0},
};

static const struct key node_keys[] = {
    {"Owners", &list, offsetof(struct node_config, owners)},
    {0},
};

static const struct config defaults = {
    .port = 6820,
    .state_dir = "/var/lib/eros",
    .scratch_dir = "/var/spool/eros",
    .run_dir = "/run/eros",
    .launcher = EROS_LIBEXECDIR "/eros-launch",
    .loss_timeout = 10,
    .stop_timeout = 30,
    .promote_after = 300,
    .reset_connections = true,
};

struct parser {
    struct config *config;
    FILE *file;
    int line;
    int node; /* whose section is being read; -1 for the cluster's */
    bool failed;
    struct error *error;
};

static int enter_node(struct parser *parser, const char *name)
{
    struct config *config = parser->config;
    if (!*name || name[strspn(name, NAME_CHARACTERS)] || strlen(name) >= NODE_NAME_MAX)
        return fail(parser->error, "'%s' is not a node name; write one [node NAME] a node", name);
    const struct node_config *known = config_find_node(config, name);
    if (known) {
        parser->node = (int)(known - config->nodes);
        return 0;
    }
    if (config->node_count == NODES_MAX)
        return fail(parser->error, "there may be at most %d nodes", NODES_MAX);
    struct node_config *nodes = reallocarray(config->nodes, config->node_count + 1, sizeof *nodes);
    if (!nodes)
        return fail_memory(parser->error);
    config->nodes = nodes;
    parser->node = config->node_count++;
    nodes[parser->node] = (struct node_config){0};
    TEXT_PUT(nodes[parser->node].name, "%s", name);
    return 0;
}

static int enter_section(struct parser *parser, const char *header)
{
    char kind[16] = "";
    char name[128] = "";
    sscanf(header, "[ %15[^] \t] %127[^]\n]", kind, name);
    for (size_t end = strlen(name); end > 0 && isspace((unsigned char)name[end - 1]); end--)
        name[end - 1] = '\0';
    if (strcasecmp(kind, "node") == 0)
        return enter_node(parser, name);
    parser->node = -1;
    return strcasecmp(kind, "cluster") == 0
               ? 0
               : fail(parser->error, "unknown section '%s'; write [cluster] or [node NAME]", kind);
}

/*
 * inih reports only sections that have keys, takes an indent for a continuation and knows no
 * trailing # comment, as slurm.conf has. So the lines that it gets are prepared here.
 */
static char *next_line(char *line, int size, void *context)
{
    struct parser *parser = context;
    if (parser->failed || !fgets(line, size, parser->file))
        return NULL;
    parser->line++;
    bool whole = strchr(line, '\n') || feof(parser->file);
    const char *start = text_after(line, "\xEF\xBB\xBF") ? line + 3 : line;
    start += strspn(start, " \t");
    memmove(line, start, strlen(start) + 1);
    for (char *hash = line; (hash = strchr(hash, '#')); hash++)
        if (hash == line || isblank((unsigned char)hash[-1])) {
            *hash = '\0';
            while (!whole && !feof(parser->file) && !ferror(parser->file))
                whole = fgetc(parser->file) == '\n';
            whole = true;
            break;
        }
    if (!whole)
        parser->failed = fail(parser->error, "the line is longer than %d characters", size - 2);
    else if (line[0] == '[')
        parser->failed = enter_section(parser, line) < 0;
    return parser->failed ? NULL : line;
}

static int set_key(struct parser *parser, const char *name, const char *value)
{
    bool in_node = parser->node >= 0;
    char *base = in_node ? (char *)&parser->config->nodes[parser->node] : (char *)parser->config;
    char known[512] = "";
    for (const struct key *key = in_node ? node_keys : cluster_keys; key->name; key++) {
        if (strcasecmp(key->name, name) == 0)
            return key->kind->read(value, base + key->offset)
                       ? 0
                       : fail(parser->error, "%s cannot be '%s'; give %s", key->name, value,
                              key->kind->form);
        TEXT_APPEND(known, "%s%s", *known ? ", " : "", key->name);
    }
    return fail(parser->error, "unknown key '%s'; %s takes %s", name,
                in_node ? "a [node] section" : "[cluster]", known);
}

static int take_key(void *context, const char *section, const char *name, const char *value)
{
    (void)section;
    struct parser *parser = context;
    char bare[2 * SETTING_MAX];
    int length = (int)strlen(value);
    bool quoted = length >= 2 && value[0] == '"' && strchr(value + 1, '"') == value + length - 1;
    TEXT_PUT(bare, "%.*s", length - 2 * quoted, value + quoted);
    parser->failed = set_key(parser, name, bare) < 0;
    return 1;
}

int config_read(struct config *config, const char *file_path, struct error *error)
{
    *config = defaults;
    AUTO_FCLOSE FILE *file = fopen(file_path, "re");
    if (!file)
        return fail_errno(error, "cannot read %s", file_path);
    struct parser parser = {.config = config, .file = file, .node = -1, .error = error};
    int bad_line = ini_parse_stream(next_line, &parser, take_key, &parser);
    if (bad_line != 0)
        return fail(error, "%s:%d: expected 'Key = Value' or a [section]; start a comment with #",
                    file_path, bad_line);
    if (parser.failed)
        return fail_in(error, "%s:%d", file_path, parser.line);
    if (!*config->controller)
        return fail(error, "%s: add 'Controller = HOST' to [cluster]", file_path);
    if (!*config->listen)
        TEXT_PUT(config->listen, "%s", config->controller);
    return 0;
}

int config_load(struct config *config, struct error *error)
{
    const char *named = getenv("EROS_CONF");
    const char *slurm_conf = getenv("SLURM_CONF");
    if (!slurm_conf)
        slurm_conf = "/etc/slurm/slurm.conf";
    const char *slash = strrchr(slurm_conf, '/');
    char beside[PATH_MAX];
    TEXT_PUT(beside, "%.*seros.conf", slash ? (int)(slash - slurm_conf) + 1 : 0, slurm_conf);
    return config_read(config, named ? named : beside, error);
}

void config_release(struct config *config)
{
    free(config->nodes);
    config->nodes = NULL;
    config->node_count = 0;
}

const struct node_config *config_find_node(const struct config *config, const char *name)
{
    for (int i = 0; i < config->node_count; i++)
        if (strcmp(config->nodes[i].name, name) == 0)
            return &config->nodes[i];
    return NULL;
}
