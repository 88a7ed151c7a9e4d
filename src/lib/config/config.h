/*
 * eros.conf, which stands beside slurm.conf and is the same on every host. Each key is a row of a
 * table in config.c: its name, its kind of value (setting.h) and its field. An unknown key or a bad
 * value refuses the whole file, with the line and the form that is wanted. A daemon never changes
 * its config; to reload, it starts afresh.
 *
 * The rest of this folder is what several programs must agree on, and none of them owns: the
 * snapshot of the cluster (snapshot.h), owners' terms and hours (terms.h, lending.h), and where
 * files lie on a node (scratch.h, inbox.h, job_view.h, job_hold.h).
 */
#ifndef EROS_CONFIG_CONFIG_H
#define EROS_CONFIG_CONFIG_H

#include <limits.h>
#include <stdbool.h>

#include "lib/base/error.h"
#include "lib/config/hours.h"
#include "lib/config/rates.h"
#include "lib/config/setting.h"
#include "lib/config/terms.h"

#define NODES_MAX 1024
#define NODE_NAME_MAX 65
#define NODE_LIST_SIZE ((size_t)NODES_MAX * NODE_NAME_MAX + 1)

/* Uploads go to the first two, so only root may be able to listen on them. */
#define DEFAULT_PORT 290
#define DEFAULT_PEER_PORT 291
#define DEFAULT_LINK_PORT 6821
#define FIRST_USER_PORT 1024

#define BUSY_LOAD_LEARNT (-1)

struct node_config {
    char name[NODE_NAME_MAX];
    int line;        /* of its section */
    bool relay_only; /* an always-on host that sends magic packets and runs no jobs */

    char owners[SETTING_MAX];
    struct terms terms;
    int busy_memory_mib;
    int busy_load; /* or BUSY_LOAD_LEARNT */
    int free_after;
    char gpu_test[SETTING_MAX];

    struct wake_methods wake;
    struct mac mac;
    struct sockaddr_in broadcast;
    char relays[SETTING_MAX];
    char wake_command[SETTING_MAX];
    struct hours quiet_hours;
    char sleep_command[SETTING_MAX];

    struct addresses addresses;
    bool multipath;
    int cache_mib;
    int disk_reserve_mib; /* negative for the default, which depends on the disk */
    bool idle_priority;
    bool count_sockets;
    struct rates rate_limit;
    struct rates link_rate;
    bool auto_throttle;
};

struct config {
    char path[PATH_MAX]; /* of the file */
    char controller[SETTING_MAX];
    char listen[SETTING_MAX];
    int port;
    char state_dir[SETTING_MAX];
    char scratch_dir[SETTING_MAX];
    char run_dir[SETTING_MAX];
    char launcher[SETTING_MAX];
    int loss_timeout;
    int stop_timeout;
    int settle_time;
    int keep_for;
    int promote_after;
    bool reset_connections;
    int wake_timeout;
    int wake_retry;
    int wake_grace;
    int sleep_after;
    struct addresses addresses;
    bool multipath;
    int link_port;
    int peer_port;
    int measure_links;
    struct node_config *nodes;
    int node_count;
};

/* The file that $EROS_CONF names, else eros.conf beside $SLURM_CONF or in /etc/slurm. */
void config_path(char path[PATH_MAX]);
/* Reads that file. */
int config_load(struct config *config, struct error *error);
int config_read(struct config *config, const char *path, struct error *error);
/* Whether a daemon that runs with `running` can go on with the file as it is now. */
int config_check_reload(const struct config *running, const char *node, struct error *error);
/* Fails, with the fix, if a user could change the folder that `key` names. */
int config_check_folder(const char *key, const char *path, struct error *error);
void config_release(struct config *config);

bool is_node_name(const char *name);
const struct node_config *config_find_node(const struct config *config, const char *name);

#endif
