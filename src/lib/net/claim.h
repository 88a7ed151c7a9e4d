/* What a credential vouches for in HTTP. Client and server must spell it alike. */
#ifndef EROS_NET_CLAIM_H
#define EROS_NET_CLAIM_H

#include <stdbool.h>
#include <stddef.h>

#define CREDENTIAL_HEADER "Munge-Credential"
#define CLAIM_SIZE 384

/* "METHOD PATH SHA256-OF-BODY" */
void claim_of_request(char claim[CLAIM_SIZE], const char *method, const char *path,
                      const void *body, size_t size);

/* Whether it is a request's claim with this method and path, whatever its body. */
bool claim_names(const char *claim, const char *method, const char *path);

/* Ties a reply to the one request that it answers, so that no other program can pose as erosd. */
void claim_of_reply(char claim[CLAIM_SIZE], const char *request_credential, long status,
                    const void *body, size_t size);

#endif
