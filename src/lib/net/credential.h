/* munge credentials that vouch for one text, so that they cannot be moved to another message. */
#ifndef EROS_NET_CREDENTIAL_H
#define EROS_NET_CREDENTIAL_H

#include <stddef.h>
#include <sys/types.h>

#include "lib/base/error.h"

/* A new credential for the caller to free. Its sender is the calling thread's effective user. */
char *credential_create(const char *claim, struct error *error);

/*
 * Gives the sender and the claim, which the caller must compare with what it received.
 * A forged, expired or replayed credential fails with the code EACCES.
 */
int credential_open(const char *credential, uid_t *sender, char *claim, size_t claim_size,
                    struct error *error);

#endif
