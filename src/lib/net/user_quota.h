/* Bounds the threads and the memory that one user's requests hold. Root has no bound. */
#ifndef EROS_NET_USER_QUOTA_H
#define EROS_NET_USER_QUOTA_H

#include <sys/queue.h>
#include <sys/types.h>

#include "lib/base/error.h"

/* What one request holds. A zeroed one holds nothing. */
struct user_quota {
    uid_t user;
    size_t bytes;
    LIST_ENTRY(user_quota) link;
};

/* Adds bytes to it. Fails, with EAGAIN, if the user's other requests hold their fill. */
int user_quota_draw(struct user_quota *quota, uid_t user, size_t bytes, struct error *error);
void user_quota_return(struct user_quota *quota);

#endif
