/*
 * Reads and writes a user's files. The daemons are root, but open each file with that user's rights
 * (identity.h), so the kernel decides what a job may read or replace.
 */
#ifndef EROS_STAGE_TREE_H
#define EROS_STAGE_TREE_H

#include "lib/stage/batch.h"
#include "lib/stage/manifest.h"

#define TREE_DEPTH_MAX 64

struct tree {
    const struct identity *user;
    const char *root;
    /*
     * If set, what cannot be read is noted here and left out, instead of being an error. A limit is
     * still an error, but the manifest gets all that fits.
     */
    char *skipped;
    size_t skipped_size;
    bool follows_no_links; /* in tree_open() and tree_make_room(), not even on the way to `root` */
    /* Optional: set if something could not be read. A dangling link, loop or pipe does not count.
     */
    bool *has_unreadable;
    /*
     * Optional, on a node: the full path at which a job sees the root. Links are then followed as
     * the job would, and into nobody else's home. The root must be a real path, in the job's
     * scratch folder.
     */
    const char *seen_at;
    /* Optional, for another folder of that scratch: the tree by whose rules links are followed. */
    const struct tree *beside;
    /* Optional: the job's, by which notes name paths as its user would. */
    const json_object *record;
    /* Optional: ends a survey or a capture, even within a file, with ECANCELED. */
    const struct stop_check *stop_check;
    int64_t mark; /* what tree_publish() gives a file; see conflict.h */
};

/* Adds everything at or below `path` to the manifest and the store, following symbolic links. */
int tree_capture(const struct tree *tree, const char *path, const char *store,
                 struct manifest *manifest, struct error *error);
/* Copies what the store lacks of a survey. A file that has changed since is taken as it is now. */
int tree_capture_surveyed(const struct tree *tree, const struct manifest *surveyed,
                          const char *store, struct manifest *manifest, struct error *error);
/*
 * Digests those files of a listing that have no digest yet. A file that `store` could never hold is
 * an error, unless that is NULL.
 */
int tree_survey_listed(const struct tree *tree, const struct manifest *listed, const char *store,
                       struct manifest *manifest, struct error *error);

/*
 * Finds where a path ends, with the thread's rights. The root must be a full path. Returns -1 with
 * errno set.
 */
int tree_resolve(char real[PATH_MAX], const struct tree *tree, const char *path);
/* The folder that holds the root, which on a node is all that the job has of scratch. */
const char *tree_scratch(char scratch[PATH_MAX], const struct tree *tree);
int tree_path(char full[PATH_MAX], const struct tree *tree, const char *path, struct error *error);
int tree_open(const struct tree *tree, const char *path, int flags, mode_t mode,
              struct error *error);
/* Creates the entry if it is a folder, else the folders above it. */
int tree_make_room(const struct tree *tree, const struct entry *entry, struct error *error);
/*
 * Has the user's batch put a stored file in place by rename, so that a reader sees the old one or
 * the new. A blob that is wrong or missing fails as in blobs_check(). A link is left out.
 */
int tree_publish(const struct tree *tree, const struct entry *entry, const char *store,
                 struct batch *batch, struct error *error);
/* Puts a link in place by rename, at once. */
int tree_publish_link(const struct tree *tree, const struct entry *entry, struct error *error);

#endif
