#include "lib/config/config.h"

#include <ctype.h>
#include <errno.h>
#include <ini.h>
#include <stddef.h>
#include <string.h>

#include "lib/base/cleanup.h"
#include "lib/base/root_folder.h"
#include "lib/base/text.h"
#include "lib/base/words.h"

#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-"
/* Takes a quoted one past inih, which would start a comment there. No line has it otherwise. */
#define HIDDEN_SEMICOLON '\r'

struct key {
    const char *name;
    const struct setting_kind *kind;
    size_t offset;
};

static const struct key cluster_keys[] = {
    {"Controller", &setting_host, offsetof(struct config, controller)},
    {"Listen", &setting_host, offsetof(struct config, listen)},
    {"Port", &setting_port, offsetof(struct config, port)},
    {"StateDir", &setting_path, offsetof(struct config, state_dir)},
    {"ScratchDir", &setting_path, offsetof(struct config, scratch_dir)},
    {"RunDir", &setting_path, offsetof(struct config, run_dir)},
    {"Launcher", &setting_path, offsetof(struct config, launcher)},
    {"LossTimeout", &setting_duration, offsetof(struct config, loss_timeout)},
    {"StopTimeout", &setting_duration, offsetof(struct config, stop_timeout)},
    {"SettleTime", &setting_duration, offsetof(struct config, settle_time)},
    {"KeepFor", &setting_duration, offsetof(struct config, keep_for)},
    {"PromoteAfter", &setting_duration, offsetof(struct config, promote_after)},
    {"ResetConnections", &setting_switch, offsetof(struct config, reset_connections)},
    {"WakeTimeout", &setting_duration, offsetof(struct config, wake_timeout)},
    {"WakeRetry", &setting_duration, offsetof(struct config, wake_retry)},
    {"WakeGrace", &setting_delay, offsetof(struct config, wake_grace)},
    {"SleepAfter", &setting_duration, offsetof(struct config, sleep_after)},
    {"Addresses", &setting_addresses, offsetof(struct config, addresses)},
    {"Multipath", &setting_switch, offsetof(struct config, multipath)},
    {"LinkPort", &setting_port, offsetof(struct config, link_port)},
    {"PeerPort", &setting_port, offsetof(struct config, peer_port)},
    {"MeasureLinks", &setting_delay, offsetof(struct config, measure_links)},
    {0},
};

static const struct key node_keys[] = {
    {"Owners", &setting_list, offsetof(struct node_config, owners)},
    {"LendHours", &setting_lend_hours, offsetof(struct node_config, terms.lend_hours)},
    {"YieldTo", &setting_yield, offsetof(struct node_config, terms.yield_to)},
    {"BusyMemory", &setting_size, offsetof(struct node_config, busy_memory_mib)},
    {"BusyLoad", &setting_percent, offsetof(struct node_config, busy_load)},
    {"FreeAfter", &setting_duration, offsetof(struct node_config, free_after)},
    {"GpuTest", &setting_command, offsetof(struct node_config, gpu_test)},
    {"Wake", &setting_wake_methods, offsetof(struct node_config, wake)},
    {"Mac", &setting_mac, offsetof(struct node_config, mac)},
    {"Broadcast", &setting_broadcast, offsetof(struct node_config, broadcast)},
    {"Relays", &setting_list, offsetof(struct node_config, relays)},
    {"WakeCommand", &setting_command, offsetof(struct node_config, wake_command)},
    {"QuietHours", &setting_hours, offsetof(struct node_config, quiet_hours)},
    {"SleepCommand", &setting_command, offsetof(struct node_config, sleep_command)},
    {"Addresses", &setting_addresses, offsetof(struct node_config, addresses)},
    {"Multipath", &setting_switch, offsetof(struct node_config, multipath)},
    {"CacheSize", &setting_size, offsetof(struct node_config, cache_mib)},
    {"DiskReserve", &setting_size, offsetof(struct node_config, disk_reserve_mib)},
    {"IdlePriority", &setting_switch, offsetof(struct node_config, idle_priority)},
    {"CountSockets", &setting_switch, offsetof(struct node_config, count_sockets)},
    {"RateLimit", &setting_rates, offsetof(struct node_config, rate_limit)},
    {"LinkRate", &setting_rates, offsetof(struct node_config, link_rate)},
    {"AutoThrottle", &setting_switch, offsetof(struct node_config, auto_throttle)},
    {0},
};

