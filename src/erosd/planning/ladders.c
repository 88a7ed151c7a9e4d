#include "erosd/planning/ladders.h"

#include <errno.h>
#include <string.h>
#include <sys/param.h>

#include "lib/base/clock.h"
#include "lib/base/log.h"
#include "lib/base/text.h"
#include "lib/slurm/kin.h"

#define LEARNING_SECONDS 1.0 /* a flood of new jobs must not delay the notice of a lost node */
#define KIN_DISTANCE 64      /* a sweep's jobs stand near each other in the queue */

static bool learn_from_kin(struct controller *controller, size_t index)
{
    struct job *job = &controller->queue.jobs[index];
    for (size_t distance = 1; distance <= MIN(index, KIN_DISTANCE); distance++) {
        const struct job *kin = job - distance;
        if (!kin->ladder || !jobs_are_kin(job->info, kin->info))
            continue;
        HOLD(&controller->lock);
        TEXT_PUT(job->inputs_key, "%s", kin->inputs_key);
        job->ladder = ladder_create(kin->ladder->count);
        if (job->ladder)
            memcpy(job->ladder, kin->ladder,
                   sizeof *kin->ladder + (size_t)kin->ladder->count * sizeof(struct variant));
        return job->ladder;
    }
    return false;
}

bool learn_ladders(struct controller *controller)
{
    double deadline = clock_seconds() + LEARNING_SECONDS;
    for (size_t i = 0; i < controller->queue.count; i++) {
        struct job *job = &controller->queue.jobs[i];
        if (!job->ours || job->ladder || job->unreadable || job_has_ended(job->info) ||
            learn_from_kin(controller, i))
            continue;
        if (clock_seconds() > deadline)
            return false;
        struct error error;
        AUTO_JSON json_object *record = job_fetch_record(job->info->job_id, &error);
        struct ladder *ladder =
            record ? ladder_from_json(json_child(record, "ladder"), &error) : NULL;
        HOLD(&controller->lock);
        job->ladder = ladder;
        holders_key(job->inputs_key, job->info->user_id, record);
        job->unreadable = !ladder && error.code != EAGAIN;
        if (job->unreadable)
            log_line("job %u is left alone: %s", job->info->job_id, error.text);
    }
    return true;
}
