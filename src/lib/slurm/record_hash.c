#include "lib/slurm/record_hash.h"

#include <string.h>

#include "lib/base/text.h"

#define HASH_MARK '+'

void job_token_create(char token[JOB_TOKEN_SIZE], json_object *record)
{
    const char *line = json_line(record);
    token_create(token);
    if (line)
        text_append(token, JOB_TOKEN_SIZE, "%c%016" PRIx64, HASH_MARK,
                    text_hash(TEXT_HASH_START, line));
}

/* Jobs from before tokens had a hash have none. */
static const char *hash_of(const slurm_job_info_t *job)
{
    const char *name = job->std_out ? strrchr(job->std_out, '/') : NULL;
    return name ? strchr(name, HASH_MARK) : NULL;
}

bool jobs_have_same_record(const slurm_job_info_t *one, const slurm_job_info_t *other)
{
    return one->user_id == other->user_id && hash_of(one) &&
           text_equal(hash_of(one), hash_of(other));
}
