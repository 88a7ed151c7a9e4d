/* Keeps our TCP ports off those that slurm.conf gives to Slurm. */
#ifndef EROS_CLI_ADMIN_PORTS_H
#define EROS_CLI_ADMIN_PORTS_H

#include <stdio.h>

#include "cli/admin/slurm_conf.h"
#include "lib/config/config.h"

/* For a new eros.conf: writes a line for each default that Slurm uses, with a free port. */
int ports_choose(FILE *out, const struct conf_files *slurm, FILE *notes, struct error *error);

/* For one that exists, whose ports running jobs rely on: names each clash and a free port. */
int ports_review(const struct config *config, const struct conf_files *slurm, FILE *notes,
                 struct error *error);

#endif
