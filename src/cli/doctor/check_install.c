/* The files that every host needs. */
#include <string.h>

#include "cli/doctor/checks.h"
#include "lib/base/text.h"
#include "lib/net/protocol.h"

void check_config(struct exam *exam)
{
    if (*json_text(exam->evidence, "config_error")) {
        exam_fail(exam, json_text(exam->evidence, "here"), "%s.",
                  json_text(exam->evidence, "config_error"));
        exam_advise(exam, "Mend the file as 'man eros.conf' describes. 'eros enable' writes a "
                          "first one.");
    }
    if (json_flag(exam->evidence, "disabled")) {
        exam_fail(exam, NULL, "slurm-eros is disabled, so erosd only stands by.");
        exam_advise(exam, "Run 'eros enable'.");
    }
}

static bool differs_from_controller(const struct exam *exam, const json_object *host,
                                    const char *key)
{
    json_object *own = host_fact(host, key);
    json_object *controllers = host_fact(exam->controller, key);
    return own && controllers && !json_object_equal(own, controllers);
}

/* While a daemon is down, whoever listens on its port is sent the jobs' files. */
static void check_port(struct exam *exam, const json_object *host, const char *key, int port)
{
    const json_object *first = host_fact(host, "first_user_port");
    if (!first || port < json_object_get_int(first))
        return;
    exam_fail(exam, host_name(host), "Any user there can take %s %d, and be sent jobs' files.", key,
              port);
    if (port < FIRST_USER_PORT)
        exam_advise(exam, "Set the sysctl net.ipv4.ip_unprivileged_port_start above %d.", port);
    else
        exam_advise(exam, "Move it below %d, as 'man eros.conf' describes.", FIRST_USER_PORT);
}

void check_config_of(struct exam *exam, const json_object *host)
{
    exam->examined += host_fact(host, "config_digest") != NULL;
    if (host_is(host, ROLE_CONTROLLER))
        check_port(exam, host, "Port", exam->config->port);
    if (host_is(host, ROLE_NODE))
        check_port(exam, host, "PeerPort", exam->config->peer_port);
    if (differs_from_controller(exam, host, "config_digest")) {
        exam_warn(exam, host_name(host), "Its eros.conf differs from the controller's.");
        exam_advise(exam, "Copy the controller's there, and reload eros-agent.");
    }
}

void check_install_of(struct exam *exam, const json_object *host)
{
    const json_object *facts = json_child(host, "facts");
    exam->examined += facts != NULL;
    if (differs_from_controller(exam, host, "release")) {
        exam_warn(exam, host_name(host), "It has slurm-eros %s, and the controller %s.",
                  json_text(facts, "release"),
                  json_object_get_string(host_fact(exam->controller, "release")));
        exam_advise(exam, "Install the same release on both, and restart their daemons.");
    }
    if (host_is(host, ROLE_NODE) && host_fact(host, "launcher") &&
        !json_flag(facts, "has_launcher")) {
        exam_fail(exam, host_name(host), "It lacks %s, so no #EROS job can start there.",
                  json_text(facts, "launcher"));
        exam_advise(exam, "Install slurm-eros there, or set Launcher in eros.conf.");
    }
    JSON_FOREACH (folder, json_child(facts, "open_folders")) {
        exam_fail(exam, host_name(host), "Our daemons do not start there, since %s.",
                  json_object_get_string(folder));
        exam_advise(exam, "Give it to root with mode 755, or name another folder in eros.conf.");
    }
    if (text_equal(json_text(host, "state"), PRESENCE_DISK_FULL)) {
        exam_fail(exam, host_name(host), "Its scratch disk is full.");
        exam_advise(exam, "Make room in %s, and it returns by itself; or lower its DiskReserve.",
                    exam->config->scratch_dir);
    }
}

static void check_plugin(struct exam *exam, const json_object *host, const char *kind)
{
    const json_object *slurm = host_fact(host, "slurm");
    const json_object *plugin = json_child(json_child(slurm, "plugins"), kind);
    if (!json_child(plugin, "path")) {
        exam_fail(exam, host_name(host), "%s_eros.so is in no folder of PluginDir (%s).", kind,
                  json_text(slurm, "plugin_dir"));
        exam_advise(exam, "Install slurm-eros there, and run 'eros enable' to set PluginDir.");
    } else if (*json_text(plugin, "error")) {
        exam_fail(exam, host_name(host), "%s.", json_text(plugin, "error"));
        exam_advise(exam, "Install slurm-eros there again.");
    } else if (!text_equal(json_text(plugin, "release"), json_text(slurm, "release"))) {
        exam_fail(exam, host_name(host),
                  "%s was built for Slurm %s, but %s is installed, so Slurm's daemon will not "
                  "start with it.",
                  json_text(plugin, "path"), json_text(plugin, "release"),
                  json_text(slurm, "release"));
        exam_advise(exam, "Rebuild slurm-eros for this Slurm and install it before that daemon "
                          "restarts.");
    }
}

