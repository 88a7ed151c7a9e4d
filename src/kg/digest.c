#include "kg/digest.h"

#include <string.h>

#include "lib/base/text.h"

EVP_MD_CTX *digest_start(void)
{
    EVP_MD_CTX *digest = EVP_MD_CTX_new();
    if (digest && EVP_DigestInit_ex(digest, EVP_sha256(), NULL))
        return digest;
    EVP_MD_CTX_free(digest);
    return NULL;
}

void digest_add(EVP_MD_CTX **digest, const void *data, size_t size)
{
    if (*digest && !EVP_DigestUpdate(*digest, data, size)) {
        EVP_MD_CTX_free(*digest);
        *digest = NULL;
    }
}

void digest_add_text(EVP_MD_CTX **digest, const char *text)
{
    digest_add(digest, text, strlen(text) + 1);
}

int digest_finish(EVP_MD_CTX *digest, char text[DIGEST_TEXT_SIZE], struct error *error)
{
    unsigned char bytes[DIGEST_TEXT_SIZE / 2];
    bool good = digest && EVP_DigestFinal_ex(digest, bytes, NULL);
    EVP_MD_CTX_free(digest);
    if (!good)
        return fail(error, "OpenSSL could not compute a SHA-256 digest");
    for (size_t i = 0; i < sizeof bytes; i++)
        text_put(text + 2 * i, 3, "%02x", bytes[i]);
    return 0;
}
