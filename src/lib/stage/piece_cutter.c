#include "lib/stage/piece_cutter.h"

#include "lib/base/thread.h"

static bool show(void *argument, int64_t bytes)
{
    struct piece_cutter *cutter = argument;
    HOLD(&cutter->lock);
    cutter->shown = cutter->pieces;
    cutter->shown_bytes = bytes;
    pthread_cond_broadcast(&cutter->moved);
    return !cutter->must_stop;
}

static void *cut(void *argument)
{
    struct piece_cutter *cutter = argument;
    if (pieces_cut_watched(&cutter->pieces, cutter->fd, show, cutter, &cutter->failure) < 0) {
        HOLD(&cutter->lock);
        cutter->has_failed = true;
    }
    show(cutter, INT64_MAX);
    return NULL;
}

void piece_cutter_start(struct piece_cutter *cutter, int fd, const char *store, const char *digest)
{
    *cutter = (struct piece_cutter){
        .fd = fd, .lock = PTHREAD_MUTEX_INITIALIZER, .moved = PTHREAD_COND_INITIALIZER};
    if (pieces_load(&cutter->pieces, store, digest))
        show(cutter, INT64_MAX);
    else if (!(cutter->has_thread = pthread_create(&cutter->thread, NULL, cut, cutter) == 0))
        cut(cutter);
}

int64_t piece_cutter_await(struct piece_cutter *cutter, int64_t wanted, struct pieces *so_far,
                           struct error *error)
{
    HOLD(&cutter->lock);
    while (cutter->shown_bytes < wanted)
        pthread_cond_wait(&cutter->moved, &cutter->lock);
    if (cutter->has_failed) {
        *error = cutter->failure;
        return -1;
    }
    *so_far = cutter->shown;
    return cutter->shown_bytes;
}

void piece_cutter_stop(struct piece_cutter *cutter)
{
    if (cutter->has_thread) {
        mutex_lock(&cutter->lock);
        cutter->must_stop = true;
        mutex_unlock(&cutter->lock);
        pthread_join(cutter->thread, NULL);
    }
    pieces_release(&cutter->pieces);
}
