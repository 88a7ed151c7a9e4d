/*
 * Messages between the two nodes, over a connected socket. Threads read and send heartbeats
 * whatever the caller is computing, so a peer is lost only if it closes or falls silent.
 */
#ifndef EROS_KG_SPLIT_LINK_H
#define EROS_KG_SPLIT_LINK_H

#include <stddef.h>
#include <stdint.h>

#include "lib/base/error.h"

enum {
    LINK_MOST_WAITING = 64, /* messages received and not yet taken */
    LINK_LARGEST_MESSAGE = 64 << 20
};

/* These numbers are on the wire. */
enum message_kind {
    MESSAGE_HEARTBEAT = 0,
    MESSAGE_GREETING = 1,
    MESSAGE_IDENTITY = 2,
    MESSAGE_QUESTION = 3,
    MESSAGE_ANSWER = 4,
    MESSAGE_DONE = 5,
};

struct message {
    uint32_t kind, size;
    char bytes[]; /* followed by a NUL */
};

/* Without a link, for the handshake. The caller frees the message. Silence is ETIMEDOUT. */
int message_write(int fd, enum message_kind kind, const void *bytes, size_t size,
                  struct error *error);
struct message *message_read(int fd, size_t largest, double timeout, struct error *error);

struct link;

/* Takes over `fd`. `peer` names the other side in errors. */
struct link *link_start(int fd, const char *peer, double timeout, struct error *error);
void link_close(struct link *link);

int link_send(struct link *link, enum message_kind kind, const void *bytes, size_t size,
              struct error *error);
/* Fails if the peer has been lost. */
int link_check(struct link *link, struct error *error);
/* The next message, for the caller to free. Once the peer is lost, only MESSAGE_DONE is given. */
struct message *link_receive(struct link *link, struct error *error);

#endif
