/*
 * Merges our settings into slurm.conf, and takes them out again. What was changed is recorded in
 * comments at the file's end, so the record travels with every copy and backup of it:
 *
 *     #eros-undo/1 Key "now" ["before"]     without "before" for a key that we added
 *     #eros-undo/1 newline                  the file did not end in one
 */
#ifndef EROS_CLI_ADMIN_MERGE_H
#define EROS_CLI_ADMIN_MERGE_H

#include <stdio.h>

#include "cli/admin/slurm_conf.h"

#define MERGE_HEADING "# Added by 'eros enable'. 'eros disable' undoes what is recorded below."
#define UNDO_PREFIX "#eros-undo/"
#define UNDO_VERSION "1"

enum power_save {
    POWER_SAVE_LEAVE,
    POWER_SAVE_ADD, /* fails if slurm.conf has other programs */
    POWER_SAVE_REPLACE,
};

/* `examples` is the folder of our two fragments. Each line of `notes` is for the admin to heed. */
int conf_merge(struct conf_files *conf, const char *examples, enum power_save power_save,
               FILE *notes, struct error *error);
/* Also undoes what was enabled by hand. Edits made since are kept. */
int conf_unmerge(struct conf_files *conf, FILE *notes, struct error *error);

/* The first power-save program in slurm.conf that is ours, or that is not. */
const struct conf_setting *conf_power_program(const struct conf_files *conf, bool ours);

#endif
