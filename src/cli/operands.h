/* The operands that several commands take. A bad one is a usage error. */
#ifndef EROS_CLI_OPERANDS_H
#define EROS_CLI_OPERANDS_H

#include <stddef.h>

#include "lib/base/error.h"

#define JOB_OPERAND_SIZE 32

/*
 * "12", or "12_3" for a task of an array. It also takes what Slurm's commands print, and drops the
 * end: "12;cluster" from sbatch --parsable, and "12_[3-9]" from squeue.
 */
int operand_job(char id[JOB_OPERAND_SIZE], const char *operand, struct error *error);

/* Joins operands, up to the NULL that ends argv. */
int operands_join(char *joined, size_t size, char *const *operands, const char *separator,
                  struct error *error);

#endif
