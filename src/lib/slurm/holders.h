/*
 * Which nodes hold which jobs' inputs, and how a job is made to prefer them. A pending job's files
 * have not been read, so it counts as having the inputs of the last with its user, folder and
 * paths.
 */
#ifndef EROS_SLURM_HOLDERS_H
#define EROS_SLURM_HOLDERS_H

#include "lib/planner/planner.h"

/* A node gets this feature once it has been a holder. */
#define HOLDER_FEATURE_FORMAT "cache_%s"
#define HOLDERS_FILE "holders.json"
#define HOLDERS_KEY_SIZE 17

/* From the job's record as it was submitted. Empty if it has no inputs. */
void holders_key(char key[HOLDERS_KEY_SIZE], uid_t uid, const json_object *record);

/* NULL if there are none. */
json_object *holders_load(const char *state_dir);

/* A node's word on its cache, by its own clock. */
struct holding {
    const char *node;
    const char *key; /* of the inputs that it has just staged, or empty if it does not keep them */
    int64_t began;   /* to stage them */
    int64_t horizon; /* what it has not used since may be gone */
};

int holders_note(const char *state_dir, const struct holding *holding, struct error *error);

/* Rewrites what jobdesc_constraint() gave, so that Slurm tries the holders first. */
void holders_prefer(char constraint[PLAN_CONSTRAINT_MAX], const json_object *holders,
                    const char *key, const struct shape *shape, const struct snapshot *snapshot);

/* The constraint without that preference. NULL gives NULL. */
const char *holders_strip(const char *constraint);

#endif
