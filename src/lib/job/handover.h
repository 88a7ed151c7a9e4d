/*
 * What spank/eros finds out inside sbatch and hands to job_submit/eros, which may not look at a
 * user's files. These are variables of the job's SPANK environment, which no --export filters and
 * no job inherits. A user can send anything in them, as in a script.
 */
#ifndef EROS_JOB_HANDOVER_H
#define EROS_JOB_HANDOVER_H

#define HANDOVER_PREFIX "EROS_SBATCH_"

#define HANDOVER_HOME HANDOVER_PREFIX "HOME"
/* The submit directory, if a ".." in --chdir had to be followed through the filesystem. */
#define HANDOVER_FOLDER HANDOVER_PREFIX "FOLDER"
/* $HOME and the start of $PWD, where they go through a link, and the folder that the second is. */
#define HANDOVER_HOME_ALIAS HANDOVER_PREFIX "HOME_ALIAS"
#define HANDOVER_ALIAS HANDOVER_PREFIX "ALIAS"
#define HANDOVER_ALIASED HANDOVER_PREFIX "ALIASED"
/* The folder of the job's .eros, and that file's text. */
#define HANDOVER_PROJECT HANDOVER_PREFIX "PROJECT"
#define HANDOVER_DIRECTIVES HANDOVER_PREFIX "DIRECTIVES"
/* Why the .eros cannot be used. Slurm would ignore the failure of an optional SPANK plugin. */
#define HANDOVER_REFUSAL HANDOVER_PREFIX "REFUSAL"
/* HANDOVER_SHARED if the submit directory is the controller's, else the cause for doubt. */
#define HANDOVER_SHARING HANDOVER_PREFIX "SHARING"
#define HANDOVER_SHARED "yes"

#endif
