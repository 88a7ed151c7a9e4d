/*
 * Reads a job script's #EROS lines, and those of a project's .eros. Each kind of line is a row of
 * `keywords` in directives.c. The text is any user's and is read inside slurmctld, so every count
 * has a limit and no file is opened. A line that is wrong refuses the job, with how to mend it.
 *
 * The rest of this folder takes the result to a job's record. variants.h completes each variant
 * from the job's #SBATCH options, and resolve_paths.h makes the paths relative to one root.
 * envelope.h puts the record into the script that Slurm stores, so that it lives just as long as
 * the job. erosd, the launcher and the agents all go by that record, and none reads the directives
 * again.
 */
#ifndef EROS_JOB_DIRECTIVES_H
#define EROS_JOB_DIRECTIVES_H

#include "lib/job/variants.h"

#define DECLARED_PATHS_MAX 256

enum path_kind {
    PATHS_INPUT,
    PATHS_OUTPUT,
    PATHS_CHECKPOINT,
    PATHS_LIVE,
    PATHS_EXCLUDE
};
#define PATH_KIND_COUNT (PATHS_EXCLUDE + 1)

/*
 * The paths of one kind, normalised. Each is "/full", "~" or "~/in/the/home", or else relative,
 * with "." for the whole folder. "./" starts a relative one that would be misread without it: a
 * name with a tilde, or a pattern that holds for that folder alone and not for any depth.
 */
struct declared_paths {
    json_object *paths;
    int lines[DECLARED_PATHS_MAX];
    bool of_project; /* the lines are those of the .eros, and relative to its folder */
};

struct directives {
    struct variants *variants; /* NULL for a plain job: no #EROS line and no .eros */
    struct declared_paths declared[PATH_KIND_COUNT];
    char warning[512]; /* on the first line that may not mean what it says, or "" */
};

/* An error starts with "line N: " and says how to mend the line. */
int directives_parse(struct directives *directives, const char *script, struct error *error);
/*
 * The same for a script that is submitted under the .eros in `project`, whose text is given. Of
 * each kind of directive, the script's lines replace the file's. An error in the file starts with
 * its path. Without a `project`, this is directives_parse().
 */
int directives_parse_over(struct directives *directives, const char *script, const char *project,
                          const char *project_text, struct error *error);
void directives_release(struct directives *directives);

#endif