/* Slurm takes a SPANK plugin that was built for another micro release. */
static bool differ_in_major_release(const char *left, const char *right)
{
    const char *micro = strrchr(left, '.');
    return !micro || strncmp(left, right, (size_t)(micro - left) + 1) != 0;
}

static void check_spank_file(struct exam *exam, const json_object *host, const json_object *plugin)
{
    const char *installed = json_text(host_fact(host, "slurm"), "release");
    if (!json_child(plugin, "path")) {
        exam_fail(exam, host_name(host), "Its plugstack.conf lists %s, which is missing.",
                  json_text(plugin, "listed_as"));
        exam_advise(exam, "Install slurm-eros there, with the controller's prefix.");
    } else if (*json_text(plugin, "error")) {
        exam_fail(exam, host_name(host), "%s.", json_text(plugin, "error"));
        exam_advise(exam, "Install slurm-eros there again.");
    } else if (differ_in_major_release(json_text(plugin, "release"), installed)) {
        exam_fail(exam, host_name(host),
                  "%s was built for Slurm %s, but %s is installed, so Slurm does not load it.",
                  json_text(plugin, "path"), json_text(plugin, "release"), installed);
        exam_advise(exam, "Rebuild slurm-eros for this Slurm and install it.");
    } else if (json_flag(plugin, "is_required")) {
        exam_warn(exam, host_name(host),
                  "Its plugstack.conf has spank_eros.so as required, so an upgrade of Slurm would "
                  "stop sbatch and all jobs.");
        exam_advise(exam, "Make that line optional.");
    }
}

/* An agent of an earlier release says nothing of plugstack.conf. */
static void check_spank(struct exam *exam, const json_object *host, const json_object *stack)
{
    const json_object *entries = json_child(stack, "entries");
    if (*json_text(stack, "error")) {
        exam_fail(exam, host_name(host), "%s.", json_text(stack, "error"));
        exam_advise(exam, "Mend that file. Every user must be able to read it.");
    } else if (json_count(entries) == 1) {
        check_spank_file(exam, host, json_at(entries, 0));
    } else if (entries) {
        const char *loss = host_is(host, ROLE_NODE) ? "jobs there do not see their project's paths"
                                                    : "sbatch there does not read .eros";
        if (json_count(entries) == 0)
            exam_fail(exam, host_name(host), "%s does not list spank_eros.so, so %s.",
                      json_text(stack, "path"), loss);
        else
            exam_fail(exam, host_name(host), "%s loads spank_eros.so more than once.",
                      json_text(stack, "path"));
        exam_advise(exam, "Run 'eros enable' on the controller, and copy that file to every host.");
    }
    if (host_is(host, ROLE_NODE) && json_flag(json_child(host, "facts"), "lacks_overlayfs")) {
        exam_fail(exam, host_name(host),
                  "Its kernel lacks overlayfs, through which a job sees a cached environment.");
        exam_advise(exam,
                    "Install the modules of the kernel that runs, or reboot after an upgrade.");
    }
}

void check_plugins_of(struct exam *exam, const json_object *host)
{
    const json_object *slurm = host_fact(host, "slurm");
    if (host_is(host, ROLE_RELAY) || !json_child(slurm, "plugins"))
        return;
    exam->examined++;
    if (!*json_text(slurm, "release")) {
        exam_fail(exam, host_name(host), "Slurm's own plugins are in no folder of PluginDir (%s).",
                  json_text(slurm, "plugin_dir"));
        exam_advise(exam, "Add the folder that holds auth_munge.so to PluginDir in slurm.conf.");
        return;
    }
    check_plugin(exam, host, "node_features");
    if (host_is(host, ROLE_CONTROLLER))
        check_plugin(exam, host, "job_submit");
    check_spank(exam, host, json_child(slurm, "plugstack"));
}
