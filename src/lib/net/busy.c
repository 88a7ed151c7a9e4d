#include "lib/net/busy.h"

#include <string.h>

#include "lib/base/text.h"
#include "lib/base/thread.h"
#include "lib/net/digest.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static LIST_HEAD(, busy) all;

void busy_begin(struct busy *busy, const char *credential)
{
    busy->credential = credential;
    HOLD(&lock);
    LIST_INSERT_HEAD(&all, busy, others);
}

void busy_end(struct busy *busy)
{
    HOLD(&lock);
    LIST_REMOVE(busy, others);
}

bool busy_with(const char *credential_digest)
{
    HOLD(&lock);
    for (const struct busy *busy = LIST_FIRST(&all); busy; busy = LIST_NEXT(busy, others)) {
        char digest[DIGEST_SIZE];
        digest_of(digest, busy->credential, strlen(busy->credential));
        if (text_equal(digest, credential_digest))
            return true;
    }
    return false;
}
