#include "lib/net/user_quota.h"

#include <errno.h>

#include "lib/base/thread.h"

#define REQUESTS_MAX 512 /* each job that is starting or ending has one */
#define BYTES_MAX (64U << 20)

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static LIST_HEAD(, user_quota) quotas;

int user_quota_draw(struct user_quota *quota, uid_t user, size_t bytes, struct error *error)
{
    if (user == 0)
        return 0;
    int requests = 0;
    size_t held = 0;
    HOLD(&lock);
    for (const struct user_quota *other = LIST_FIRST(&quotas); other;
         other = LIST_NEXT(other, link))
        if (other->user == user && other != quota) {
            requests++;
            held += other->bytes;
        }
    if (requests >= REQUESTS_MAX || held >= BYTES_MAX)
        return fail_code(error, EAGAIN, "you have too many requests under way; try again");
    if (!quota->user)
        LIST_INSERT_HEAD(&quotas, quota, link);
    quota->user = user;
    quota->bytes += bytes;
    return 0;
}

void user_quota_return(struct user_quota *quota)
{
    if (!quota->user)
        return;
    HOLD(&lock);
    LIST_REMOVE(quota, link);
}
