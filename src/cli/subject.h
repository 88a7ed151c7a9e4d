/* A job script as sbatch and the plugin would read it, and the cluster as erosd sees it. */
#ifndef EROS_CLI_SUBJECT_H
#define EROS_CLI_SUBJECT_H

#include "cli/sbatch_lines.h"
#include "lib/job/directives.h"
#include "lib/planner/planner.h"

struct subject {
    struct directives directives;
    json_object *record; /* with the keys of job_paths.h */
    struct submission submission;
    struct snapshot snapshot;
};

/* Start with it zeroed. Without a `path` it has only the snapshot. */
int subject_read(struct subject *subject, const char *path, struct error *error);
/* The same, but without a `path` it is any script that has no directive of its own. */
int subject_read_job(struct subject *subject, const char *path, struct error *error);
void subject_release(struct subject *subject);

struct placement subject_placement(const struct subject *subject);

#endif
