/*
 * A job's ExcNodeList has two authors. The nodes that we add to steer it stand between double
 * commas, after the job's own: "lab,,n[2-9],,". Slurm skips empty names, and keeps the text of an
 * update as it came. So the list itself says which part is ours, whatever becomes of erosd, and a
 * list that the user sets in its place is all the user's.
 *
 * Slurm tidies the list that a job is submitted with, so only an update can add our part.
 */
#ifndef EROS_SLURM_EXCLUSIONS_H
#define EROS_SLURM_EXCLUSIONS_H

#include <stdbool.h>

/* A NULL list is an empty one. The caller frees each result, which is NULL only without memory. */
char *exclusions_with_steering(const char *own, const char *avoided);
char *exclusions_without_steering(const char *list);

bool exclusions_have_steering(const char *list);

#endif
