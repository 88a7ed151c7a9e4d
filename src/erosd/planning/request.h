/* What a pending job, ours or plain, asks of Slurm as it stands, in the planner's terms. */
#ifndef EROS_EROSD_PLANNING_REQUEST_H
#define EROS_EROSD_PLANNING_REQUEST_H

#include "erosd/state/controller.h"

struct job_request {
    struct shape shape;
    struct placement placement; /* which also excludes the nodes that are reserved for others */
};

/* False if its constraint is one that we cannot read. Release it either way. */
bool job_request_read(struct job_request *request, const struct controller *controller,
                      const slurm_job_info_t *info);
static inline void job_request_release(struct job_request *request)
{
    placement_release(&request->placement);
}

/* Whether it is pending, and nothing but the want of nodes is known to keep it. */
bool job_waits_for_nodes(const slurm_job_info_t *info);
/* Whether Slurm has tried to start it since it became free to. */
bool job_has_been_tried(const slurm_job_info_t *info);

#endif
