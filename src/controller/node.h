/* What erosd knows of a node from its heartbeats. Call with the controller's lock held. */
#ifndef EROS_CONTROLLER_NODE_H
#define EROS_CONTROLLER_NODE_H

#include "controller/controller.h"
#include "net/protocol.h"

#define STATE_UNKNOWN "unknown"
#define STATE_SILENT "silent"
#define STATE_SIZE 24

struct node {
    char name[NODE_NAME_MAX];
    char boot_id[BOOT_ID_SIZE];
    char state[STATE_SIZE]; /* a PRESENCE_ word, or one of the two above */
    char detail[REASON_SIZE];
    int64_t since;
    char gpu_model[64];
    int64_t gpu_count;
    int64_t gpu_memory_mib;
    bool gpu_placeholder;
    char card_features[128]; /* as last given to Slurm, to be withdrawn if the card changes */

    /* Not stored. */
    bool heard; /* since erosd started */
    double heard_at;
    double stale_since;        /* it still runs an attempt that is over; 0 if not */
    double unresponsive_since; /* its agent answers but its slurmd does not; 0 if it does */
    double changed_at;
    int64_t orders_version;
};

int nodes_load(struct controller *controller, struct error *error);
struct node *node_find(const struct controller *controller, const char *name);
void node_save(struct controller *controller, const struct node *node);
json_object *node_to_json(const struct node *node);

void node_hear(struct controller *controller, struct node *node, const json_object *heartbeat);
/* Declares silent the nodes that have not been heard for LossTimeout. */
void nodes_notice_silence(struct controller *controller);

bool node_is(const struct node *node, const char *state);
/* Off or silent: nothing can be asked of it. */
bool node_is_absent(const struct node *node);

#endif
