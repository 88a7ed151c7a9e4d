/* An HTTP server that passes a request on only when a fresh munge credential vouches for it. */
#ifndef EROS_NET_SERVER_H
#define EROS_NET_SERVER_H

#include "lib/base/json.h"
#include "lib/net/refusals.h"

#define ROUTE_ARGUMENTS_MAX 3
#define ROUTE_ARGUMENT_SIZE 80

struct request {
    uid_t sender;
    int connection;                                           /* the socket, only to ask about */
    char arguments[ROUTE_ARGUMENTS_MAX][ROUTE_ARGUMENT_SIZE]; /* what each * matched */
    const char *body;
    size_t body_size;
    json_object *json;  /* the body of a POST */
    json_object *reply; /* an empty object for the handler to fill, unless it sets a file */
    bool has_no_news;   /* answers 204 instead, which says nothing and so needs no credential */
    int reply_fd;       /* the server closes it */
    int64_t reply_offset;
    int64_t reply_size;
    void *state; /* a handler's own, between the parts of an upload */
    void (*release_state)(void *state);
};

/* Reads what a * in the route matched as a number from 0. */
int route_number(const struct request *request, int index, int64_t *number, struct error *error);

enum audience {
    ROOT_ONLY, /* first, so that a route that names none is closed */
    ANY_USER,
    /*
     * The handler gets each part of the body as it arrives, then an empty one. The credential is
     * that of an empty body, so the path must name the digest and the handler must check it.
     */
    ROOT_UPLOADS,
};

struct route {
    const char *method;
    const char *pattern;
    enum audience audience;
    /*
     * Runs in the connection's own thread, so it may wait. The error's code picks the status:
     * EINVAL 400, EACCES 403, ENOENT 404, ESTALE 410, anything else 503.
     */
    int (*handle)(void *context, struct request *request, struct error *error);
};

/* Serves until the process ends. `routes` ends with a zeroed entry. Call once for each listener. */
int server_start(int listener, const struct route *routes, void *context, struct error *error);

#endif
