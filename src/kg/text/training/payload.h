/*
 * What training nodes send each other: a JSON header, then any number of bytes, in as many messages
 * as they need. The header travels ahead, so the time from it to the last byte measures the link,
 * with no clocks to compare.
 */
#ifndef EROS_KG_TEXT_TRAINING_PAYLOAD_H
#define EROS_KG_TEXT_TRAINING_PAYLOAD_H

#include "kg/team/link.h"
#include "lib/base/json.h"

enum {
    MESSAGE_PAYLOAD_HEADER = MESSAGE_TRAINING,
    MESSAGE_PAYLOAD_BYTES
};

/* Zeroed, it is empty. */
struct payload {
    json_object *header;
    void *bytes; /* the receiver may take them over, and leave NULL */
    size_t size, received;
    double began, ended; /* when the header and the last byte came, by clock_seconds() */
};

/* Leaves it empty. */
void payload_free(struct payload *payload);

json_object *payload_new_header(const char *kind);
/* Queues it and returns. It adds the size to `header`. */
int payload_send(struct link *link, json_object *header, const void *bytes, size_t size,
                 struct error *error);

/* Returns 1 if that makes it whole, 0 if not yet, or -1. It may have at most `largest` bytes. */
int payload_add(struct payload *payload, const struct message *message, size_t largest,
                struct error *error);
/* The same for all that has come. It waits up to `seconds` for each further message. */
int payload_receive(struct payload *payload, struct link *link, size_t largest, double seconds,
                    struct error *error);

bool payload_is(const struct payload *payload, const char *kind);

/* A header's numbers. One that is missing, of another type or out of range is not taken for 0. */
bool payload_integer(const json_object *value, int64_t least, int64_t most, int64_t *number);
bool payload_real(const json_object *value, double least, double most, double *number);

#endif
