#ifndef EROS_EROSD_ATTEMPTS_FILENAME_H
#define EROS_EROSD_ATTEMPTS_FILENAME_H

#include <limits.h>
#include <stdbool.h>

#include "src/lib/slurm/abi.h"

/* Expands one of sbatch's file name patterns to an absolute path. False if that is too long. */
bool filename_expand(char path[PATH_MAX], const char *pattern, const char *folder,
                     const slurm_job_info_t *job, const char *user_name);

#endif
