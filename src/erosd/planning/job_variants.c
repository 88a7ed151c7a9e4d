#include "erosd/planning/job_variants.h"

#include <errno.h>
#include <string.h>
#include <sys/param.h>

#include "lib/base/clock.h"
#include "lib/base/log.h"
#include "lib/base/text.h"
#include "lib/slurm/record_hash.h"

#define LEARNING_SECONDS 1.0 /* a flood of new jobs must not delay the notice of a lost node */
#define ALIKE_DISTANCE 64    /* a sweep's jobs stand near each other in the queue */

static bool learn_from_alike(struct controller *controller, size_t index)
{
    struct job *job = &controller->queue.jobs[index];
    for (size_t distance = 1; distance <= MIN(index, ALIKE_DISTANCE); distance++) {
        const struct job *alike = job - distance;
        if (!alike->variants || !jobs_have_same_record(job->info, alike->info))
            continue;
        HOLD(&controller->lock);
        TEXT_PUT(job->inputs_key, "%s", alike->inputs_key);
        job->variants = variants_create(alike->variants->count);
        if (job->variants)
            memcpy(job->variants, alike->variants,
                   sizeof *alike->variants +
                       (size_t)alike->variants->count * sizeof(struct variant));
        return job->variants;
    }
    return false;
}

bool learn_variants(struct controller *controller)
{
    assert(controller_is_unlocked(controller));
    double deadline = clock_seconds() + LEARNING_SECONDS;
    for (size_t i = 0; i < controller->queue.count; i++) {
        struct job *job = &controller->queue.jobs[i];
        if (!job->ours || job->variants || job->unreadable || job_has_ended(job->info) ||
            learn_from_alike(controller, i))
            continue;
        if (clock_seconds() > deadline)
            return false;
        struct error error;
        AUTO_JSON json_object *record = job_fetch_record(job->info->job_id, &error);
        struct variants *variants =
            record ? variants_from_json(json_child(record, "ladder"), &error) : NULL;
        HOLD(&controller->lock);
        job->variants = variants;
        holders_key(job->inputs_key, job->info->user_id, record);
        job->unreadable = !variants && error.code != EAGAIN;
        if (job->unreadable)
            log_line("job %u is left alone: %s", job->info->job_id, error.text);
    }
    return true;
}
