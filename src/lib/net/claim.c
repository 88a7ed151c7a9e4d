#include "lib/net/claim.h"

#include <string.h>

#include "lib/base/text.h"
#include "lib/net/digest.h"

void claim_of_request(char claim[CLAIM_SIZE], const char *method, const char *path,
                      const void *body, size_t size)
{
    char digest[DIGEST_SIZE];
    digest_of(digest, body, size);
    text_put(claim, CLAIM_SIZE, "%s %s %s", method, path, digest);
}

bool claim_names(const char *claim, const char *method, const char *path)
{
    const char *rest = text_after(text_after(claim, method), " ");
    return text_after(text_after(rest, path), " ");
}

void claim_of_reply(char claim[CLAIM_SIZE], const char *request_credential, long status,
                    const void *body, size_t size)
{
    char request[DIGEST_SIZE];
    char digest[DIGEST_SIZE];
    digest_of(request, request_credential, strlen(request_credential));
    digest_of(digest, body, size);
    text_put(claim, CLAIM_SIZE, "reply %s %ld %s", request, status, digest);
}
