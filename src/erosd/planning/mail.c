#include "erosd/planning/mail.h"

/* What --mail-type=ALL asks for in every release. */
#define MAIL_ALL                                                                                   \
    (MAIL_JOB_BEGIN | MAIL_JOB_END | MAIL_JOB_FAIL | MAIL_JOB_REQUEUE | MAIL_JOB_STAGE_OUT)

/* Who names REQUEUE wants to hear of each. */
static uint16_t without_repeats(uint16_t type)
{
    return type & ~(MAIL_JOB_BEGIN | ((type & MAIL_ALL) == MAIL_ALL ? MAIL_JOB_REQUEUE : 0));
}

int drop_repeated_mails(struct controller *controller, struct error *error)
{
    for (size_t i = 0; i < controller->queue.count; i++) {
        const struct job *job = &controller->queue.jobs[i];
        const slurm_job_info_t *info = job->info;
        if (!job->ours || info->restart_cnt == 0 || job_has_ended(info) ||
            without_repeats(info->mail_type) == info->mail_type)
            continue;
        job_desc_msg_t update;
        slurm_init_job_desc_msg(&update);
        update.mail_type = without_repeats(info->mail_type);
        if (job_update(info, &update, error) < 0 && !job_has_moved_on(error))
            return -1;
    }
    return 0;
}
