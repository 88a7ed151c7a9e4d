/*
 * The half that runs inside sbatch and salloc. slurmctld must not look at a user's files, so this
 * does, with the user's own rights. It finds the .eros and the home, and whether the controller has
 * the same folder, and hands that on with the job (lib/job/handover.h).
 */
#ifndef EROS_PLUGINS_SPANK_SUBMIT_H
#define EROS_PLUGINS_SPANK_SUBMIT_H

#include <slurm/spank.h>

int submit_prepare(spank_t spank);

#endif
