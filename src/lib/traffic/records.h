/*
 * What a node has counted and erosd does not have yet, summed by the minute. It goes in numbered
 * batches, each sent until it is confirmed, so that erosd can tell one that it has already.
 */
#ifndef EROS_TRAFFIC_RECORDS_H
#define EROS_TRAFFIC_RECORDS_H

#include "lib/base/json.h"
#include "lib/base/token.h"
#include "lib/traffic/interfaces.h"

#define RECORDS_VERSION 1
/* Of each kind. Past it, which takes erosd being away for hours, new rows are dropped. */
#define RECORDS_ROWS_MAX 4096

#define SOURCE_STAGING "staging"
#define SOURCE_SOCKETS "sockets"

/* Whose bytes they are. */
struct mover {
    const char *key; /* the attempt's */
    int64_t job_id;
    int64_t uid;
    const char *source;
    const char *program;
};

/* Starts zeroed. */
struct records {
    json_object *moves; /* both hold rows by what tells them apart */
    json_object *wire;
    int64_t job_bytes; /* in `moves` */
    char series[TOKEN_SIZE];
    int64_t number;
};

void records_add_move(struct records *records, time_t when, const struct mover *mover,
                      enum direction direction, int64_t bytes);
/* `gap` says why jobs' sockets were not counted, or is "". */
void records_add_wire(struct records *records, time_t when, const struct wire_bytes *bytes,
                      const char *gap);

/* A copy of the next batch as it stands, with the number that it will have. */
json_object *records_peek(struct records *records);
/* Moves all rows into the next batch. */
json_object *records_take(struct records *records);

#endif
