/*
 * Which nodes hold which jobs' inputs. A pending job's files have not been read, so it counts as
 * having the inputs of the last with its user, folder and paths.
 */
#ifndef EROS_SLURM_HOLDERS_H
#define EROS_SLURM_HOLDERS_H

#include "lib/base/json.h"
#include "lib/config/config.h"

#define HOLDERS_FILE "holders.json"
#define HOLDERS_KEY_SIZE 17
#define HOLDERS_MAX 8
#define HOLDERS_LIST_SIZE ((size_t)HOLDERS_MAX * (NODE_NAME_MAX + 1))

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

/* The nodes that hold these inputs, comma-separated. Returns `list`. */
const char *holders_list(char list[HOLDERS_LIST_SIZE], const json_object *holders, const char *key);

#endif
