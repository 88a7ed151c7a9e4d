/* What a plugin's file says of itself. */
#ifndef EROS_CLI_DOCTOR_PLUGIN_FILE_H
#define EROS_CLI_DOCTOR_PLUGIN_FILE_H

#include "lib/base/error.h"

#define RELEASE_SIZE 16

/*
 * The release of Slurm that a plugin was built for, as "22.05.8". The file is read, not loaded:
 * dlopen would run its code, and would give the old copy to a process that has that one.
 */
int plugin_file_release(char release[RELEASE_SIZE], const char *path, struct error *error);

#endif
