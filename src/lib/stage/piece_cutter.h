/* Cuts a file into pieces in a thread of its own, so that its start can be sent meanwhile. */
#ifndef EROS_STAGE_PIECE_CUTTER_H
#define EROS_STAGE_PIECE_CUTTER_H

#include <pthread.h>

#include "lib/stage/pieces.h"

/* A zeroed cutter may be stopped. */
struct piece_cutter {
    int fd;
    bool has_thread;
    pthread_t thread;
    struct pieces pieces; /* the thread's own until it is done */
    struct error failure;
    pthread_mutex_t lock; /* for the rest */
    pthread_cond_t moved;
    struct pieces shown;
    int64_t shown_bytes;
    bool has_failed;
    bool must_stop;
};

#define AUTO_PIECE_CUTTER AUTO(piece_cutter_stop)

/* Takes the list that lies beside the blob instead, if `store` has one. */
void piece_cutter_start(struct piece_cutter *cutter, int fd, const char *store, const char *digest);

/*
 * Waits until the list covers `wanted` bytes of the file, and lends it out as it then is. Returns
 * how many it covers, or INT64_MAX once it is complete.
 */
int64_t piece_cutter_await(struct piece_cutter *cutter, int64_t wanted, struct pieces *so_far,
                           struct error *error);

void piece_cutter_stop(struct piece_cutter *cutter);

#endif
