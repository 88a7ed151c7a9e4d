/* Every difference between Slurm releases, and the host symbols that public headers leave out. */
#ifndef EROS_PLUGINS_SLURM_ABI_H
#define EROS_PLUGINS_SLURM_ABI_H

#include <slurm/slurm.h>
#include <slurm/slurm_errno.h>

#if SLURM_VERSION_MAJOR(SLURM_VERSION_NUMBER) != 22
#error "slurm-eros is written for the plugin interface of Slurm 22.05"
#endif

/* How a request for GPUs starts in a TRES string. */
#define SLURM_GPU_TRES "gres:gpu"

/* slurmctld and slurmd export these. A string handed to Slurm must come from its allocator. */
char *slurm_xstrdup(const char *text);
void slurm_xfree(void **pointer);
void slurm_error(const char *format, ...) __attribute__((format(printf, 1, 2)));

/*
 * slurmctld's last step of a requeue. It needs the job write lock, and spares a running job.
 * It is private, so it is weak: a build of Slurm that hides it must not die at the first call.
 */
void batch_requeue_fini(void *job_record) __attribute__((weak));

#endif
