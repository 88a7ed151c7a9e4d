/* A job's descriptor, whose memory is Slurm's. */
#ifndef EROS_PLUGINS_JOB_SUBMIT_DESCRIPTOR_H
#define EROS_PLUGINS_JOB_SUBMIT_DESCRIPTOR_H

#include "lib/base/error.h"
#include "lib/job/variants.h"
#include "src/lib/slurm/abi.h"

/* Replaces a string that Slurm owns. An empty text leaves NULL. */
void replace_string(char **field, const char *text);

/* A copy with strings of its own, which a plugin may change as it would the original. */
job_desc_msg_t descriptor_copy(const job_desc_msg_t *job);
void descriptor_release(job_desc_msg_t *copy);

/* Makes the job ask for this shape, as if its user had, and for `other_gres` on each node. */
void descriptor_set_shape(job_desc_msg_t *job, const struct shape *shape, const char *other_gres);

/* Completes the script's variants from the job, and keeps those that EROS_VARIANTS names. */
int descriptor_resolve(const job_desc_msg_t *job, struct variants *variants, struct error *error);

/* sbatch prints `message` on standard error. A plugin before us may have left one too. */
void tell_user(char **message, const char *text);
/* Tells the user, and returns the code for Slurm. */
int refuse(const job_desc_msg_t *job, const struct error *error, char **message);

#endif
