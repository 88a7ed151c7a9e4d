/* Finds and reads the .eros that applies in a folder. It runs as the user, never in slurmctld. */
#ifndef EROS_JOB_PROJECT_H
#define EROS_JOB_PROJECT_H

#include <limits.h>

#include "lib/base/error.h"

#define PROJECT_FILE ".eros"
#define PROJECT_TEXT_MAX 65536 /* it travels in one variable, of which Slurm allows twice this */

struct project {
    char folder[PATH_MAX];
    char *text;                   /* NULL if no .eros applies */
    char warning[PATH_MAX + 128]; /* on a nearer one that is someone else's, or "" */
};

/*
 * Takes the nearest .eros that is the user's own, in or above the submit directory. If --chdir has
 * led to a place with none, it looks from `current_dir` too, which may be NULL. Fails if the file
 * cannot be used. Start with `project` zeroed.
 */
int project_find(struct project *project, const char *submit_dir, const char *current_dir,
                 struct error *error);
void project_release(struct project *project);

/*
 * What ~ stands for, or NULL. Its links are followed, as they are in the name of a current folder:
 * a project in the home must be seen to lie there.
 */
const char *project_home(char home[PATH_MAX]);

#endif
