/*
 * All that erosd knows, in one struct that every thread shares. Some of it is a copy of Slurm's
 * state, which the reconciler loads each round (cluster.h, queue.h). Some is what the agents report
 * (node.h). The rest is erosd's own: the attempts (attempts.h), which are stored before they are
 * acted on (store.h).
 *
 * There are two locks, so that a heartbeat never waits while an attempt is flushed to disk. `lock`
 * guards all but `config`, `blobs` and the store, which has a lock of its own. Nobody holds it over
 * a call to Slurm, a user's file or the storing of an attempt. `posting` is taken first, and is
 * held for the whole of an attempt's change, storing included. An attempt, and the list of them,
 * change only while both are held, so either is enough to read them.
 */
#ifndef EROS_EROSD_STATE_CONTROLLER_H
#define EROS_EROSD_STATE_CONTROLLER_H

#include <assert.h>
#include <limits.h>
#include <stdatomic.h>

#include "erosd/state/cluster.h"
#include "erosd/state/queue.h"
#include "erosd/state/store.h"
#include "lib/base/thread.h"
#include "lib/config/config.h"

struct attempt;
struct checkup;
struct history;
struct node;
struct traffic;
struct departure;

struct controller {
    struct config config;
    char blobs[PATH_MAX];
    time_t started;

    pthread_mutex_t posting; /* taken before `lock` */
    pthread_mutex_t lock;
    pthread_cond_t news; /* an attempt changed; launchers wait for it */
    pthread_cond_t work; /* wakes the reconciler early */
    bool has_work;
    atomic_bool wants_reasons; /* Slurm changes a job's reason without noting that as a change */
    double round_at;           /* when the reconciler last finished a round */

    struct store *store;
    struct node *nodes;       /* one for each of config.nodes */
    struct attempt *attempts; /* see attempts.h */
    json_object *lost_jobs;   /* a set of the ids of jobs whose attempts the store has lost */
    struct checkup *checkup;
    struct history *history;
    struct traffic *traffic;
    struct departure *departures; /* see power/yield.h */

    /* Only the reconciler writes these, so it may read them without the lock. */
    struct cluster cluster;
    struct queue queue;
    time_t slurm_seen_at; /* when loading those two began */
    struct snapshot snapshot;
    json_object *waiting_users; /* a set of the ids of those who have a pending job of ours */
    bool half_planned;          /* the last round left some pending jobs with an outdated variant */
};

/* This thread holds neither lock, so it may wait for Slurm or for a user's file. */
static inline bool controller_is_unlocked(const struct controller *controller)
{
    return !thread_holds(&controller->lock) && !thread_holds(&controller->posting);
}

/* Has the reconciler begin its next round now. */
static inline void controller_kick(struct controller *controller)
{
    assert(thread_holds(&controller->lock));
    controller->has_work = true;
    pthread_cond_signal(&controller->work);
}

#endif
