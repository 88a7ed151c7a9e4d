/* Edits of slurm.conf that leave every other byte as it is. Each ends the life of all settings. */
#ifndef EROS_CLI_ADMIN_CONF_EDIT_H
#define EROS_CLI_ADMIN_CONF_EDIT_H

#include "cli/admin/slurm_conf.h"

int conf_set(struct conf_files *conf, const struct conf_setting *setting, const char *value,
             struct error *error);
/* Takes its line too, if nothing else is on it. */
int conf_remove(struct conf_files *conf, const struct conf_setting *setting, struct error *error);
/* Adds lines to slurm.conf itself, with the line ends that it has. It must end in one. */
int conf_append(struct conf_files *conf, const char *lines, struct error *error);

/* What separates the items of this key's value, or NULL if it is no list. */
const char *list_separator(const char *key);
/* These return a new list. "job_submit/a" is the same item as "a", and "a=1" as "a=2". */
char *list_union(const char *list, const char *items, const char *separator);
char *list_without(const char *list, const char *items, const char *separator);

#endif
