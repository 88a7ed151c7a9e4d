/*
 * Slurm opens a job's log on the node, under a name of ours. So the name that the user asked for,
 * with its %j and the like, is expanded here by Slurm's rules.
 */
#ifndef EROS_EROSD_ATTEMPTS_FILENAME_H
#define EROS_EROSD_ATTEMPTS_FILENAME_H

#include <limits.h>
#include <stdbool.h>

#include "src/lib/slurm/abi.h"

/* Expands one of sbatch's file name patterns to an absolute path. False if that is too long. */
/* Gives an absolute path. False if that is too long. */
bool filename_expand(char path[PATH_MAX], const char *pattern, const char *folder,
                     const slurm_job_info_t *job, const char *user_name);

#endif
