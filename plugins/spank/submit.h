/* The half that runs inside sbatch and salloc. */
#ifndef EROS_PLUGINS_SPANK_SUBMIT_H
#define EROS_PLUGINS_SPANK_SUBMIT_H

#include <slurm/spank.h>

int submit_prepare(spank_t spank);

#endif
