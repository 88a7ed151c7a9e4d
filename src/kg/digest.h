/*
 * SHA-256, for telling whether a checkpoint belongs to the same inputs. A failure is remembered
 * until digest_finish, so callers check once.
 */
#ifndef EROS_KG_DIGEST_H
#define EROS_KG_DIGEST_H

#include <openssl/evp.h>

#include "lib/base/error.h"

enum {
    DIGEST_TEXT_SIZE = 65
};

/* A failure makes this NULL, and is reported by digest_finish. */
EVP_MD_CTX *digest_start(void);
void digest_add(EVP_MD_CTX **digest, const void *data, size_t size);
void digest_add_text(EVP_MD_CTX **digest, const char *text);
/* Frees the digest. */
int digest_finish(EVP_MD_CTX *digest, char text[DIGEST_TEXT_SIZE], struct error *error);

#endif
