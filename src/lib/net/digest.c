#include "lib/net/digest.h"

#include <errno.h>
#include <openssl/evp.h>
#include <openssl/sha.h>
#include <pthread.h>
#include <string.h>
#include <sys/param.h>

#include "lib/base/background.h"
#include "lib/base/cleanup.h"
#include "lib/base/file.h"

#define DIGITS "0123456789abcdef"
#define BYTES_BETWEEN_CHECKS (16 << 20)

static const EVP_MD *fetched;

static void fetch(void)
{
    fetched = EVP_MD_fetch(NULL, "SHA256", NULL);
}

/* To look it up at each use would cost more than a short digest. */
static const EVP_MD *sha256(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, fetch);
    return fetched ? fetched : EVP_sha256();
}

static void write_hex(char digest[DIGEST_SIZE], const unsigned char *bytes)
{
    for (size_t i = 0; i < DIGEST_SIZE - 1; i++)
        digest[i] = DIGITS[bytes[i / 2] >> (i % 2 ? 0 : 4) & 0xf];
    digest[DIGEST_SIZE - 1] = '\0';
}

void digest_of(char digest[DIGEST_SIZE], const void *data, size_t size)
{
    unsigned char bytes[SHA256_DIGEST_LENGTH] = {0};
    EVP_Digest(data, size, bytes, NULL, sha256(), NULL);
    write_hex(digest, bytes);
}

static int advance(struct follower *follower, int fd, int64_t most, int copy_fd, bool flush)
{
    if (!follower->context &&
        (!(follower->context = EVP_MD_CTX_new()) || !EVP_DigestInit(follower->context, sha256())))
        return -1;
    unsigned char block[1 << 17];
    AUTO_BACKGROUND struct background loop = {0};
    for (ssize_t got; most > 0; most -= got) {
        background_step(&loop);
        got = pread(fd, block, (size_t)MIN(most, (int64_t)sizeof block), follower->position);
        if (got <= 0)
            return (int)got;
        int status = 0;
        if (copy_fd != NO_COPY && flush)
            status = file_write_through(copy_fd, block, (size_t)got, follower->position);
        else if (copy_fd != NO_COPY)
            status = file_write_all(copy_fd, block, (size_t)got);
        if (status < 0)
            return -1;
        EVP_DigestUpdate(follower->context, block, (size_t)got);
        follower->position += got;
    }
    return 0;
}

static void conclude(struct follower *follower, char digest[DIGEST_SIZE])
{
    unsigned char bytes[SHA256_DIGEST_LENGTH];
    EVP_DigestFinal(follower->context, bytes, NULL);
    write_hex(digest, bytes);
}

int follower_read(struct follower *follower, int fd, int64_t most)
{
    return follower_copy(follower, fd, most, NO_COPY);
}

int follower_copy(struct follower *follower, int fd, int64_t most, int copy_fd)
{
    return advance(follower, fd, most, copy_fd, false);
}

int follower_finish(struct follower *follower, int fd, char digest[DIGEST_SIZE])
{
    if (follower_read(follower, fd, INT64_MAX) < 0)
        return -1;
    conclude(follower, digest);
    return 0;
}

void follower_release(struct follower *follower)
{
    EVP_MD_CTX_free(follower->context);
}

int64_t digest_file(char digest[DIGEST_SIZE], int fd, int64_t limit, int copy_fd)
{
    return digest_file_until(digest, fd, limit, copy_fd, NULL);
}

int64_t digest_file_until(char digest[DIGEST_SIZE], int fd, int64_t limit, int copy_fd,
                          const struct stop_check *check)
{
    AUTO(follower_release) struct follower follower = {0};
    int64_t step = check ? BYTES_BETWEEN_CHECKS : limit;
    int64_t goal = 0;
    do {
        if (must_stop(check)) {
            errno = ECANCELED;
            return -1;
        }
        goal += MIN(step, limit - goal);
        if (advance(&follower, fd, goal - follower.position, copy_fd, true) < 0)
            return -1;
    } while (follower.position == goal && goal < limit);
    conclude(&follower, digest);
    return follower.position;
}

bool digest_is_valid(const char *text)
{
    return strspn(text, DIGITS) == DIGEST_SIZE - 1 && !text[DIGEST_SIZE - 1];
}
