/*
 * The cluster as erosd last saw it, which is all that the planner knows. The plugin reads it from a
 * file, since it may make no RPC. A node is named by its place in `nodes`.
 */
#ifndef EROS_CONFIG_SNAPSHOT_H
#define EROS_CONFIG_SNAPSHOT_H

#include <limits.h>

#include "lib/base/json.h"
#include "lib/config/nodeset.h"

#define SNAPSHOT_FILE "snapshot.json"
#define SNAPSHOT_FRESH_SECONDS 10
#define FORECASTS_MAX 64
#define NOT_LIKELY INT_MAX
#define TOO_LITTLE_HISTORY (-1)

struct snapshot_node {
    const char *name;
    bool known;        /* its agent has been heard, so the hardware below is real */
    bool usable;       /* it can take work now */
    const char *state; /* for people: "on", "off", "paused", ... */
    int cpus;
    int memory_mib;
    int gpus;
    int vram_mib;
    int vram_taken_mib;    /* by others than jobs; 0 unless it is usable */
    const char *gpu_types; /* this and the next two are comma-separated */
    const char *features;
    const char *partitions;
    bool waking;   /* it is being woken, or is about to be ready */
    bool away;     /* it is off or its owner has it, so that its habits say when it returns */
    int weight;    /* Slurm fills the lightest nodes first */
    int used_cpus; /* this and the next two: by the jobs that run on it */
    int used_memory_mib;
    int used_gpus;
};

/* A figure that has not been measured is 0. */
struct snapshot_link {
    int ends[2];
    int kbit; /* a second, in the slower direction */
    int round_trip_us;
};

/* Met while `count` nodes of the pool can take work, the required ones among them. */
struct need {
    int count;
    struct nodeset pool;
    struct nodeset required;
};

/* erosd's forecast for a need of some job that may hold out. */
struct snapshot_forecast {
    struct need need;
    int likely_in; /* seconds until the chance reaches a half, NOT_LIKELY or TOO_LITTLE_HISTORY */
};

struct snapshot_partition {
    const char *name;
    bool is_default;
    int max_nodes;
    int max_minutes;
    int default_minutes;
    int default_memory_mib;
    bool default_memory_per_cpu;
};

struct snapshot {
    struct snapshot_node *nodes;
    int node_count;
    struct snapshot_partition *partitions;
    int partition_count;
    bool stale;            /* erosd has stopped renewing the file */
    json_object *document; /* owns every string above */
    struct snapshot_link *links;
    int link_count;
    struct snapshot_forecast *forecasts;
    int forecast_count;
};

json_object *snapshot_document_create(void);
void snapshot_document_add_node(json_object *document, const struct snapshot_node *node);
void snapshot_document_add_partition(json_object *document,
                                     const struct snapshot_partition *partition);
void snapshot_document_set_links(json_object *document, const struct snapshot_link *links,
                                 int count);
void snapshot_document_add_forecast(json_object *document,
                                    const struct snapshot_forecast *forecast);

/* Keeps a reference to `document`. A zeroed snapshot is a valid, empty one. */
int snapshot_open(struct snapshot *snapshot, json_object *document, struct error *error);
/* A stale snapshot still gives the hardware, but has no usable node. */
int snapshot_load(struct snapshot *snapshot, const char *state_dir, struct error *error);
void snapshot_release(struct snapshot *snapshot);

struct snapshot_node *snapshot_find(const struct snapshot *snapshot, const char *name);
/* The nodes that a comma-separated list, which may be NULL, names. */
struct nodeset snapshot_select(const struct snapshot *snapshot, const char *names);
const struct snapshot_forecast *snapshot_find_forecast(const struct snapshot *snapshot,
                                                       const struct need *need);
bool need_equal(const struct need *left, const struct need *right);
/* It can take work, or is kept from it by nothing but its owner or its start. */
bool snapshot_node_is_expected(const struct snapshot_node *node);
int snapshot_most_gpus(const struct snapshot *snapshot);
bool snapshot_any_usable(const struct snapshot *snapshot);
/* Whether a job that names these partitions, or none, may use this one. */
bool partition_is_among(const struct snapshot_partition *partition, const char *names);

#endif
