#include <errno.h>
#include <netdb.h>
#include <string.h>

#include "cli/admin/plugstack.h"
#include "cli/doctor/facts.h"
#include "cli/doctor/plugin_file.h"
#include "lib/base/text.h"

#define DEFAULT_SLURMCTLD_PORT "6817"

/* Like Slurm, it goes on to the next folder after a file of another release than `wanted`. */
static json_object *find_plugin(const char *folders, const char *name, const char *wanted)
{
    json_object *plugin = json_object_new_object();
    AUTO_FREE char *list = strdup(folders);
    for (char *rest = list, *folder; (folder = strsep(&rest, ":"));) {
        char path[PATH_MAX];
        char release[RELEASE_SIZE] = "";
        struct error error;
        TEXT_PUT(path, "%s/%s.so", folder, name);
        int status = plugin_file_release(release, path, &error);
        if (status < 0 && error.code == ENOENT)
            continue;
        json_set_text(plugin, "path", path);
        json_set_text(plugin, "release", release);
        json_set_text(plugin, "error", status < 0 ? error.text : "");
        if (status == 0 && (!wanted || text_equal(release, wanted)))
            break;
    }
    return plugin;
}

/* The release that is installed, and so will run next, is that of Slurm's own plugins. */
static void describe_plugins(json_object *facts, const char *folders)
{
    AUTO_JSON json_object *own = find_plugin(folders, "auth_munge", NULL);
    const char *release = json_text(own, "release");
    json_set_text(facts, "plugin_dir", folders);
    json_set_text(facts, "release", release);
    json_object *plugins = json_add_object(facts, "plugins");
    json_set(plugins, "job_submit", find_plugin(folders, "job_submit_eros", release));
    json_set(plugins, "node_features", find_plugin(folders, "node_features_eros", release));
}

/* A line of plugstack.conf names a file by its full path, or has it looked for in PluginDir. */
static json_object *find_spank_plugin(const char *path, const char *folders)
{
    const char *slash = *path == '/' ? strrchr(path, '/') : NULL;
    char folder[PATH_MAX];
    TEXT_PUT(folder, "%.*s", slash ? (int)(slash - path) : 0, path);
    return find_plugin(slash ? folder : folders, "spank_eros", NULL);
}

static void describe_plugstack(json_object *facts, const struct conf_files *conf)
{
    struct error error;
    json_object *described = json_add_object(facts, "plugstack");
    AUTO(plugstack_release) struct plugstack stack = {0};
    if (plugstack_read(&stack, conf, &error) < 0) {
        json_set_text(described, "error", error.text);
        return;
    }
    json_set_text(described, "path", stack.files->path);
    json_object *entries = json_add_array(described, "entries");
    for (struct plugstack_entry entry = {0}; plugstack_next(&stack, &entry);) {
        json_object *plugin =
            json_append(entries, find_spank_plugin(entry.path, json_text(facts, "plugin_dir")));
        json_set_text(plugin, "listed_as", entry.path);
        json_set_flag(plugin, "is_required", entry.is_required);
    }
}

static bool has_backup_controller(const struct conf_files *conf)
{
    int hosts = 0;
    for (size_t i = 0; i < conf->count; i++)
        if (conf_key_is(&conf->settings[i], "SlurmctldHost"))
            hosts += text_list_length(conf->settings[i].value);
    return hosts > 1 || conf_value(conf, "BackupController");
}

static void describe_controller(json_object *facts, const struct conf_files *conf)
{
    char host[NI_MAXHOST];
    conf_controller(host, sizeof host, conf);
    const char *port = conf_value(conf, "SlurmctldPort");
    if (!*host)
        return;
    json_set_text(facts, "controller", host);
    json_set_integer(facts, "port", strtol(port ? port : DEFAULT_SLURMCTLD_PORT, NULL, 10));
}

json_object *facts_of_slurm(void)
{
    static const char *const keys[] = {
        "JobSubmitPlugins",    "NodeFeaturesPlugins", "SelectType",    "GresTypes",
        "ReturnToService",     "JobRequeue",          "SuspendTime",   "SuspendProgram",
        "SuspendExcNodes",     "SuspendExcParts",     "ResumeProgram", "ResumeTimeout",
        "SchedulerParameters",
    };
    struct error error;
    json_object *facts = json_object_new_object();
    AUTO(conf_release) struct conf_files conf = {0};
    json_set_text(facts, "path", conf_default_path());
    if (conf_read(&conf, conf_default_path(), &error) < 0) {
        json_set_text(facts, "error", error.text);
        return facts;
    }
    json_object *settings = json_add_object(facts, "settings");
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        json_set_text(settings, keys[i], conf_value(&conf, keys[i]));
    const char *folders = conf_value(&conf, "PluginDir");
    describe_plugins(facts, folders ? folders : SLURM_OWN_PLUGIN_DIR);
    describe_plugstack(facts, &conf);
    describe_controller(facts, &conf);
    json_set_flag(facts, "has_backup", has_backup_controller(&conf));
    return facts;
}
