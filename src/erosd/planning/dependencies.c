#include "erosd/planning/dependencies.h"

#include <stdlib.h>
#include <string.h>

#include "lib/base/log.h"
#include "lib/base/text.h"

#define FAILED_MARK "(failed)"

/* Slurm prints a dependency in parts, as in "afterok:7(failed),afterany:8(unfulfilled)". */
static bool has_failed_by_mistake(const struct queue *queue, const char *part)
{
    const char *id = text_after(part, "afterok:");
    if (!id)
        return false;
    char *rest;
    const struct job *job = queue_find(queue, strtoll(id, &rest, 10));
    return text_after(rest, FAILED_MARK) && job && job->claim.is_revived &&
           (!job_has_ended(job->info) || job_is(job->info, JOB_COMPLETE));
}

char *dependency_to_renew(const struct queue *queue, const slurm_job_info_t *info)
{
    const char *part = info->dependency;
    if (!job_is(info, JOB_PENDING) || !part || !strstr(part, FAILED_MARK))
        return NULL;
    size_t size = strlen(part) + 1;
    char *renewed = calloc(size, 1);
    while (renewed && *part) {
        size_t length = strcspn(part, "(,?");
        if (text_after(part + length, FAILED_MARK) && !has_failed_by_mistake(queue, part)) {
            free(renewed);
            return NULL;
        }
        const char *separator = part + strcspn(part, ",?");
        text_append(renewed, size, "%.*s%.1s", (int)length, part, separator);
        part = *separator ? separator + 1 : separator;
    }
    return renewed;
}

int renew_dependencies(struct controller *controller, struct error *error)
{
    assert(controller_is_unlocked(controller));
    int status = 0;
    for (size_t i = 0; i < controller->queue.count; i++) {
        const slurm_job_info_t *info = controller->queue.jobs[i].info;
        AUTO_FREE char *dependency = dependency_to_renew(&controller->queue, info);
        if (!dependency)
            continue;
        job_desc_msg_t update;
        slurm_init_job_desc_msg(&update);
        update.dependency = dependency;
        if (job_update(info, &update, error) == 0)
            log_line("job %u: Slurm took a failed launch for an end, so its dependency is renewed",
                     info->job_id);
        else if (!job_has_moved_on(error))
            status = -1;
    }
    return status;
}
