/* Shows an admin what is about to change, asks, and writes it. */
#ifndef EROS_CLI_ADMIN_CHANGE_H
#define EROS_CLI_ADMIN_CHANGE_H

#include "cli/admin/slurm_conf.h"

/* Asks at the terminal. Succeeds if the change may be made. */
int consent_obtain(struct error *error);

/* A file that does not exist yet has NULL as its original, and one that is to go as its text. */
bool change_is_made_to(const struct conf_file *file);
/* Prints a unified diff, or nothing for an unchanged file. */
int change_show(const struct conf_file *file, struct error *error);
/* Prints each line as a paragraph of a list. */
void change_show_notes(const char *notes);
/* Fails if the file cannot be replaced, or if someone has edited it since it was read. */
int change_check(const struct conf_file *file, struct error *error);
/* Keeps the file's owner and mode, and writes through a symbolic link. */
int change_write(const struct conf_file *file, struct error *error);

#endif
