/* How good erosd's view of Slurm is, and who may share it. Call with the lock held. */
#ifndef EROS_EROSD_STATE_SLURM_VIEW_H
#define EROS_EROSD_STATE_SLURM_VIEW_H

#include "erosd/state/controller.h"

/* Fails until Slurm's state has been loaded once. */
int require_slurm_view(const struct controller *controller, struct error *error);
/* Seconds for which slurmctld has not answered, or 0 while it does. */
int64_t slurm_silence(const struct controller *controller);

/* Obeys PrivateData=jobs. */
bool may_see(const struct controller *controller, uid_t viewer, int64_t owner);

#endif
