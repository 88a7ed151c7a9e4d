/* Keeps a job's step from ending while the agent still needs it. */
#ifndef EROS_PLUGINS_SPANK_HOLD_H
#define EROS_PLUGINS_SPANK_HOLD_H

#include <slurm/spank.h>

/* In slurmstepd, once a task has ended: waits while the agent holds it (lib/config/job_hold.h). */
void hold_wait(spank_t spank);

#endif
