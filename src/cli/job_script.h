/* A job script as sbatch and the plugin would read it, and the cluster as erosd sees it. */
#ifndef EROS_CLI_JOB_SCRIPT_H
#define EROS_CLI_JOB_SCRIPT_H

#include "cli/sbatch_lines.h"
#include "lib/job/directives.h"
#include "lib/planner/planner.h"

struct job_script {
    struct directives directives;
    json_object *record; /* with the keys of job_paths.h */
    struct submission submission;
    struct snapshot snapshot;
};

/* Start with it zeroed. Without a `path` it has only the snapshot. */
int job_script_read(struct job_script *job_script, const char *path, struct error *error);
/* The same, but without a `path` it is any script that has no directive of its own. */
int job_script_read_job(struct job_script *job_script, const char *path, struct error *error);
void job_script_release(struct job_script *job_script);

struct placement job_script_placement(const struct job_script *job_script);

#endif
