/* From the paths that directives name to the keys of a job's record, which job_paths.h lists. */
#ifndef EROS_JOB_RESOLVE_PATHS_H
#define EROS_JOB_RESOLVE_PATHS_H

#include "lib/job/directives.h"

struct job_folders {
    const char *submit_dir;
    const char *project; /* the folder of its .eros, or NULL */
    const char *home;    /* NULL, or anything but a full path, if it is not known */
};

/* Looks at no file, so slurmctld may call it. An error names the line that is wrong. */
int resolve_paths(json_object *record, const struct directives *directives,
                  const struct job_folders *folders, struct error *error);

#endif
