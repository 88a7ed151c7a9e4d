/* A real server on the loopback address, with credentials that need no munged and are all root's.
 */
#ifndef EROS_TESTS_UNIT_LOOPBACK_H
#define EROS_TESTS_UNIT_LOOPBACK_H

#include <netinet/in.h>

#include "lib/base/text.h"
#include "lib/net/credential.h"
#include "lib/net/server.h"

char *credential_create(const char *claim, struct error *failure __attribute__((unused)))
{
    return text_format("%08x%s", arc4random(), claim);
}

int credential_open(const char *credential, uid_t *sender, char *claim, size_t claim_size,
                    struct error *failure __attribute__((unused)))
{
    *sender = 0;
    return text_put(claim, claim_size, "%s", credential + 8) ? 0 : -1;
}

static inline int loopback_listen(int *port)
{
    struct sockaddr_in address = {AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    socklen_t size = sizeof address;
    int listener = socket(AF_INET, SOCK_STREAM, 0);
    if (listener < 0 || bind(listener, (struct sockaddr *)&address, size) < 0 ||
        listen(listener, 8) < 0 || getsockname(listener, (struct sockaddr *)&address, &size) < 0)
        abort();
    *port = ntohs(address.sin_port);
    return listener;
}

/* Returns the port. */
static inline int loopback_serve(const struct route *routes)
{
    struct error failure;
    int port;
    if (server_start(loopback_listen(&port), routes, NULL, &failure) < 0)
        abort();
    return port;
}

#endif
