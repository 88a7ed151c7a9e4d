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

static void release_context(EVP_MD_CTX **context)
{
    EVP_MD_CTX_free(*context);
}

int64_t digest_file(char digest[DIGEST_SIZE], int fd, int64_t limit, int copy_fd)
{
    AUTO(release_context) EVP_MD_CTX *context = EVP_MD_CTX_new();
    if (!context || !EVP_DigestInit(context, EVP_sha256()))
        return -1;
    unsigned char block[1 << 17];
    int64_t total = 0;
    for (ssize_t got; total < limit; total += got) {
        got = pread(fd, block, (size_t)MIN(limit - total, (int64_t)sizeof block), total);
        if (got == 0)
            break;
        if (got < 0 || (copy_fd != NO_COPY && file_write_all(copy_fd, block, (size_t)got) < 0))
            return -1;
        EVP_DigestUpdate(context, block, (size_t)got);
    }
    EVP_DigestFinal(context, block, NULL);
    write_hex(digest, block);
    return total;
}

bool digest_is_valid(const char *text)
{
    return strspn(text, "0123456789abcdef") == DIGEST_SIZE - 1 && !text[DIGEST_SIZE - 1];
}
