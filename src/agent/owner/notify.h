/*
 * Which jobs the person at the machine is told of. Jobs with one user and one name are one piece of
 * work, as an array's tasks are. It is announced once, and again only after it has been away for a
 * while. However many names there are, only a few notifications come in an hour; work that starts
 * beyond those is announced later, if it still runs.
 */
#ifndef EROS_AGENT_OWNER_NOTIFY_H
#define EROS_AGENT_OWNER_NOTIFY_H

#include "agent/host/jobs.h"
#include "lib/config/desk.h"

#define NOTIFY_AWAY_SECONDS 600
#define NOTIFY_PER_HOUR 4
#define NOTIFY_WORK_MAX 256

/* Start with it zeroed. */
struct notified {
    struct notified_work {
        uint64_t key;
        time_t seen_at;
    } work[NOTIFY_WORK_MAX];
    time_t sent_at[NOTIFY_PER_HOUR]; /* the oldest first */
};

/* Whether a notification is due. If so, it counts as sent. */
bool notify_is_due(struct notified *notified, const struct host_jobs *jobs, time_t now,
                   char title[DESK_TITLE_SIZE]);

#endif