static const struct config defaults = {
    .port = DEFAULT_PORT,
    .state_dir = "/var/lib/eros",
    .scratch_dir = "/var/spool/eros",
    .run_dir = "/run/eros",
    .launcher = EROS_LIBEXECDIR "/eros-launch",
    .loss_timeout = 10,
    .stop_timeout = 30,
    .settle_time = 10,
    .keep_for = 14 * 24 * 3600,
    .promote_after = 30,
    .reset_connections = true,
    .wake_timeout = 120,
    .wake_retry = 60,
    .wake_grace = 600,
    .sleep_after = 600,
    .link_port = DEFAULT_LINK_PORT,
    .peer_port = DEFAULT_PEER_PORT,
    .measure_links = 24 * 3600,
};

static const struct node_config node_defaults = {
    .terms.yield_to = YIELD_DEFAULT,
    .busy_memory_mib = 1536,
    .busy_load = BUSY_LOAD_LEARNT,
    .free_after = 120,
    .cache_mib = 20 * 1024,
    .disk_reserve_mib = -1,
    .idle_priority = true,
};

struct parser {
    struct config *config;
    FILE *file;
    int line;
    int node; /* whose section is being read; -1 for the cluster's */
    bool failed;
    struct error *error;
};

bool is_node_name(const char *name)
{
    return *name && !name[strspn(name, NAME_CHARACTERS)] && strlen(name) < NODE_NAME_MAX;
}

static int enter_node(struct parser *parser, const char *name, bool relay_only)
{
    struct config *config = parser->config;
    if (!is_node_name(name))
        return fail(parser->error, "'%s' is not a node name; write one [node NAME] a node", name);
    const struct node_config *known = config_find_node(config, name);
    if (known) {
        parser->node = (int)(known - config->nodes);
        return known->relay_only == relay_only
                   ? 0
                   : fail(parser->error, "%s is a node, which can relay without a [relay] section",
                          name);
    }
    if (config->node_count == NODES_MAX)
        return fail(parser->error, "there may be at most %d nodes", NODES_MAX);
    struct node_config *nodes = reallocarray(config->nodes, config->node_count + 1, sizeof *nodes);
    if (!nodes)
        return fail_memory(parser->error);
    config->nodes = nodes;
    parser->node = config->node_count++;
    nodes[parser->node] = node_defaults;
    nodes[parser->node].relay_only = relay_only;
    nodes[parser->node].line = parser->line;
    setting_broadcast.read("255.255.255.255", &nodes[parser->node].broadcast);
    TEXT_PUT(nodes[parser->node].name, "%s", name);
    return 0;
}

static const struct key *find_key(const struct key *keys, const char *name)
{
    while (keys->name && strcasecmp(keys->name, name) != 0)
        keys++;
    return keys->name ? keys : NULL;
}

static int enter_section(struct parser *parser, const char *header)
{
    char next[32];
    char sign;
    if (sscanf(strchrnul(header, ']'), "] %31[A-Za-z] %c", next, &sign) == 2 && sign == '=' &&
        (find_key(cluster_keys, next) || find_key(node_keys, next)))
        return fail(parser->error, "a key follows the section's name; give it a line of its own");
    char kind[16] = "";
    char name[128] = "";
    sscanf(header, "[ %15[^] \t] %127[^]\n]", kind, name);
    for (size_t end = strlen(name); end > 0 && isspace((unsigned char)name[end - 1]); end--)
        name[end - 1] = '\0';
    bool relay_only = strcasecmp(kind, "relay") == 0;
    if (relay_only || strcasecmp(kind, "node") == 0)
        return enter_node(parser, name, relay_only);
    parser->node = -1;
    return strcasecmp(kind, "cluster") == 0
               ? 0
               : fail(parser->error,
                      "unknown section '%s'; write [cluster], [node NAME] or [relay NAME]", kind);
}

