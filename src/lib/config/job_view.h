/*
 * A job's view: the files as its steps see them on a node. Once the agent has staged an attempt, it
 * describes the view in RunDir/views/JOB.json, and spank/eros builds it inside slurmstepd.
 *
 *   "version"      JOB_VIEW_VERSION
 *   "key", "uid"   the attempt, and its user
 *   "is_batch_host"
 *   "submit_dir"   where the script is to start
 *   "start"        the folder that should appear there
 *   "environment"  optional: the cached folder that lies below the attempt's work folder
 *   "places"       folders before what they hold, each with
 *     "path"         where it is to appear
 *     "source"
 *     "required"     the job must not run without it
 *     "unless_own"   a folder of the user's at that path is to stay, unless it is empty
 *
 * "start", "environment" and each "source" are relative to ScratchDir.
 */
#ifndef EROS_CONFIG_JOB_VIEW_H
#define EROS_CONFIG_JOB_VIEW_H

#define JOB_VIEW_VERSION 1
#define JOB_VIEW_BYTES_MAX (16U << 20)

/* These take RunDir, and then the job's id or the attempt's key. */
#define VIEWS_FOLDER "%s/views"
#define VIEW_FILE VIEWS_FOLDER "/%lld.json"
#define VIEW_LOCK_FILE VIEWS_FOLDER "/%s.lock"

/*
 * The batch step starts before its files are there, so the launcher asks for the view when they
 * are. This variable names the abstract socket to connect to. The one reply is an object that may
 * have an "error", and a "note" for the job's log.
 */
#define VIEW_SOCKET_VARIABLE "SLURM_EROS_VIEW"
#define VIEW_REPLY_MAX 16384

#endif
