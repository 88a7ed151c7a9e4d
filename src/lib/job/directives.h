/* Reads a job script's #EROS lines. */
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
};

struct directives {
    struct variants *variants; /* NULL when the script has no #EROS line */
    struct declared_paths declared[PATH_KIND_COUNT];
    char warning[256]; /* on the first line that may not mean what it says, or "" */
};

/* An error starts with "line N: " and says how to mend the line. */
int directives_parse(struct directives *directives, const char *script, struct error *error);
void directives_release(struct directives *directives);

#endif
