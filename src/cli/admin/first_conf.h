/* The eros.conf that `eros enable` writes, or adds nodes to. */
#ifndef EROS_CLI_ADMIN_FIRST_CONF_H
#define EROS_CLI_ADMIN_FIRST_CONF_H

#include <stdio.h>

#include "cli/admin/slurm_conf.h"

/*
 * Fills the texts of `file`, which has its path. `nodes` is one of Slurm's host lists, or "".
 * Without a `controller`, slurm.conf's is taken.
 */
int first_conf_draft(struct conf_file *file, const struct conf_files *slurm, const char *nodes,
                     const char *controller, FILE *notes, struct error *error);

#endif
