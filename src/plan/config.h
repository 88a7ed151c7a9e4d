/* eros.conf, which stands beside slurm.conf and is the same on every host. */
#ifndef EROS_PLAN_CONFIG_H
#define EROS_PLAN_CONFIG_H

#include <stdbool.h>

#include "base/error.h"

#define NODES_MAX 1024
#define NODE_NAME_MAX 65
#define SETTING_MAX 192

struct node_config {
    char name[NODE_NAME_MAX];
    char owners[SETTING_MAX];
};

struct config {
    char controller[SETTING_MAX];
    char listen[SETTING_MAX];
    int port;
    char state_dir[SETTING_MAX];
    char scratch_dir[SETTING_MAX];
    char run_dir[SETTING_MAX];
    char launcher[SETTING_MAX];
    int loss_timeout;
    int stop_timeout;
    int promote_after;
    bool reset_connections;
    struct node_config *nodes;
    int node_count;
};

/* Reads the file that $EROS_CONF names, else eros.conf beside $SLURM_CONF or in /etc/slurm. */
int config_load(struct config *config, struct error *error);
int config_read(struct config *config, const char *path, struct error *error);
void config_release(struct config *config);

const struct node_config *config_find_node(const struct config *config, const char *name);

#endif
