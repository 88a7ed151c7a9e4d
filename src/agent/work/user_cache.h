/*
 * A user's ~/.cache on this node: a folder of the node's cache that lasts from job to job.
 *
 * Jobs write to it without flushing, and tools such as pip trust whatever they find there. After a
 * pulled plug, a file may have its final name and only part of its bytes. So a stamp beside the
 * folder says when it was last flushed, and in which boot. If a file has changed since the stamp of
 * an earlier boot, the next job starts with an empty folder.
 */
#ifndef EROS_AGENT_WORK_USER_CACHE_H
#define EROS_AGENT_WORK_USER_CACHE_H

#include "agent/state/local_attempt.h"

/* Pins the folder for the attempt, and gives its path below ScratchDir. */
int user_cache_provide(char source[PATH_MAX], const struct local_attempt *attempt,
                       struct error *error);

/* Flushes the disk if the attempt's folder has changed since its stamp. Call without the lock. */
void user_cache_flush(const struct local_attempt *attempt);

/* The same, and then lets the cache evict the folder. */
void user_cache_unpin(const struct local_attempt *attempt);

#endif
