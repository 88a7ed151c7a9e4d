/*
 * The script that Slurm stores for one of our jobs: an interpreter line that starts eros-launch,
 * one line of JSON that records the job as submitted, then the user's script, byte for byte.
 */
#ifndef EROS_JOB_ENVELOPE_H
#define EROS_JOB_ENVELOPE_H

#include "lib/base/json.h"

#define ENVELOPE_BYTES_MAX (512U << 20) /* the most that Slurm's max_script_size allows */

/* Adds the format's version to `record`. The caller frees the result. */
char *envelope_wrap(const char *launcher, json_object *record, const char *script);

/* The user's script: inside the envelope or, if there is none, `stored` itself. */
const char *envelope_script(const char *stored);
json_object *envelope_record(const char *stored, struct error *error);

#endif
