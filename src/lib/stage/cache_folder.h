/*
 * The cache's folders, as they lie on the disk. Only cache.c uses this.
 *
 *   NAME/label    its name and size. Each job that uses the folder has a hard link to this
 *   NAME/files/   a user's files
 *
 * To remove one takes long, so it is first moved to a folder of discarded ones beside the cache.
 */
#ifndef EROS_STAGE_CACHE_FOLDER_H
#define EROS_STAGE_CACHE_FOLDER_H

#include <stdbool.h>

#include "lib/net/digest.h"

struct label {
    char name[DIGEST_SIZE];
    int64_t bytes;
    bool is_pinned;
};

/* False if `path`, from the folder `from`, is no label. */
bool label_read(struct label *label, int from, const char *path);
/* The same for the label of this folder of the cache. */
bool cache_folder_label(struct label *label, int cache, const char *name);

/* Creates the folder if need be. These two return -1 with errno set. */
int cache_folder_set_size(int cache, const char *name, int64_t bytes);
int cache_folder_pin(int cache, const char *name, const char *pin);

/* What its files take on the disk. */
int64_t cache_folder_measure(const char *cache, const char *name);

void cache_folder_discard(int cache, const char *name, const char *discarded);
/* The folder and its label stay. Returns -1 with errno set. */
int cache_folder_discard_files(int cache, const char *name, const char *discarded);

void cache_folders_remove(const char *discarded);

#endif
