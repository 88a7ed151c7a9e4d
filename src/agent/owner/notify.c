#include "agent/owner/notify.h"

#include <string.h>

#include "lib/base/text.h"
#include "lib/stage/identity.h"

#define HOUR 3600
#define NAMELESS_SECONDS 3

/* A job's user and name show only once it has started its program. */
static bool is_known(const struct host_job *job, time_t now)
{
    return job->processes.count > 0 && (*job->name || now - job->started >= NAMELESS_SECONDS);
}

static uint64_t key_of(const struct host_job *job)
{
    return text_hash(TEXT_HASH_START + job->user, job->name);
}

static bool is_recent(time_t then, time_t now, time_t seconds)
{
    return then != 0 && then <= now && now - then < seconds;
}

/* Its entry, or else the one that has been unused for longest. */
static struct notified_work *entry_for(struct notified *notified, uint64_t key)
{
    struct notified_work *oldest = notified->work;
    for (struct notified_work *work = oldest; work < notified->work + NOTIFY_WORK_MAX; work++) {
        if (work->key == key)
            return work;
        if (work->seen_at < oldest->seen_at)
            oldest = work;
    }
    return oldest;
}

static void write_title(char title[DESK_TITLE_SIZE], const struct host_job *job, int others)
{
    char user[IDENTITY_NAME_SIZE];
    text_put(title, DESK_TITLE_SIZE, "%.32s has started a job here",
             identity_name(user, job->user));
    if (*job->name)
        text_append(title, DESK_TITLE_SIZE, ": \"%s\"", job->name);
    if (others > 0)
        text_append(title, DESK_TITLE_SIZE, " (and %d more)", others);
}

bool notify_is_due(struct notified *notified, const struct host_jobs *jobs, time_t now,
                   char title[DESK_TITLE_SIZE])
{
    bool may_send = !is_recent(notified->sent_at[0], now, HOUR);
    const struct host_job *first = NULL;
    int others = 0;
    for (const struct host_job *job = jobs->items; job < jobs->items + jobs->count; job++) {
        if (!is_known(job, now))
            continue;
        uint64_t key = key_of(job);
        struct notified_work *work = entry_for(notified, key);
        bool is_new = work->key != key || !is_recent(work->seen_at, now, NOTIFY_AWAY_SECONDS);
        if (is_new && !may_send)
            continue;
        *work = (struct notified_work){key, now};
        if (is_new && first)
            others++;
        else if (is_new)
            first = job;
    }
    if (!first)
        return false;
    write_title(title, first, others);
    memmove(notified->sent_at, notified->sent_at + 1, (NOTIFY_PER_HOUR - 1) * sizeof(time_t));
    notified->sent_at[NOTIFY_PER_HOUR - 1] = now;
    return true;
}
