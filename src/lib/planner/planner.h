/*
 * The planner chooses a job's variant. It is a pure function of the variants, where the job may go,
 * and a snapshot of the cluster. The submit plugin, erosd and `eros plan` all call it, so they
 * agree. It runs under slurmctld's locks, so every search in it has a bound.
 *
 * The variants are tried in the script's order, and match.h finds each able to run now, later or
 * never. The first that can run now is chosen, and each before it gets a reason for the user. Other
 * jobs do not count, since to wait for those is Slurm's business. Two directives bend this: `#EROS
 * promote` takes what is free at once, and `#EROS wait` holds out for a better variant. The other
 * files ask the same question of an altered snapshot, to learn which nodes to wake, keep or avoid.
 */
#ifndef EROS_PLANNER_PLANNER_H
#define EROS_PLANNER_PLANNER_H

#include "lib/config/snapshot.h"
#include "lib/job/variants.h"

#define PLAN_CONSTRAINT_MAX 1024
#define PLAN_REASON_SIZE 256
#define NO_VARIANT (-1)

/* Where the job may go. The lists are comma-separated, and NULL when the job has none. */
struct placement {
    const char *partitions;
    const char *required_nodes;
    const char *excluded_nodes;
    const char *only_nodes;       /* if given, exactly these count as usable */
    unsigned refused;             /* a bit for each variant to pass over, for its `refusal` */
    int patience;                 /* seconds for which the job may still hold out */
    bool with_waking;             /* nodes that are waking count as usable */
    const struct nodeset *usable; /* as only_nodes */
    bool counts_jobs;             /* a node is of use only if its jobs leave room */
    bool ignores_crowding;        /* each card counts as empty */
    bool is_exclusive;            /* the job shares no node */
    bool is_due;            /* nothing else keeps it, so that #EROS promote takes what is free */
    const char *shaped_for; /* the variant that it has in Slurm's queue */
};

struct plan {
    int chosen;    /* the variant to run now: `available`, unless the job holds out */
    int fallback;  /* the last variant that the known hardware could run */
    bool hopeless; /* every node is known, and no variant could ever run */
    char reasons[VARIANTS_MAX][PLAN_REASON_SIZE]; /* for the variants that are passed over */
    int available;                                /* the best variant that can run now */
    int awaited;                                  /* the better one for which the job holds out */
    char
        holding_note[PLAN_REASON_SIZE]; /* sentences on why it does or does not; "" if it may not */
    bool settles;                       /* a better variant could run, but for other jobs */
    bool needs_erosd;     /* left alone, Slurm might start it too soon or on the wrong nodes */
    bool meets_crowding;  /* a variant up to `available` passes over a crowded card */
    struct nodeset group; /* where `available` may run, if it needs links */
    int unmeasured[2];    /* if they differ, the ends of a link that may allow a better variant */
};

void plan_job(struct plan *plan, const struct variants *variants, const struct placement *placement,
              const struct snapshot *snapshot);

bool plan_wants_measurement(const struct plan *plan);
/* How many variants, from the first on, are passed over and so have a reason. */
int plan_passed_over(const struct plan *plan, const struct variants *variants);

/* Each passed-over variant as "NAME: REASON", joined by `separator`. */
void plan_explain(char *text, size_t size, const struct plan *plan, const struct variants *variants,
                  const char *separator);

/* What Slurm gave a job. Counts are for the whole job; memory 0 is all of a node's. */
struct allocation {
    const char *partition;
    const char *nodes;
    int node_count;
    int cpus;
    int gpus_per_node;
    int64_t memory_per_node_mib;
    int minutes;
    int shaped_for; /* the variant that the job was last shaped for, or NO_VARIANT */
    bool any_links; /* to ask whether only a link is in the way */
    bool ignores_crowding;
};

/* The best variant that a real allocation satisfies, or NO_VARIANT. */
int plan_allocation(const struct variants *variants, const struct allocation *allocation,
                    const struct snapshot *snapshot);

/* The constraint that keeps Slurm to powered nodes whose cards suit the shape. */
void plan_constraint(char constraint[PLAN_CONSTRAINT_MAX], const struct shape *shape,
                     const struct snapshot *snapshot);

/*
 * The nodes to exclude, so that Slurm picks among well linked ones; the caller frees the list.
 * NULL for a job that asks for no link, whose exclusions stay its user's.
 */
char *plan_exclusions(const struct plan *plan, const struct variants *variants,
                      const struct snapshot *snapshot);

#endif
