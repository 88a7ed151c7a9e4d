#include "cli/admin/first_conf.h"

#include <errno.h>
#include <netdb.h>
#include <string.h>

#include "cli/admin/ports.h"
#include "lib/base/cleanup.h"
#include "lib/base/file.h"
#include "lib/base/text.h"
#include "lib/config/config.h"
#include "lib/slurm/jobdesc.h"

#define HOST_MAX 160
#define HOST_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-:"
#define FILE_BYTES_MAX (16U << 20)

static bool means_loopback(const char *host)
{
    struct addrinfo *found;
    if (getaddrinfo(host, NULL, &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &found) != 0)
        return false;
    char address[NI_MAXHOST] = "";
    getnameinfo(found->ai_addr, found->ai_addrlen, address, sizeof address, NULL, 0,
                NI_NUMERICHOST);
    freeaddrinfo(found);
    return text_after(address, "127.") || text_equal(address, "::1");
}

static int write_cluster(FILE *out, const struct conf_files *slurm, const char *controller,
                         FILE *notes, struct error *error)
{
    char host[HOST_MAX];
    if (controller)
        TEXT_PUT(host, "%s", controller);
    else
        conf_controller(host, sizeof host, slurm);
    if (!*host || host[strspn(host, HOST_CHARACTERS)] || strlen(host) == HOST_MAX - 1)
        return controller ? fail(error, "'%s' is not a host name or an address", controller)
                          : fail(error, "%s names no controller; give --controller ADDRESS",
                                 slurm->files->path);
    if (means_loopback(host))
        fprintf(notes,
                "Here '%s' means the loopback address, where no other host could reach erosd. "
                "Give --controller with this host's address on the VPN.\n",
                host);
    fprintf(out,
            "# The same on the controller and on every node. See eros.conf(5).\n\n"
            "[cluster]\nController = %s\n",
            host);
    return ports_choose(out, slurm, notes, error);
}

/* The names of all NodeName lines, as one host list. */
static char *declared_nodes(const struct conf_files *slurm)
{
    char *list = NULL;
    size_t size;
    FILE *out = open_memstream(&list, &size);
    for (size_t i = 0; out && i < slurm->count; i++) {
        const struct conf_setting *setting = &slurm->settings[i];
        if (conf_key_is(setting, "NodeName") && strcasecmp(setting->value, "DEFAULT") != 0)
            fprintf(out, "%s%s", ftell(out) > 0 ? "," : "", setting->value);
    }
    release_stream(&out);
    return list;
}

static int check_nodes(const struct conf_files *slurm, const char *declared, const char *names,
                       struct error *error)
{
    /* With MaxNodeCount, nodes may join that slurm.conf does not name. */
    bool dynamic = conf_value(slurm, "MaxNodeCount");
    slurm_hosts_t hosts = slurm_hostlist_create(declared);
    int status = 0;
    for (const char *at = names; *at && status == 0; at += strspn(at, ",")) {
        char name[NODE_NAME_MAX + 1];
        TEXT_PUT(name, "%.*s", (int)strcspn(at, ","), at);
        at += strcspn(at, ",");
        if (!is_node_name(name))
            status = fail(error, "'%s' is not a node name", name);
        else if (!dynamic && (!hosts || slurm_hostlist_find(hosts, name) < 0))
            status = fail(error, "%s has no node %s; it has %s", slurm->files->path, name,
                          *declared ? declared : "none");
    }
    if (hosts)
        slurm_hostlist_destroy(hosts);
    return status;
}

static int write_nodes(FILE *out, const struct config *known, char *names, struct error *error)
{
    int count = known->node_count;
    char seen[NODE_LIST_SIZE] = "";
    for (const char *name; (name = strsep(&names, ",")) && *name;) {
        if (config_find_node(known, name) || text_list_has(seen, name))
            continue;
        if (++count > NODES_MAX)
            return fail(error, "there may be at most %d nodes", NODES_MAX);
        TEXT_APPEND(seen, "%s,", name);
        fprintf(out, "\n[node %s]\n", name);
    }
    return 0;
}

/* An eros.conf that exists is the admin's: it must be sound, and only gains sections. */
static int read_existing(struct conf_file *file, struct config *known, const char *controller,
                         struct error *error)
{
    if (!(file->original = file_read(file->path, FILE_BYTES_MAX, NULL, error)))
        return error->code == ENOENT ? 0 : -1;
    if (config_read(known, file->path, error) < 0)
        return -1;
    if (controller && !text_equal(controller, known->controller))
        return fail(error, "%s already has 'Controller = %s'; change it there", file->path,
                    known->controller);
    return 0;
}

int first_conf_draft(struct conf_file *file, const struct conf_files *slurm, const char *nodes,
                     const char *controller, FILE *notes, struct error *error)
{
    AUTO(config_release) struct config known = {0};
    AUTO_FREE char *declared = declared_nodes(slurm);
    if (!declared)
        return fail_memory(error);
    if (read_existing(file, &known, controller, error) < 0)
        return -1;
    if (!*nodes && known.node_count == 0)
        return fail(error, "name the nodes that slurm-eros is to manage; %s has %s",
                    slurm->files->path, *declared ? declared : "none");
    AUTO_FREE char *names = jobdesc_expand_nodes(nodes);
    if (*nodes && !names)
        return fail(error, "'%s' is not a list of up to %d nodes", nodes, NODES_MAX);
    if (names && check_nodes(slurm, declared, names, error) < 0)
        return -1;
    size_t size;
    FILE *out = open_memstream(&file->text, &size);
    if (!out)
        return fail_memory(error);
    fputs(file->original ? file->original : "", out);
    int status = file->original ? ports_review(&known, slurm, notes, error)
                                : write_cluster(out, slurm, controller, notes, error);
    if (status == 0)
        status = write_nodes(out, &known, names, error);
    return fclose(out) == 0 ? status : fail_memory(error);
}
