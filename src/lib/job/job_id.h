/* A job as a user names it: "12", or "12_3" for a task of an array. */
#ifndef EROS_JOB_JOB_ID_H
#define EROS_JOB_JOB_ID_H

#include <stdbool.h>

#define JOB_ID_FORM "a job id such as 12, or an array task such as 12_3"

/* Only the form that Slurm prints is valid: no sign, space or leading zero. */
bool job_id_is_valid(const char *text);

#endif
