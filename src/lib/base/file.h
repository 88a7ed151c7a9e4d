/*
 * Whole files and folders. A read has a limit, and a write goes to a draft that is flushed and
 * renamed into place, so a reader or a loss of power finds the old file or the new one.
 */
#ifndef EROS_BASE_FILE_H
#define EROS_BASE_FILE_H

#include <limits.h>
#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

#include "lib/base/error.h"

/* The whole file with a NUL after it, for the caller to free. `size` may be NULL. */
char *file_read(const char *path, size_t limit, size_t *size, struct error *error);

/* Returns -1 with errno set unless every byte was written. */
int file_write_all(int fd, const void *data, size_t size);

/* The same for a file of `length` bytes so far. It keeps the disk busy, so that fsync is short. */
int file_write_through(int fd, const void *data, size_t size, off_t length);

/*
 * Copies a whole file into an empty one within the kernel, which shares their blocks where the
 * filesystem can. Returns -1 with errno set.
 */
int file_copy(int source, int copy);

/* A file that replaces `path` whole, durably, or not at all. */
struct draft {
    int fd;
    char path[PATH_MAX];
    char temporary[PATH_MAX]; /* empty once committed or discarded */
};

/* The umask applies to `mode`. */
int draft_open(struct draft *draft, const char *path, mode_t mode, struct error *error);
int draft_write(struct draft *draft, const void *data, size_t size, struct error *error);
int draft_commit(struct draft *draft, struct error *error);
/* Does nothing to a zeroed or committed draft, so it suits AUTO(). */
void draft_discard(struct draft *draft);

/* Writes a whole draft in one call. */
int file_replace(const char *path, const void *data, size_t size, mode_t mode, struct error *error);

/* Whether two paths lead to one file or folder. */
bool file_is_same(const char *first, const char *second);

/* Creates a folder and any missing parents. */
int folder_create(const char *path, mode_t mode, struct error *error);
/* Removes a tree without following links. A missing one is no error. */
int folder_remove(const char *path, struct error *error);

#endif
