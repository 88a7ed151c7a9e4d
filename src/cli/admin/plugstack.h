/*
 * spank/eros in plugstack.conf, which is Slurm's list of SPANK plugins.
 *
 * Our line goes into that file itself, even where it includes a folder as Debian's does, because
 * configless Slurm hands out no file that it includes. The line says "optional": without a required
 * plugin slurmd does not start and sbatch submits nothing, whoever's job it is. A comment on the
 * line records what else was needed to add it, so that it can be taken out exactly.
 */
#ifndef EROS_CLI_ADMIN_PLUGSTACK_H
#define EROS_CLI_ADMIN_PLUGSTACK_H

#include <limits.h>

#include "cli/admin/slurm_conf.h"

#define SPANK_PLUGIN_FILE "spank_eros.so"

struct plugstack {
    /* plugstack.conf, whose text is NULL if it is not to exist, and then those that it includes. */
    struct conf_file files[CONF_FILES_MAX];
    int file_count;
};

/* A line that loads spank/eros. */
struct plugstack_entry {
    char path[PATH_MAX]; /* a full one, or a name to look for in PluginDir */
    bool is_required;
    int file;
    /* Offsets in that file's text. The line's end is included. */
    size_t start;
    size_t end;
};

/* Reads the one that this slurm.conf uses. Release `stack` also after a failure. */
int plugstack_read(struct plugstack *stack, const struct conf_files *slurm, struct error *error);
void plugstack_release(struct plugstack *stack);

/* Finds the entry after `entry`, which starts zeroed. */
bool plugstack_next(const struct plugstack *stack, struct plugstack_entry *entry);

/* Sees that exactly one line loads spank/eros, and that it is the file `plugin`. In memory. */
int plugstack_add(struct plugstack *stack, const char *plugin, struct error *error);
/* Takes out every such line, also one that was written by hand. In memory. */
void plugstack_remove(struct plugstack *stack);

#endif
