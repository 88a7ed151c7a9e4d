#include "net/digest.h"

#include <openssl/evp.h>
#include <openssl/sha.h>
#include <string.h>
#include <sys/param.h>

#include "base/cleanup.h"
#include "base/file.h"
#include "base/text.h"

static void write_hex(char digest[DIGEST_SIZE], const unsigned char *bytes)
{
    for (size_t i = 0; i < SHA256_DIGEST_LENGTH; i++)
        text_put(digest + 2 * i, 3, "%02x", bytes[i]);
}

void digest_of(char digest[DIGEST_SIZE], const void *data, size_t size)
{
    unsigned char bytes[SHA256_DIGEST_LENGTH];
    write_hex(digest, SHA256(data, size, bytes));
}

static int advance(struct follower *follower, int fd, int64_t most, int copy_fd)
{
    if (!follower->context && (!(follower->context = EVP_MD_CTX_new()) ||
                               !EVP_DigestInit(follower->context, EVP_sha256())))
        return -1;
    unsigned char block[1 << 17];
    for (ssize_t got; most > 0; most -= got) {
        got = pread(fd, block, (size_t)MIN(most, (int64_t)sizeof block), follower->position);
        if (got <= 0)
            return (int)got;
        if (copy_fd != NO_COPY &&
            file_write_through(copy_fd, block, (size_t)got, follower->position) < 0)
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
    return advance(follower, fd, most, NO_COPY);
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
    AUTO(follower_release) struct follower follower = {0};
    if (advance(&follower, fd, limit, copy_fd) < 0)
        return -1;
    conclude(&follower, digest);
    return follower.position;
}

bool digest_is_valid(const char *text)
{
    return strspn(text, "0123456789abcdef") == DIGEST_SIZE - 1 && !text[DIGEST_SIZE - 1];
}
