/*
 * How the agent keeps the exit of a job that it stops from Slurm. While the job has a file in
 * RunDir/holds, spank/eros lets its slurmstepd go no further once a task has ended. JOB.batch holds
 * the script's step, and JOB.steps every other. What the file contains is the agent's own.
 *
 * The agent renews the file's time every second or sooner. A hold that is not renewed lapses, so
 * that no step waits for an agent that is gone for good. So does that of a job that Slurm has
 * ended.
 */
#ifndef EROS_CONFIG_JOB_HOLD_H
#define EROS_CONFIG_JOB_HOLD_H

/* These take RunDir. The second then takes the job's id, and one of the two endings. */
#define HOLDS_FOLDER "%s/holds"
#define HOLD_FILE HOLDS_FOLDER "/%lld.%s"
#define HOLD_OF_BATCH "batch"
#define HOLD_OF_STEPS "steps"

#define HOLD_LAPSE_SECONDS 60

#endif
