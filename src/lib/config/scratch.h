/*
 * The layout of ScratchDir on a node:
 *
 *   cache/       inputs and checkpoints by digest, environments, and users' ~/.cache; only for root
 *   cache.old/   folders that the cache has given up, until they are removed
 *   held/        the same for the parts that this node holds, which are flushed and never evicted
 *   inboxes/     with inbox/, where Slurm opens a job's log: see inbox.h
 *   mount-points the folders that spank/eros has made on the node, for the agent to remove
 *   reserve      room for the agent's own files once a job has filled the disk
 *   KEY/         one attempt; its state.json, overlay/ and pins of cached folders are the agent's
 *   KEY/job/     the user's: script, stdout, stderr, eros-relay, shell, exited, and the folders
 *                work/, checkpoint/ and home/
 */
#ifndef EROS_CONFIG_SCRATCH_H
#define EROS_CONFIG_SCRATCH_H

#include <limits.h>
#include <stdbool.h>

#include "lib/base/error.h"

#define SCRATCH_CACHE "cache"
#define SCRATCH_HELD "held"
#define SCRATCH_INBOX "inbox"
#define SCRATCH_INBOXES "inboxes"
#define SCRATCH_MOUNT_POINTS "mount-points"
#define SCRATCH_OVERLAY "overlay"
#define SCRATCH_ENVIRONMENTS_PIN "environments.pin"
#define SCRATCH_USER_CACHE_PIN "user-cache.pin"
#define SCRATCH_JOB "job"
#define SCRATCH_HOME SCRATCH_JOB "/home"
#define SCRATCH_WORK SCRATCH_JOB "/work"
#define SCRATCH_CHECKPOINT SCRATCH_JOB "/checkpoint"
#define SCRATCH_SCRIPT SCRATCH_JOB "/script"
#define SCRATCH_RELAY SCRATCH_JOB "/" RELAY_NAME
#define SCRATCH_SHELL SCRATCH_JOB "/shell" /* holds the script's process id */
/* Holds the wait status of a script that has ended without a SIGTERM from Slurm. */
#define SCRATCH_EXITED SCRATCH_JOB "/exited"

/* Marks an attempt's processes. srun passes SLURM_ variables on even with --export=NONE. */
#define ATTEMPT_VARIABLE "SLURM_EROS_ATTEMPT"
#define ATTEMPT_KEY_MAX 40
/* SLURM_GPUS as the launcher has set it: see plugins/spank/variables.h. */
#define GPUS_VARIABLE "SLURM_EROS_GPUS"
/* Has srun's tasks counted as the attempt's: see lib/traffic/task_prolog.c. */
#define TASK_PROLOG_VARIABLE "SLURM_TASK_PROLOG"
#define TASK_PROLOG_NAME "eros-task-prolog"

/* The name of the process that copies a script's output to its log. */
#define RELAY_NAME "eros-relay"

enum stream {
    STREAM_STDOUT,
    STREAM_STDERR,
    STREAM_COUNT,
};

const char *stream_name(enum stream stream);

/* `part` is one of the SCRATCH_ names, or a file of the agent's. */
void scratch_path(char path[PATH_MAX], const char *scratch_dir, const char *key, const char *part);
void scratch_log_path(char path[PATH_MAX], const char *scratch_dir, const char *key,
                      enum stream stream);

#define SCRATCH_FULL_REASON "the scratch disk is full"
/* A job that has filled the disk cannot end until its outputs are listed, which needs some room. */
void scratch_keep_spare(const char *scratch_dir);
void scratch_release_spare(const char *scratch_dir);

#endif
