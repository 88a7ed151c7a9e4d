/*
 * The variables by which the processes of a distributed PyTorch program find each other: those of
 * env://, which Lightning reads too, and the PET_ ones, which are the defaults of torchrun's
 * options. PyTorch's own defaults go by the host's name, which on a desktop leads to its loopback.
 *
 * The launcher sets those of the script, and spank/eros those of each task of srun. Both list what
 * they set in MEETING_OURS, and so tell it from what the user has set, which they leave alone.
 */
#ifndef EROS_JOB_MEETING_H
#define EROS_JOB_MEETING_H

#include <stdbool.h>
#include <stdint.h>

#define MEETING_NODES "SLURM_EROS_NODES" /* NAME=ADDRESS of each of the job's, comma-separated */
#define MEETING_PORT "SLURM_EROS_PORT"
#define MEETING_OURS "SLURM_EROS_DEFAULTS" /* NAME=VALUE, comma-separated */

/* Changes a variable. A NULL value removes it. */
typedef void meeting_put(void *context, const char *name, const char *value);

int meeting_port(uint32_t job_id, int attempt);

/*
 * Both have read all of `environment` before they call `put`, and do nothing without MEETING_NODES.
 */
void meeting_prepare_script(char *const *environment, meeting_put *put, void *context);
void meeting_prepare_task(char *const *environment, char *const *command, meeting_put *put,
                          void *context);

#endif
