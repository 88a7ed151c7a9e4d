#include "erosd/attempts/record.h"

#include <string.h>

#include "erosd/attempts/filename.h"
#include "lib/base/path.h"
#include "lib/base/text.h"
#include "lib/job/job_paths.h"
#include "lib/stage/blobs.h"

const slurm_job_info_t *job_load(job_info_msg_t **message, uint32_t job_id, struct error *error)
{
    if (slurm_load_job(message, job_id, SHOW_ALL | SHOW_LOCAL) != SLURM_SUCCESS) {
        error_set(error, errno == ESLURM_INVALID_JOB_ID ? ESTALE : EAGAIN, "cannot load job %u: %s",
                  job_id, slurm_strerror(errno));
        return NULL;
    }
    for (uint32_t i = 0; i < (*message)->record_count; i++)
        if ((*message)->job_array[i].job_id == job_id)
            return &(*message)->job_array[i];
    error_set(error, ESTALE, "Slurm has no job %u", job_id);
    return NULL;
}

static int expand_path(json_object *record, const slurm_job_info_t *job, const char *key,
                       const char *fallback, struct error *error)
{
    char path[PATH_MAX];
    char user_name[IDENTITY_NAME_SIZE];
    const char *pattern = json_text(record, key);
    if (!filename_expand(path, *pattern ? pattern : fallback, json_text(record, "submit_dir"), job,
                         identity_name(user_name, job->user_id)))
        return fail_code(error, EINVAL, "the path for %s is too long", key);
    json_set_text(record, key, path);
    return 0;
}

/* A standard input below the root travels as one more input, unless it is one such as /dev/null. */
static void stage_stdin(json_object *record)
{
    char path[PATH_MAX];
    const char *full = json_text(record, "stdin");
    const char *rest = path_below(full, job_root(record));
    bool is_the_nodes = path_is_of_system(full) && text_equal(job_root(record), "/");
    if (!rest || is_the_nodes || !path_normalise(path, rest))
        return;
    json_append(json_child(record, "inputs"), json_object_new_string(path));
    json_set_text(record, "stdin", path);
}

/* By this a node tells whether the id is the same person's there. A bare number says nothing. */
static void name_user(json_object *record, uid_t user)
{
    char name[IDENTITY_NAME_SIZE];
    identity_name(name, user);
    if (name[strspn(name, "0123456789")])
        json_set_text(record, "user", name);
}

/*
 * A tool that submits from a project may put the job's own files in place only once sbatch has told
 * it the job's id, as submitit does. Such a tool names the log, so that it can find it. Slurm's
 * time is in whole seconds, which makes this from one second to two.
 */
static void leave_time_to_submitter(json_object *record, const slurm_job_info_t *job)
{
    if (*json_text(record, "project") && *json_text(record, "stdout"))
        json_set_integer(record, "inputs_ready_at", job->submit_time + SUBMITTER_SECONDS);
}

int record_complete(json_object *record, const slurm_job_info_t *job, int64_t mask,
                    const char *store, char digest[DIGEST_SIZE], struct error *error)
{
    const char *log = job->array_task_id == NO_VAL ? "slurm-%j.out" : "slurm-%A_%a.out";
    leave_time_to_submitter(record, job);
    if (!*json_text(record, "stderr"))
        json_set_text(record, "stderr", json_text(record, "stdout"));
    if (expand_path(record, job, "stdin", "/dev/null", error) < 0 ||
        expand_path(record, job, "stdout", log, error) < 0 ||
        expand_path(record, job, "stderr", log, error) < 0)
        return -1;
    stage_stdin(record);
    name_user(record, job->user_id);
    json_set_integer(record, "file_mode", 0666 & ~mask);
    return blobs_add_json(store, record, digest, error);
}

static void release_message(job_info_msg_t **message)
{
    slurm_free_job_info_msg(*message);
}

int record_make_again(const char *store, const struct attempt *attempt, char digest[DIGEST_SIZE],
                      struct error *error)
{
    AUTO(release_message) job_info_msg_t *message = NULL;
    const slurm_job_info_t *job = job_load(&message, (uint32_t)attempt->job_id, error);
    AUTO_JSON json_object *record = job ? job_fetch_record(job->job_id, error) : NULL;
    if (!record)
        return -1;
    if (!attempt_is_of_submission(attempt, json_text(record, "token")))
        return fail_code(error, ESTALE, "job %u is another job by now", job->job_id);
    slurm_job_info_t as_begun = *job;
    as_begun.batch_host = (char *)attempt->members[0].name;
    return record_complete(record, &as_begun, attempt->umask, store, digest, error);
}
