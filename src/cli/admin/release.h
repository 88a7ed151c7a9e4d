/* What slurm-eros holds in slurmctld, and how `eros disable` gives it back. */
#ifndef EROS_CLI_ADMIN_RELEASE_H
#define EROS_CLI_ADMIN_RELEASE_H

#include <stdbool.h>
#include <stdio.h>

#include "lib/base/error.h"

/* Ask this first: libslurm exits on a slurm.conf that it cannot use. */
bool slurmctld_answers(void);

/*
 * Writes a line for each thing that release_all() would do, and returns their number.
 * Fails while an #EROS job runs, since it could not end without erosd.
 */
int release_describe(FILE *notes, struct error *error);

/* Holds the waiting #EROS jobs, has erosd stand by, and resumes the nodes that it took out. */
int release_all(const char *state_dir, struct error *error);

#endif
