/*
 * Where a job's files are, as its record has it.
 *
 * All that travels lies below one folder of the controller, the job's root: the deepest that holds
 * the submit directory, the project and every path that a directive names. For most jobs that is
 * the submit directory itself. Manifests and the record's lists are relative to the root, and on a
 * node the attempt's work folder stands for it.
 *
 *   "submit_dir"        a full path: where the script starts
 *   "root"              a full path; without it, the root is the submit directory
 *   "project"           a full path: the folder of the job's .eros, if it has one
 *   "home"              a full path: the user's home on the controller
 *   "aliases"           for each path through a link by which the user knows the home or the
 *                       project, the folder that it leads to
 *   "inputs", "outputs", "checkpoints", "live"
 *                       normalised paths below the root, which is "." itself
 *   "implicit_outputs"  true if no directive names an output; "outputs" then has the submit
 *                       directory, the project and the inputs
 *   "excludes"          patterns of fnmatch(3). One that starts with a slash is for the path below
 *                       the root, and any other for a name at any depth
 */
#ifndef EROS_JOB_JOB_PATHS_H
#define EROS_JOB_JOB_PATHS_H

#include <limits.h>

#include "lib/base/json.h"

const char *job_root(const json_object *record);
/* The submit directory, relative to the root. */
const char *job_start(const json_object *record);

/* Whether a path lies within one of a list, such as "outputs". */
bool job_list_covers(const json_object *record, const char *list, const char *path);

/* The full path of one that is relative to the root. False if it is too long. */
bool job_path_full(char full[PATH_MAX], const json_object *record, const char *path);

/* The same as its user would write it: relative if it is below the submit directory, else full. */
const char *job_path_shown(char shown[PATH_MAX], const json_object *record, const char *path);

/* Where the log of "stdout" or "stderr" is below the root. NULL if it lies elsewhere. */
const char *job_log_path(char path[PATH_MAX], const json_object *record, const char *stream);

/*
 * Whether a full path belongs to a node's own system, as /etc and /usr do. No file of a job may
 * appear there, since programs that run as root trust what they find in those folders.
 */
bool path_is_of_system(const char *full);

#endif
