/*
 * What a job has on the scratch disk. The kernel keeps no such account without quotas, so its
 * files are looked at one by one. They are:
 *
 *   - its attempt's folder and its ~/.cache, if it has #EROS lines;
 *   - its user's files in /tmp and /var/tmp that have changed since it started;
 *   - any other file of its user's that it has open for writing, also one without a name.
 */
#ifndef EROS_AGENT_WORK_DISK_USE_H
#define EROS_AGENT_WORK_DISK_USE_H

#include "agent/host/jobs.h"
#include "agent/state/local_attempt.h"
#include "lib/stage/reserve.h"

#define RECENT_SECONDS 60

struct job_files {
    const char *scratch_dir;
    uid_t user;
    struct timespec started;   /* files that have not changed since are not its work */
    char folder[PATH_MAX];     /* "" for a plain job */
    char user_cache[PATH_MAX]; /* or "" */
    bool is_users_only_work;   /* so the user's new temporary files can be nobody else's */
};

/* In bytes. */
struct disk_use {
    int64_t job_id;
    int64_t total;   /* with its inputs */
    int64_t written; /* in files that it has made or changed */
    int64_t recent;  /* in those that it has changed within RECENT_SECONDS */
};

/* Whether its user has no other process on this machine. */
bool job_is_users_only_work(const struct host_job *job);
/* One of `attempt` and `job` may be NULL. */
void job_files_find(struct job_files *files, const struct agent *agent,
                    const struct local_attempt *attempt, const struct host_job *job);
struct disk_use job_files_measure(const struct job_files *files, const struct host_job *job);

struct removal {
    int count;
    int64_t bytes;
    char first[NAME_MAX + 1];
};

/*
 * Removes files that a stopped job has written, until `bytes` are free again: large ones before
 * small, and of each the newest first. Its log stays, and so does all that may not be its own.
 */
struct removal job_files_remove(const struct job_files *files, const struct identity *user,
                                int64_t bytes);

/*
 * Which job has filled the disk, or NULL if none has. `lost` is how much of the free space has gone
 * within RECENT_SECONDS; if the jobs' writes do not explain that, it is the owner's doing. A job
 * that has written less than `least` is never the one.
 */
const struct disk_use *disk_use_find_filler(const struct disk_use *uses, size_t count, int64_t lost,
                                            int64_t least);

#endif