/* Cuts off a comment, if there is one. A quote that opens a word and is closed hides its signs. */
static bool cut_comment(char *line)
{
    const char *closing = line;
    for (char *at = line; *at; at++) {
        bool after_blank = at == line || isblank((unsigned char)at[-1]);
        if (at < closing && *at == ';') {
            *at = HIDDEN_SEMICOLON;
        } else if (at >= closing && strchr("#;", *at) && after_blank) {
            *at = '\0';
            return true;
        } else if (at >= closing && strchr("\"'", *at) && (after_blank || at[-1] == '=') &&
                   strchr(at + 1, *at)) {
            closing = strchr(at + 1, *at) + 1;
        }
    }
    return false;
}

/*
 * inih reports only sections that have keys, takes an indent for a continuation, knows no trailing
 * # comment, as slurm.conf has, and no quotes. So the lines that it gets are prepared here.
 */
static int prepare_line(struct parser *parser, char *line, int size)
{
    bool whole = strchr(line, '\n') || feof(parser->file);
    if (!whole && strlen(line) + 1 < (size_t)size)
        return fail(parser->error, "it has NUL bytes, as UTF-16 does; save it as UTF-8");
    const char *end = strchrnul(line, '\r');
    bool in_later_comment = parser->line > 1 && memchr(line, '#', (size_t)(end - line));
    if (end[strspn(end, " \t\r\n")] && !in_later_comment)
        return fail(parser->error, "the lines end in carriage returns; run mac2unix on it");
    line[strcspn(line, "\r\n")] = '\0';
    for (char *at = line; *at; at++)
        memset(at, ' ', odd_space_length(at));
    const char *start = line + strspn(line, " \t");
    memmove(line, start, strlen(start) + 1);
    if (!cut_comment(line) && !whole)
        return fail(parser->error, "the line is longer than %d characters", size - 2);
    for (int next; !whole; whole = next == '\n' || next == EOF)
        next = fgetc(parser->file);
    return line[0] == '[' ? enter_section(parser, line) : 0;
}

static char *next_line(char *line, int size, void *context)
{
    struct parser *parser = context;
    if (parser->failed || !fgets(line, size, parser->file))
        return NULL;
    parser->line++;
    parser->failed = prepare_line(parser, line, size) < 0;
    return parser->failed ? NULL : line;
}

static int read_value(const struct key *key, const char *value, char *base, struct error *error)
{
    if (text_after(value, "\u201c") || text_after(value, "\u2018"))
        return fail(error, "%s starts with a curly quote; type a straight one", value);
    /* A command's single quotes are the shell's. */
    const char *quotes = key->kind == &setting_command ? "\"" : "\"'";
    int length = (int)strlen(value);
    bool quoted =
        length >= 2 && strchr(quotes, *value) && strchr(value + 1, *value) == value + length - 1;
    char bare[2 * SETTING_MAX];
    TEXT_PUT(bare, "%.*s", length - 2 * quoted, value + quoted);
    for (char *hidden = bare; (hidden = strchr(hidden, HIDDEN_SEMICOLON));)
        *hidden = ';';
    return key->kind->read(bare, base + key->offset)
               ? 0
               : fail(error, "%s cannot be '%s'; give %s", key->name, bare, key->kind->form);
}

static int set_key(struct parser *parser, const char *name, const char *value)
{
    bool in_node = parser->node >= 0;
    char *base = in_node ? (char *)&parser->config->nodes[parser->node] : (char *)parser->config;
    char known[512] = "";
    if (in_node && parser->config->nodes[parser->node].relay_only)
        return fail(parser->error, "a [relay] section takes no keys; put %s under a [node]", name);
    const struct key *keys = in_node ? node_keys : cluster_keys;
    const struct key *key = find_key(keys, name);
    if (key)
        return read_value(key, value, base, parser->error);
    for (key = keys; key->name; key++)
        TEXT_APPEND(known, "%s%s", *known ? ", " : "", key->name);
    return fail(parser->error, "unknown key '%s'; %s takes %s", name,
                in_node ? "a [node] section" : "[cluster]", known);
}

static int take_key(void *context, const char *section, const char *name, const char *value)
{
    (void)section;
    struct parser *parser = context;
    parser->failed = set_key(parser, name, value) < 0;
    return 1;
}

static int check_relays(const struct config *config, const struct node_config *node,
                        struct error *error)
{
    char relays[SETTING_MAX];
    char *position;
    TEXT_PUT(relays, "%s", node->relays);
    for (const char *name = strtok_r(relays, ",", &position); name;
         name = strtok_r(NULL, ",", &position))
        if (!config_find_node(config, name))
            return fail(error, "its relay %s has no [node] or [relay] section", name);
    return 0;
}

