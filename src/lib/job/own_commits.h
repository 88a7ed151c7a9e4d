/* Whether a job commits its checkpoints itself must be known before it first does. */
#ifndef EROS_JOB_OWN_COMMITS_H
#define EROS_JOB_OWN_COMMITS_H

#include <stdbool.h>

/* Whether a line that is no comment has `eros checkpoint`, also as two quoted words of a list. */
bool script_names_commit(const char *script);

#endif
