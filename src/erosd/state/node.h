/*
 * What erosd knows of a node from its heartbeats. The agent says which state the node is in. erosd
 * adds only what the agent cannot say: that it has never been heard, has fallen silent, or is being
 * woken. The hardware and the owner's terms are stored, so that jobs can be planned for a node that
 * is off. Call with the controller's lock held.
 */
#ifndef EROS_EROSD_STATE_NODE_H
#define EROS_EROSD_STATE_NODE_H

#include "erosd/machine/step.h"
#include "erosd/state/controller.h"
#include "lib/config/lending.h"
#include "lib/net/protocol.h"
#include "lib/planner/steadiness.h"

#define STATE_UNKNOWN "unknown"
#define STATE_SILENT "silent"
#define STATE_WAKING "waking"
#define STATE_MAINTENANCE "maintenance"
#define STATE_SLURMD_SILENT "slurmd_silent"
#define STATE_LAUNCH_FAULT "launch_fault"
#define STATE_SIZE 24

/* The numbers are stored. */
enum wake_phase {
    WAKE_IDLE = 0,
    WAKE_ASKED = 1,   /* Slurm is to run ResumeProgram */
    WAKE_TRYING = 2,  /* one method after another */
    WAKE_BOOTING = 3, /* its agent is heard; slurmd and the GPU's test are awaited */
};

struct wake {
    int64_t phase;
    int64_t method; /* an index into the node's list */
    int64_t since;
    int64_t failures; /* wakes in a row that led to no job */
    int64_t retry_at;
    char failure[REASON_SIZE]; /* of the last wake, until the node next comes or goes by itself */
    bool ours;                 /* the node is on because we woke it */
    bool put_to_sleep;         /* it is off because we said so */
};

struct launch_faults {
    int in_a_row;
    int rests; /* that it has been given for those */
    double rests_until;
    int64_t last_at;
    int64_t drained_at; /* by slurmd, as last counted */
    char cause[REASON_SIZE];
};

struct node {
    char name[NODE_NAME_MAX];
    bool gpu_placeholder;
    char boot_id[BOOT_ID_SIZE];
    char state[STATE_SIZE]; /* a PRESENCE_ word, or unknown or silent */
    char detail[REASON_SIZE];
    int64_t since;
    char gpu_model[64];
    int64_t gpu_count;
    int64_t gpu_memory_mib;
    char card_features[128]; /* as last given to Slurm, to be withdrawn if the card changes */
    char admin_reason[2 * REASON_SIZE];
    struct lending lending; /* as its agent last told */
    bool has_own_hours;     /* which its owner has set, and not eros.conf */
    struct wake wake;
    struct links *links;

    /* Not stored. */
    const struct node_config *config;
    struct contact *contact;
    bool heard;                 /* since erosd started */
    bool is_cut_off_from_slurm; /* it is heard, but not at its NodeAddr */
    bool has_attempts;          /* by its last report, or the reply to it */
    int gpu_taken_mib;          /* of gpu_memory_mib, by others than jobs */
    bool logged_in;
    bool has_steps;               /* of any job, current or not */
    bool has_worked;              /* since it came on */
    bool sleep_ordered;           /* it is sleepy, and Slurm can give it no more jobs */
    char taken_back[REASON_SIZE]; /* why, if its owner has */
    struct cut cut;
    struct steadiness steadiness;
    struct launch_faults launch_faults;
    int64_t sleepy_since; /* it is being put to sleep; 0 if not */
    double needed_at;     /* when someone last had a use for it */
    double packet_sent_at;
    double heard_at;
    double in_touch_since; /* with no gap between heartbeats */
    double steps_ended_at;
    double unresponsive_since; /* its agent answers but its slurmd does not; 0 if it does */
    double changed_at;
    double awaited_until; /* to be heard, after the controller's own boot */
    int64_t orders_version;
};

int nodes_load(struct controller *controller, struct error *error);
struct node *node_find(const struct controller *controller, const char *name);
void node_save(struct controller *controller, const struct node *node);
/* Slurm's record of it. NULL for a relay, or a node that slurm.conf lacks. */
const node_info_t *node_in_slurm(const struct controller *controller, const struct node *node);

void node_hear(struct controller *controller, struct node *node, const json_object *heartbeat);
/* What its heartbeat is answered with has changed, so a held one returns now. */
void node_tell(struct node *node);
/* Who is a node's peer, and who holds what it must fetch, may have changed. */
void nodes_tell_of_each_other(const struct controller *controller);
/* Call when its state or `is_cut_off_from_slurm` has changed. */
void node_follow_cut(struct node *node);
/* Declares silent the nodes that have not been heard for LossTimeout. */
void nodes_notice_silence(struct controller *controller);

bool node_is(const struct node *node, const char *state);
/* Off or silent: nothing can be asked of it. */
bool node_is_absent(const struct node *node);
/* It is on, but paused or about to be, or in its owner's use. */
bool node_is_with_owner(const struct node *node);
/* It is on, and only its hours or a pause that has an end keep it from new jobs. */
bool node_awaits_terms(const struct node *node);
/* Its last heartbeat is recent enough that the next may be on its way. */
bool node_is_in_touch(const struct controller *controller, const struct node *node);
/* The controller has just booted, and the node's tunnel may not have found it yet. */
bool node_is_awaited(const struct node *node);
/* The time now, plus the offset of its zone. */
int64_t node_local_time(const struct node *node);
/* A RateLimit holds for it now. */
bool node_is_limited(const struct node *node);
/* Its state for people, which says "waking" or "going_to_sleep" while that is so. */
const char *node_label(const struct node *node);
const char *node_detail(const struct node *node);

#endif
