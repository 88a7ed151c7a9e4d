#include "lib/net/credential.h"

#include <errno.h>
#include <munge.h>
#include <string.h>

#include "lib/base/cleanup.h"
#include "lib/base/text.h"

char *credential_create(const char *claim, struct error *error)
{
    char *credential = NULL;
    munge_err_t status = munge_encode(&credential, NULL, claim, (int)strlen(claim));
    if (status != EMUNGE_SUCCESS)
        error_set(error, 0, "cannot get a credential from munged: %s", munge_strerror(status));
    return credential;
}

int credential_open(const char *credential, uid_t *sender, char *claim, size_t claim_size,
                    struct error *error)
{
    /* munge hands over the payload of an expired or replayed credential too. */
    AUTO_FREE void *payload = NULL;
    int length = 0;
    munge_err_t status = munge_decode(credential, NULL, &payload, &length, sender, NULL);
    if (status == EMUNGE_SOCKET)
        return fail(error, "cannot check a credential with munged: %s", munge_strerror(status));
    if (status != EMUNGE_SUCCESS)
        return fail_code(error, EACCES, "munge refused the credential: %s", munge_strerror(status));
    if (!payload || !text_put(claim, claim_size, "%.*s", length, (const char *)payload))
        return fail_code(error, EACCES, "the credential was made for something else");
    return 0;
}
