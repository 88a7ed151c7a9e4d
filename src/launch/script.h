/*
 * Runs the user's script in the attempt's scratch, as a child of the launcher (main.c).
 *
 * Most of this is about telling how the script ended. One that finishes has results to deliver, and
 * one that Slurm or the agent has stopped must run again, whatever its exit status. So the launcher
 * blocks all signals and takes them one by one. It tells the agent of each before it passes it on,
 * so that the agent knows which saves came after it, and it leaves a mark in the scratch if the
 * script has ended by itself.
 */
#ifndef EROS_LAUNCH_SCRIPT_H
#define EROS_LAUNCH_SCRIPT_H

#include "lib/base/json.h"

struct script {
    const char *text;
    char **arguments; /* the first is replaced by the script's path */
    const json_object *record;
    json_object *attempt; /* erosd's reply to the launcher */
};

/* From here on, signals wait to be passed to the script or noticed by was_terminated().
 * Those that the job sends itself are neither. */
void hold_signals(void);
bool was_terminated(void);
/* If the job's record has a --signal, its SIGTERM is no termination while Slurm lets it run on. */
void expect_warning(const json_object *record);

/* Returns the script's wait status. It `has_finished` unless Slurm's SIGTERM came first. */
int script_run(const struct script *script, bool *has_finished, struct error *error);

/* Ends this process as the script ended, so that Slurm records the same exit code or signal. */
_Noreturn void end_like(int wait_status);

#endif
