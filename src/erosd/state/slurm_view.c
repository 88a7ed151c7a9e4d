#include "erosd/state/slurm_view.h"

#include "lib/base/clock.h"

/* Longer than a round of the reconciler takes on a busy controller. */
#define SLURM_SILENT_SECONDS 8

int require_slurm_view(const struct controller *controller, struct error *error)
{
    assert(thread_holds(&controller->lock));
    return controller->snapshot.document ? 0 : fail(error, "erosd has not reached slurmctld yet");
}

int64_t slurm_silence(const struct controller *controller)
{
    double silence = clock_seconds() - controller->queue.loaded_at;
    return silence > SLURM_SILENT_SECONDS ? (int64_t)silence : 0;
}

bool may_see(const struct controller *controller, uid_t viewer, int64_t owner)
{
    return viewer == 0 || viewer == owner ||
           !(controller->cluster.settings->private_data & PRIVATE_DATA_JOBS);
}