static const char *key_missing_for(enum wake_method method, const struct node_config *node)
{
    if (method == WAKE_COMMAND)
        return *node->wake_command ? NULL : "WakeCommand";
    if (!node->mac.given)
        return "Mac";
    return method == WAKE_RELAY && !*node->relays ? "Relays" : NULL;
}

static int check_waking(const struct config *config, const struct node_config *node,
                        struct error *error)
{
    for (int i = 0; i < node->wake.count; i++) {
        enum wake_method method = node->wake.items[i];
        const char *missing = key_missing_for(method, node);
        if (missing)
            return fail(error, "'Wake = %s' needs the key %s", wake_method_name(method), missing);
    }
    return check_relays(config, node, error);
}

int config_read(struct config *config, const char *file_path, struct error *error)
{
    *config = defaults;
    TEXT_PUT(config->path, "%s", file_path);
    AUTO_FCLOSE FILE *file = fopen(file_path, "re");
    if (!file)
        return fail_errno(error, "cannot read %s", file_path);
    struct parser parser = {.config = config, .file = file, .node = -1, .error = error};
    int bad_line = ini_parse_stream(next_line, &parser, take_key, &parser);
    if (ferror(file))
        return fail_errno(error, "cannot read %s", file_path);
    if (bad_line != 0)
        return fail(error, "%s:%d: expected 'Key = Value' or a [section]; start a comment with #",
                    file_path, bad_line);
    if (parser.failed)
        return fail_in(error, "%s:%d", file_path, parser.line);
    if (!*config->controller)
        return fail(error, "%s: add 'Controller = HOST' to [cluster]", file_path);
    for (int i = 0; i < config->node_count; i++)
        if (check_waking(config, &config->nodes[i], error) < 0)
            return fail_in(error, "%s:%d: [node %s]", file_path, config->nodes[i].line,
                           config->nodes[i].name);
    if (!*config->listen)
        TEXT_PUT(config->listen, "%s", config->controller);
    return 0;
}

/* Configless Slurm names its own copy of slurm.conf there, also to each job. */
static bool is_fetched(const char *slurm_conf)
{
    return strstr(slurm_conf, "/conf-cache/") || text_after(slurm_conf, "/run/slurm/conf/") ||
           text_after(slurm_conf, "/proc/");
}

void config_path(char path[PATH_MAX])
{
    const char *named = getenv("EROS_CONF");
    const char *slurm_conf = getenv("SLURM_CONF");
    if (!slurm_conf || is_fetched(slurm_conf))
        slurm_conf = "/etc/slurm/slurm.conf";
    const char *slash = strrchr(slurm_conf, '/');
    int folder_length = slash ? (int)(slash - slurm_conf) + 1 : 0;
    if (named)
        text_put(path, PATH_MAX, "%s", named);
    else
        text_put(path, PATH_MAX, "%.*seros.conf", folder_length, slurm_conf);
}

int config_load(struct config *config, struct error *error)
{
    char path[PATH_MAX];
    config_path(path);
    return config_read(config, path, error);
}

int config_check_reload(const struct config *running, const char *node, struct error *error)
{
    AUTO(config_release) struct config next = {0};
    if (config_read(&next, running->path, error) < 0)
        return -1;
    if (node && !config_find_node(&next, node))
        return fail(error, "%s has no [node %s]", next.path, node);
    if (!text_equal(next.controller, running->controller) || next.port != running->port ||
        !text_equal(next.state_dir, running->state_dir) ||
        !text_equal(next.scratch_dir, running->scratch_dir) ||
        !text_equal(next.run_dir, running->run_dir))
        return fail(error,
                    "running jobs rely on Controller, Port, StateDir, ScratchDir and RunDir; "
                    "to change one, let them end and restart");
    return 0;
}

int config_check_folder(const char *key, const char *path, struct error *error)
{
    if (root_folder_check(path, error) == 0)
        return 0;
    if (error->code == EPERM)
        TEXT_APPEND(error->text, "; give it to root with mode 755, or name another %s", key);
    return fail_in(error, "%s %s is refused", key, path);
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
