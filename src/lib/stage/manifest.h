/*
 * A manifest lists the files, folders and symbolic links of a tree, by relative path and digest.
 * All of this folder is built on it: inputs, checkpoints and outputs move between hosts in the same
 * way.
 *
 * The sender lists a user's files with that user's rights (tree.h, listing.h), and keeps their
 * contents in a store of blobs, each named by its SHA-256 (blobs.h). The manifest is a blob too, so
 * one digest names a whole tree. The receiver asks only for the blobs that it lacks (fetch.h,
 * transfer.h), and of a large file only for the pieces that have changed (pieces.h). Whoever uses a
 * blob checks its digest first. So a transfer may break off, be repeated or come from any host, and
 * no cache needs to be trusted.
 */
#ifndef EROS_STAGE_MANIFEST_H
#define EROS_STAGE_MANIFEST_H

#include <sys/stat.h>

#include "lib/base/json.h"
#include "lib/net/digest.h"

#define MANIFEST_ENTRIES_MAX 200000
#define NANOSECONDS 1000000000 /* in a second */
/* A file has only ACCESSPERMS: root may be the one who writes it, and would lend its identity. */
#define FOLDER_MODES (ACCESSPERMS | S_ISGID | S_ISVTX)

struct entry {
    char *path;
    bool is_folder;
    mode_t mode;
    int64_t size;
    char digest[DIGEST_SIZE];
    char *link;          /* what a symbolic link says; NULL for a file or a folder */
    bool link_is_rooted; /* it was a full path into the tree, and `link` is relative to the root */
    bool is_inherited;   /* it is as the job found it; see checkpoint.h and travel.h */
    bool has_time;
    int64_t modified_ns;
};

bool time_is_before(struct timespec early, struct timespec late);

/* Whether it has a blob. */
bool entry_is_file(const struct entry *entry);

/* A zeroed manifest is a valid, empty one. */
struct manifest {
    struct entry *entries;
    size_t count;
    size_t capacity;
    char *note; /* optional: any text, which is stored and freed with the manifest */
    char *rest; /* the same, for outputs: what else the job wrote, in words */
};

#define AUTO_MANIFEST AUTO(manifest_release)
void manifest_release(struct manifest *manifest);

int manifest_check_count(size_t count, struct error *error);
/* Copies the entry. Sort before searching or storing. */
int manifest_add(struct manifest *manifest, const struct entry *entry, struct error *error);
/* Puts folders before what they hold, and drops repeated paths. */
void manifest_sort(struct manifest *manifest);

const struct entry *manifest_find(const struct manifest *manifest, const char *path);
/* Whether it has this path with the same content. */
bool manifest_holds(const struct manifest *manifest, const struct entry *entry);

/* The sizes of its files together. */
int64_t manifest_bytes(const struct manifest *manifest);

/*
 * Three-way merge of trees that each began as `base`. What any part changed or removed is changed
 * or removed; where two changed one path, the earlier part wins.
 */
int manifest_merge(struct manifest *merged, const struct manifest *base,
                   const struct manifest *parts, size_t part_count, struct error *error);

/* The digests of the files that have at least this size, as an array. */
json_object *manifest_large_files(const struct manifest *manifest, int64_t least_size);

json_object *manifest_to_json(const struct manifest *manifest);
/* Refuses, with the code EINVAL, any path that could leave the tree. */
int manifest_from_json(struct manifest *manifest, const json_object *object, struct error *error);

#endif
