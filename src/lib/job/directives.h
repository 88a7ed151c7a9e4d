/* Reads a job script's #EROS lines. */
#ifndef EROS_JOB_DIRECTIVES_H
#define EROS_JOB_DIRECTIVES_H

#include "lib/job/variants.h"

#define DECLARED_PATHS_MAX 256

struct directives {
    struct variants *variants; /* NULL when the script has no #EROS line */
    json_object *inputs;       /* normalised relative paths; "." is the whole folder */
    json_object *outputs;
    char warning[256]; /* on the first path that may not mean what it says, or "" */
};

/* An error starts with "line N: " and says how to mend the line. */
int directives_parse(struct directives *directives, const char *script, struct error *error);
void directives_release(struct directives *directives);

#endif
