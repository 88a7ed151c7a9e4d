/* SHA-256, written as lower-case hexadecimal. */
#ifndef EROS_NET_DIGEST_H
#define EROS_NET_DIGEST_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define DIGEST_SIZE 65
#define NO_COPY (-1)

void digest_of(char digest[DIGEST_SIZE], const void *data, size_t size);

/*
 * Digests a file's first `limit` bytes, or all of a shorter one, and writes them to `copy_fd` too.
 * Returns their number, or -1 with errno set.
 */
int64_t digest_file(char digest[DIGEST_SIZE], int fd, int64_t limit, int copy_fd);

/* Lets long reading end early. Whoever reads asks it often, so the answer must be cheap. */
struct stop_check {
    bool (*must_stop)(void *context);
    void *context;
};

/* NULL never says so. */
static inline bool must_stop(const struct stop_check *check)
{
    return check && check->must_stop(check->context);
}

/* As digest_file(), but fails with ECANCELED once the check says so. */
int64_t digest_file_until(char digest[DIGEST_SIZE], int fd, int64_t limit, int copy_fd,
                          const struct stop_check *check);

/* Digests a file as it grows, by reading it back. A zeroed one is ready. */
struct follower {
    void *context;
    int64_t position;
};

/* One that is behind reads this many bytes for each that arrives, since a long pause is a stall. */
#define CATCH_UP_FACTOR 4

/* Reads at most `most` more bytes. These return -1 with errno set. */
int follower_read(struct follower *follower, int fd, int64_t most);
/* The same, and appends them to `copy_fd`. */
int follower_copy(struct follower *follower, int fd, int64_t most, int copy_fd);
/* Reads the rest. */
int follower_finish(struct follower *follower, int fd, char digest[DIGEST_SIZE]);
void follower_release(struct follower *follower);

bool digest_is_valid(const char *text);

#endif
