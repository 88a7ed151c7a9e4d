/*
 * The resources that a job or one of its variants asks for. A count that nobody has given is UNSET.
 * sbatch can count for the whole job, for each task or for each GPU. Resolving turns those into
 * counts that still hold when a variant has another number of nodes.
 */
#ifndef EROS_JOB_SHAPE_H
#define EROS_JOB_SHAPE_H

#include "lib/base/json.h"

#define UNSET (-1)
#define CONSTRAINT_MAX 256
#define GPU_TYPE_MAX 48

/* How the job's own options asked for what its variant has. Its script expects their variables. */
#define ASKED_IN_HEADER "header" /* the variant says nothing of GPUs */
#define ASKED_GPUS "gpus"
#define ASKED_GPUS_PER_TASK "gpus-per-task"
#define ASKED_CPUS_PER_GPU "cpus-per-gpu"
#define ASKED_MEM_PER_GPU "mem-per-gpu"
#define ASKED_NTASKS_PER_GPU "ntasks-per-gpu"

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
    int spreads_to;    /* the most nodes over which shape_spread() may lay its GPUs */
    char asked_as[80]; /* the ASKED_ names that hold, comma-separated */
    char gpu_type[GPU_TYPE_MAX];
    char constraint[CONSTRAINT_MAX];

    /* Only in a base shape: resolving turns them into the fields above. */
    int gpus_per_job;
    int gpus_per_task;
    int cpus_per_gpu;
    int memory_per_gpu_mib;
    int tasks_per_gpu;
    int implies_gpus; /* 1 when gpus_per_job only follows from tasks_per_gpu */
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

/*
 * GPUs that are counted for the whole job go on as few nodes as can hold them, as Slurm has it.
 * `most_gpus` is the most that any node has.
 */
void shape_spread(struct shape *shape, int most_gpus);

bool shape_was_asked_as(const struct shape *shape, const char *name);
/*
 * The reverse of resolving: a base shape with the counts that this one was asked as, as it has
 * them.
 */
struct shape shape_shares(const struct shape *shape);

/* For a resolved shape spread over this many nodes. */
int shape_tasks_per_node(const struct shape *shape, int nodes);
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
