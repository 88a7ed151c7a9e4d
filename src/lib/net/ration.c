#include "lib/net/ration.h"

#include <errno.h>

#include "lib/base/thread.h"

#define REQUESTS_MAX 512 /* each job that is starting or ending has one */
#define BYTES_MAX (64U << 20)

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static LIST_HEAD(, ration) rations;

int ration_draw(struct ration *ration, uid_t user, size_t bytes, struct error *error)
{
    if (user == 0)
        return 0;
    int requests = 0;
    size_t held = 0;
    HOLD(&lock);
    for (const struct ration *other = LIST_FIRST(&rations); other; other = LIST_NEXT(other, link))
        if (other->user == user && other != ration) {
            requests++;
            held += other->bytes;
        }
    if (requests >= REQUESTS_MAX || held >= BYTES_MAX)
        return fail_code(error, EAGAIN, "you have too many requests under way; try again");
    if (!ration->user)
        LIST_INSERT_HEAD(&rations, ration, link);
    ration->user = user;
    ration->bytes += bytes;
    return 0;
}

void ration_return(struct ration *ration)
{
    if (!ration->user)
        return;
    HOLD(&lock);
    LIST_REMOVE(ration, link);
}
