/* Remembers the digests of files, so that one that has not changed is not read again. */
#ifndef EROS_STAGE_DIGEST_CACHE_H
#define EROS_STAGE_DIGEST_CACHE_H

#include <sys/stat.h>

#include "lib/base/error.h"
#include "lib/net/digest.h"

enum writer {
    WRITER_NONE,
    WRITER_PRESENT,
    WRITER_UNKNOWN, /* the filesystem has no leases */
};

/* Whether any process has the file open or mapped for writing. `fd` must be only for reading. */
enum writer file_writer_of(int fd);

/* Whether any change to the file from now on will alter `status`. Ask before reading it. */
bool digest_cache_is_settled(int fd, const struct stat *status);

/* For a file that was settled with this status. It may be forgotten at any time. */
void digest_cache_remember(const struct stat *status, const char *digest);
bool digest_cache_recall(const struct stat *status, char digest[DIGEST_SIZE]);

/* Writes the file only if there is news. */
int digest_cache_save(const char *path, struct error *error);
/* Ignores a file that is damaged, or of another version. */
void digest_cache_load(const char *path);

#endif
