/*
 * Messages between two nodes, over a connected socket. One thread writes and another reads,
 * whatever the caller is computing, so a send overlaps with work and a peer is lost only if it
 * closes or falls silent. The writer sends a heartbeat when it has nothing else, and the reader
 * takes any bytes for one, so a long message on a slow line is no silence.
 */
#ifndef EROS_KG_TEAM_LINK_H
#define EROS_KG_TEAM_LINK_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "lib/base/cleanup.h"
#include "lib/base/error.h"

enum {
    LINK_MOST_WAITING = 64, /* messages received and not yet taken */
    LINK_LARGEST_MESSAGE = 64 << 20,
    LINK_MOST_UNSENT = 256 << 20 /* bytes */
};

/* These numbers are on the wire. */
enum message_kind {
    MESSAGE_HEARTBEAT = 0,
    MESSAGE_GREETING = 1,
    MESSAGE_IDENTITY = 2, /* this and the next two: remote_graph.h */
    MESSAGE_QUESTION = 3,
    MESSAGE_ANSWER = 4,
    MESSAGE_DONE = 5,
    MESSAGE_TASK = 6, /* this and the next: team.h */
    MESSAGE_OFFER = 7,
    MESSAGE_PASS = 8, /* this and the next: text/scoring.h */
    MESSAGE_LOGITS = 9,
    MESSAGE_TRAINING = 16, /* and all that follow */
    MESSAGE_KINDS = 32
};

struct message {
    uint32_t kind, size;
    double arrived; /* clock_seconds() at its last byte */
    char bytes[];   /* followed by a NUL */
};

/* Without a link, for the handshake. The caller frees the message. Silence is ETIMEDOUT. */
int message_write(int fd, uint32_t kind, const void *bytes, size_t size, struct error *error);
struct message *message_read(int fd, size_t largest, double timeout, struct error *error);

struct link;

/* Takes over `fd`. `peer` names the other side in errors. */
struct link *link_start(int fd, const char *peer, double timeout, struct error *error);
const char *link_peer(const struct link *link);

/* What has not been sent is dropped. It takes NULL. */
void link_close(struct link *link);
#define AUTO_LINK AUTO(release_link)
void release_link(struct link **link);

/* Copies the bytes and returns. It waits only while LINK_MOST_UNSENT are queued. */
int link_send(struct link *link, uint32_t kind, const void *bytes, size_t size,
              struct error *error);

/* Fails once the peer is lost or has said that the work is done. */
int link_check(struct link *link, struct error *error);
/* 1 with a message for the caller to free, 0 if none came within `seconds`, or as link_check. */
int link_poll(struct link *link, double seconds, struct message **message, struct error *error);
/* The same, for as long as it takes. */
struct message *link_receive(struct link *link, struct error *error);

/* Tells the peer that the work is done. link_close then waits a moment for it to hang up. */
void link_say_done(struct link *link);
/* Whether the peer has said so. */
bool link_is_done(struct link *link);

#endif
