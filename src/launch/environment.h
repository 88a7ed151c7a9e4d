/*
 * sbatch wrote the job's variables for the shape in which it was submitted, and srun takes them for
 * options. The attempt may run in another variant, so they are rewritten before the script starts.
 */
#ifndef EROS_LAUNCH_ENVIRONMENT_H
#define EROS_LAUNCH_ENVIRONMENT_H

#include "lib/base/json.h"

/* Sets the EROS_ variables, and mends the SLURM_ ones that a change of variant has outdated. */
void environment_prepare(const json_object *attempt, const char *work_dir);

#endif
