/*
 * The requests that a server's handlers are at work on. A client that has heard nothing for long
 * asks about its own, over a second connection, and so tells a slow disk from a dead line.
 */
#ifndef EROS_NET_BUSY_H
#define EROS_NET_BUSY_H

#include <stdbool.h>
#include <sys/queue.h>

/* Every server answers a GET of this and the digest of a request's credential with "is_busy". */
#define BUSY_ROUTE "/v1/busy/"

struct busy {
    const char *credential;
    LIST_ENTRY(busy) others;
};

void busy_begin(struct busy *busy, const char *credential);
void busy_end(struct busy *busy);
bool busy_with(const char *credential_digest);

#endif
