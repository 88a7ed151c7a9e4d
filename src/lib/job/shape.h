/* The resources that a job or one of its variants asks for. */
#ifndef EROS_JOB_SHAPE_H
#define EROS_JOB_SHAPE_H

#include "lib/base/json.h"

#define UNSET (-1)
#define CONSTRAINT_MAX 256
#define GPU_TYPE_MAX 48

struct shape {
    int nodes;
    int max_nodes;
    int tasks;
    int tasks_per_node;
    int cpus_per_task;
    int min_cpus_per_node;
    int overcommit; /* 1 when tasks share CPUs */
    int gpus_per_node;
    int vram_mib;
    int memory_mib; /* a node; 0 is all of it */
    int memory_per_cpu_mib;
    int minutes;
    int min_bandwidth_kbit; /* this and the next hold between every two of its nodes */
    int max_latency_us;
    char gpu_type[GPU_TYPE_MAX];
    char constraint[CONSTRAINT_MAX];

    /* Only in a base shape: resolving turns them into the fields above. */
    int gpus_per_job;
    int gpus_per_task;
    int cpus_per_gpu;
    int memory_per_gpu_mib;
};

struct shape shape_unset(void);

/* Sets one of a variant's options. The error says how to write it. */
int shape_set_option(struct shape *shape, const char *name, const char *value, struct error *error);

/* Reads "N" or "TYPE:N". */
bool shape_parse_gpus(struct shape *shape, const char *text, int *count);

/*
 * Fills what `variant` leaves out from `base`, the job as submitted. Counts that `base` gives
 * for the whole job are taken to mean `base_nodes` nodes, and scale with the variant.
 */
void shape_resolve(struct shape *variant, const struct shape *base, int base_nodes);

/* For a resolved shape spread over this many nodes. */
int shape_cpus_per_node(const struct shape *shape, int nodes);
int shape_total_cpus(const struct shape *shape);
int64_t shape_memory_per_node(const struct shape *shape, int nodes);
bool shape_suits_card(const struct shape *shape, int vram_mib);

/* Whether it has --min-bandwidth or --max-latency; and whether, resolved, it has nodes to link. */
bool shape_names_links(const struct shape *shape);
bool shape_needs_links(const struct shape *shape);

json_object *shape_to_json(const struct shape *shape);
struct shape shape_from_json(const json_object *object);

#endif
