/* For `eros plan`: reads from a script's #SBATCH lines what sbatch would hand to the plugin. */
#ifndef EROS_CLI_SBATCH_LINES_H
#define EROS_CLI_SBATCH_LINES_H

#include "lib/job/shape.h"

struct submission {
    struct shape base;
    char *partitions;
    char *required_nodes;
    char *excluded_nodes;
    char *chdir; /* as it was typed */
    bool no_requeue;
};

int sbatch_lines_parse(struct submission *submission, const char *script, struct error *error);
void submission_release(struct submission *submission);

#endif
