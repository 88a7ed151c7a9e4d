#include "cli/doctor/facts.h"

#include <errno.h>
#include <string.h>
#include <sys/utsname.h>

#include "cli/doctor/probe.h"
#include "config.h"
#include "lib/base/file.h"
#include "lib/base/root_folder.h"
#include "lib/base/text.h"
#include "lib/net/digest.h"

#define CONFIG_FILE_MAX (4 << 20)
#define FIRST_USER_PORT_FILE "/proc/sys/net/ipv4/ip_unprivileged_port_start"

static void describe_config(json_object *facts, const struct config *config)
{
    struct error error;
    size_t size;
    char digest[DIGEST_SIZE];
    AUTO_FREE char *text = file_read(config->path, CONFIG_FILE_MAX, &size, &error);
    if (text) {
        digest_of(digest, text, size);
        json_set_text(facts, "config_digest", digest);
    }
    json_set_text(facts, "launcher", config->launcher);
    json_set_flag(facts, "has_launcher", access(config->launcher, X_OK) == 0);
    const char *const folders[] = {config->state_dir, config->scratch_dir, config->run_dir};
    json_object *open_folders = json_add_array(facts, "open_folders");
    for (size_t i = 0; i < COUNT_OF(folders); i++)
        if (root_folder_check(folders[i], &error) < 0 && error.code == EPERM)
            json_append(open_folders, json_object_new_string(error.text));
    AUTO_FREE char *first = file_read(FIRST_USER_PORT_FILE, SETTING_MAX, NULL, &error);
    json_set_integer(facts, "first_user_port", first ? strtol(first, NULL, 10) : FIRST_USER_PORT);
}

static bool file_has(const char *path, const char *part)
{
    struct error error;
    AUTO_FREE char *text = file_read(path, CONFIG_FILE_MAX, NULL, &error);
    return text && strstr(text, part);
}

/* A filesystem that is a module is loaded by its first mount, and is not listed until then. */
static void describe_kernel(json_object *facts)
{
    struct utsname kernel;
    if (uname(&kernel) < 0)
        return;
    char modules[PATH_MAX];
    TEXT_PUT(modules, "/lib/modules/%s/modules.dep", kernel.release);
    json_set_text(facts, "kernel", kernel.release);
    json_set_flag(facts, "lacks_overlayfs",
                  !file_has("/proc/filesystems", "\toverlay\n") &&
                      !file_has(modules, "/overlay.ko"));
}

static void add_probe(json_object *facts, json_object *probes, const char *daemon, const char *host,
                      int port)
{
    if (*host)
        json_set(facts, daemon, json_object_get(json_append(probes, probe_create(host, port))));
}

json_object *facts_gather(const struct config *config)
{
    json_object *facts = json_object_new_object();
    json_object *slurm = facts_of_slurm();
    json_set_integer(facts, "version", FACTS_VERSION);
    json_set_text(facts, "release", PACKAGE_VERSION);
    describe_kernel(facts);
    json_set(facts, "interfaces", facts_of_interfaces());
    AUTO_JSON json_object *probes = json_object_new_array();
    add_probe(facts, probes, "slurmctld", json_text(slurm, "controller"),
              (int)json_integer(slurm, "port"));
    json_set(facts, "slurm", slurm);
    if (config) {
        describe_config(facts, config);
        json_set(facts, "damage", facts_of_damage(config->state_dir));
        add_probe(facts, probes, "erosd", config->controller, config->port);
    }
    probes_run(probes);
    return facts;
}
