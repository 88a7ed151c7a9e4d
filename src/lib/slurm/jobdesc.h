/*
 * This folder is where our terms meet Slurm's. The planner knows only shapes, and Slurm only its
 * job descriptor, so this moves a shape in and out of one. The plugin does that at submission and
 * erosd at each re-plan. They share the code, so that a job that was re-planned asks for the same
 * as one that was submitted so.
 *
 * Slurm has no place for a plugin's own data about a job, and other fields stand in. exclusions.h
 * keeps our steering in ExcNodeList, and record_hash.h a hash in the log's path. abi.h has all that
 * differs between Slurm's releases.
 */
#ifndef EROS_SLURM_JOBDESC_H
#define EROS_SLURM_JOBDESC_H

#include "lib/planner/planner.h"
#include "src/lib/slurm/abi.h"

#define GRES_MAX 2048

/*
 * A job that must not start yet is parked: its start time is set to this, 2100-01-01.
 * A hold would do the same, but could not be told from the user's own.
 */
#define PARKED_UNTIL ((time_t)4102444800)

/*
 * A new job that has data on one of several free nodes starts this much later, so that erosd can
 * steer it first. erosd lifts the delay when it has.
 */
#define STEERING_DELAY_SECONDS 3

/* Gives the job as submitted, and the variants its begin time and other generic resources. */
int jobdesc_read(const job_desc_msg_t *job, struct shape *base, struct variants *variants,
                 struct error *error);

/* Sets nodes, tasks, CPUs, memory and time. What the shape leaves unset becomes NO_VAL. */
void jobdesc_write_counts(job_desc_msg_t *job, const struct shape *shape);

/* Appends the TRES string for a variant's generic resources on each node. */
void jobdesc_append_gres(char gres[GRES_MAX], const struct shape *shape, const char *other_gres);

/* plan_constraint(), in a form that means the same to this release of Slurm. */
void jobdesc_constraint(char constraint[PLAN_CONSTRAINT_MAX], const struct shape *shape,
                        const struct snapshot *snapshot);

/* Takes the GPUs out of a TRES string. `others` may be NULL. False if they cannot be read. */
bool jobdesc_split_gres(const char *tres, struct shape *shape, int *gpus, char *others,
                        size_t others_size);

/* "a[1-2]" becomes "a1,a2", for the caller to free. NULL for none, too many or too long. */
char *jobdesc_expand_nodes(const char *ranged);
/* The reverse, sorted. */
char *jobdesc_compress_nodes(const char *list);
/* The same for some of the snapshot's nodes. NULL if there are none. */
char *jobdesc_name_nodes(const struct nodeset *nodes, const struct snapshot *snapshot);
/* For a placement whose required and excluded nodes are from jobdesc_expand_nodes(). */
static inline void placement_release(struct placement *placement)
{
    free((char *)placement->required_nodes);
    free((char *)placement->excluded_nodes);
}

#endif
