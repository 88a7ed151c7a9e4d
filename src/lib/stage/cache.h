/*
 * A node's folder of files by digest, which only root can enter. Each is the start of a blob, or
 * all of it. Nothing is flushed and nothing is trusted: whoever uses a file checks its digest.
 *
 * It also holds whole folders, whose names look like digests. They count towards its size, and are
 * evicted in their turn unless a job has pinned them.
 */
#ifndef EROS_STAGE_CACHE_H
#define EROS_STAGE_CACHE_H

#include <limits.h>
#include <stdatomic.h>
#include <stdbool.h>

#include "lib/base/cleanup.h"
#include "lib/base/error.h"
#include "lib/net/digest.h"

#define CACHE_FOLDER_FILES "files"

struct cache;

/* Takes up what the folder holds. If it cannot, nothing is cached. A process has one cache. */
struct cache *cache_open(const char *folder, int64_t most_bytes);
void cache_close(struct cache *cache);

/* Evicts, least recently used first, until the cache is no larger than what is free for jobs. */
void cache_give_way(struct cache *cache);
/* How many bytes it could hold of a job's files, beside the job's own copy of them. */
int64_t cache_capacity(struct cache *cache);
/* How many it holds, and would give up to a job. */
int64_t cache_size(struct cache *cache);
/* What a file of this size takes on disk. */
int64_t cache_footprint(int64_t size);
/* Nothing that was last used after this time has been evicted since the cache was opened. */
int64_t cache_horizon(struct cache *cache);

/* Counts as a use. Returns how much of the blob is there. */
int64_t cache_touch(struct cache *cache, const char *digest);
/* Opens a file to read it, without waiting for its borrower. -1 if there is none. */
int cache_peek(struct cache *cache, const char *digest);
/* Adds a blob of a store on the same disk, without copying it. The store must not change it. */
void cache_adopt(struct cache *cache, const char *store, const char *digest);

/* Keeps a few bytes under a name that is not their digest, if there is room, for cache_peek(). */
void cache_note(struct cache *cache, const char *name, const void *data, size_t size);
/* Makes a file the next to be evicted. */
void cache_demote(struct cache *cache, const char *digest);
/* Evicts a file or folder now, unless it is in use. */
void cache_drop(struct cache *cache, const char *name);
/* Removes evicted folders from the disk, for ever. The argument is the cache. */
void *cache_remover_run(void *argument);

/* The sole right to write one file, which is not evicted meanwhile. A zeroed loan is none. */
struct loan {
    struct cache *cache;
    struct item *item;
};

#define AUTO_LOAN AUTO(cache_return)

/*
 * Makes room for the blob and for one copy of it. False if there is none, or if another has the
 * loan and `give_up` is NULL or becomes true. A thread that has a loan must not wait for a second.
 */
bool cache_borrow(struct loan *loan, struct cache *cache, const char *digest, int64_t size,
                  const atomic_bool *give_up);
/* Opens the file to read it and append to it. -1 if that fails. */
int loan_open(const struct loan *loan);
void cache_return(struct loan *loan);

/* Borrows a folder, which it makes if need be. It waits as cache_borrow() does. */
bool cache_borrow_folder(struct loan *loan, struct cache *cache, const char *name,
                         const atomic_bool *give_up);
/* The full path, free of links, of an entry in a folder. */
void cache_path(char path[PATH_MAX], const struct cache *cache, const char *name,
                const char *entry);
/* Discards the folder's files, even if it is pinned. */
int loan_empty_folder(struct loan *loan, struct error *error);

/* Makes room for the folder to grow to this size. False if there is none. */
bool loan_reserve(struct loan *loan, int64_t size);
/*
 * Keeps the folder for as long as a file at `pin` exists, over restarts too. That path must be on
 * the cache's disk. One that exists already is left as it is.
 */
int loan_pin(struct loan *loan, const char *pin, struct error *error);
/* Where the files of the folder are that this pin keeps; "" if it is no pin. */
void cache_pinned_files(char path[PATH_MAX], const struct cache *cache, const char *pin);
/* Removes the pin, if it is there. A folder that `has_changed` is measured anew. */
void cache_unpin(struct cache *cache, const char *pin, bool has_changed);

#endif
