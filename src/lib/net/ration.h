/* Bounds the threads and the memory that one user's requests hold. Root has no bound. */
#ifndef EROS_NET_RATION_H
#define EROS_NET_RATION_H

#include <sys/queue.h>
#include <sys/types.h>

#include "lib/base/error.h"

/* What one request holds. A zeroed one holds nothing. */
struct ration {
    uid_t user;
    size_t bytes;
    LIST_ENTRY(ration) link;
};

/* Adds bytes to it. Fails, with EAGAIN, if the user's other requests hold their fill. */
int ration_draw(struct ration *ration, uid_t user, size_t bytes, struct error *error);
void ration_return(struct ration *ration);

#endif
