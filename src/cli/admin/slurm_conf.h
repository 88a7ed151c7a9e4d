/*
 * slurm.conf and the files that it includes, read by Slurm's rules. libslurm cannot do this for us:
 * it exits on a file that it cannot use, and forgets where each setting stood. We keep each
 * setting's offsets, so that an edit leaves the admin's comments and layout alone.
 */
#ifndef EROS_CLI_ADMIN_SLURM_CONF_H
#define EROS_CLI_ADMIN_SLURM_CONF_H

#include <stdbool.h>
#include <stddef.h>

#include "lib/base/error.h"

#define CONF_FILES_MAX 256

struct conf_file {
    char *path;
    char *original; /* as read */
    char *text;     /* with the edits so far */
};

/* One Key=Value. An Include line is one too, with that word as its key. */
struct conf_setting {
    char *key;
    char *value; /* without quotes, escapes and continuations */
    struct conf_file *file;
    int line;
    /* Offsets in the file's text. */
    size_t start;
    size_t end;
    size_t *cuts; /* for each n, where the first n characters of the value end */
};

/* Of a line that describes nodes or a partition, only the first setting is listed. */
struct conf_files {
    struct conf_file files[CONF_FILES_MAX]; /* slurm.conf first */
    int file_count;
    struct conf_setting *settings; /* in the order in which Slurm reads them */
    size_t count;
};

/* $SLURM_CONF, else /etc/slurm/slurm.conf, else the copy that a configless slurmd keeps. */
const char *conf_default_path(void);

/* Release `conf` also after a failure. */
int conf_read(struct conf_files *conf, const char *path, struct error *error);
void conf_release(struct conf_files *conf);

bool conf_key_is(const struct conf_setting *setting, const char *key);
/* The setting that counts, which is the last, or NULL. */
const struct conf_setting *conf_find(const struct conf_files *conf, const char *key);
/* Its value, or NULL. */
const char *conf_value(const struct conf_files *conf, const char *key);
/* The primary controller's address or else its name, cut to `size`; "" if none is named. */
void conf_controller(char *host, size_t size, const struct conf_files *conf);

/* Whether this is one of the two files that slurm-eros installs for an Include line. */
bool conf_is_fragment(const char *path);

/* Replaces a span of a file's text, in memory. Every conf_setting is then made anew. */
int conf_splice(struct conf_files *conf, struct conf_file *file, size_t start, size_t end,
                const char *insert, struct error *error);

#endif
