/*
 * HTTP requests with a fresh munge credential each. A client serves one thread.
 *
 * An error's code tells the caller what to do: EAGAIN, try again; ESTALE, the attempt is over;
 * anything else, the request was refused or a local write failed.
 */
#ifndef EROS_NET_CLIENT_H
#define EROS_NET_CLIENT_H

#include <stdatomic.h>

#include "lib/base/json.h"
#include "lib/net/dial.h"
#include "lib/net/digest.h"

#define ROUTE_MAX 192
#define NO_TIMEOUT (-1)

struct client {
    void *curl;
    char base[256];
    char socket_path[256];
    /* Seconds for a whole request. 0 gives up only on a stalled one; see also NO_TIMEOUT. */
    double timeout;
    double stall_timeout;      /* optional: for how long nothing may move */
    int patience;              /* see BE_PATIENT() */
    _Atomic int64_t *uploaded; /* optional: client_upload() adds to it as it goes */
    double connect_timeout;    /* optional */
    bool takes_no_news;        /* a 204, which nothing vouches for, then reads as an empty object */
    const atomic_bool *abandon; /* optional: once true, requests fail */
    /* Optional: told of bytes as they move. It may sleep, which paces the transfer. */
    void (*on_bytes)(const struct client *client, bool outgoing, size_t size);
    void *meter;      /* on_bytes' own */
    long piece_bytes; /* optional: the most to read at once, so that a paced download is even */
    /* Optional: calls client_add_address() before each connection, since routes come and go. */
    void (*add_addresses)(struct client *client);
    const void *directory; /* add_addresses' own */
    char host[256];
    int port;
    union address addresses[DIAL_ADDRESSES_MAX];
    int address_count;
};

struct client client_for_host(const char *host, int port);
struct client client_for_socket(const char *path);
/* The client then speaks Multipath TCP, to any of the numeric addresses added and not to `host`. */
void client_add_address(struct client *client, const char *address);
void client_release(struct client *client);
/* Those of the connection that the last request used; "" if there was none. */
struct ends client_ends(const struct client *client);

/* Until the end of the block, a request has not stalled while the server is at work on it. */
#define BE_PATIENT(client)                                                                         \
    AUTO(client_end_patience) __attribute__((unused)) int *patience = client_begin_patience(client)

static inline int *client_begin_patience(struct client *client)
{
    client->patience++;
    return &client->patience;
}

static inline void client_end_patience(int *const *patience)
{
    --**patience;
}

/* These return the JSON reply, once munge has shown that root sent it. */
json_object *client_send(struct client *client, const char *method, const char *route,
                         const void *body, size_t size, struct error *error);
json_object *client_get(struct client *client, const char *route, struct error *error);
json_object *client_post(struct client *client, const char *route, json_object *body,
                         struct error *error);

/*
 * PUTs part of a file, and fails with EIO if that cannot be read. The credential covers only the
 * route, which must name the file's digest.
 */
json_object *client_upload(struct client *client, const char *route, int fd, int64_t offset,
                           int64_t size, struct error *error);

typedef int sink_t(void *context, const char *data, size_t size, struct error *error);

/* Hands the reply's bytes to `sink`, whose error ends it. Nothing vouches for them. */
int client_stream(struct client *client, const char *method, const char *route, const char *body,
                  sink_t *sink, void *context, struct error *error);

#endif
