/*
 * Tells whether a file on the controller is one that an output must not replace.
 *
 * A time of change shows that somebody has written a file, but not who. So whatever is delivered
 * gets a mark: the digits of its time of modification below the millisecond are a hash of the rest
 * of that time, its name, inode and size. An edit undoes the mark. It needs no record that erosd
 * could lose, and no extended attributes, which NFS lacks. On a disk with coarser times every new
 * file counts as an edit, which is the safe side.
 */
#ifndef EROS_STAGE_RIVAL_H
#define EROS_STAGE_RIVAL_H

#include "lib/stage/tree.h"

#define ANY_JOB 0

/*
 * Marks the file or link at `path`, with the thread's rights, for the name that it is about to get.
 * Any job may replace what is marked for ANY_JOB, and only that one job what is marked with an id.
 */
void rival_mark(const char *path, const char *final_path, int64_t job_id);
bool rival_is_marked(const struct stat *status, const char *path, int64_t job_id);

struct rivalry {
    const struct tree *tree;
    const struct manifest *inputs;
    struct timespec pinned; /* what has not changed since then is nobody's work in progress */
    int64_t job_id;
    bool is_late; /* Slurm has shown the job's end, so its user may have run it again */
};

enum rival {
    RIVAL_NONE,
    RIVAL_SAME,   /* somebody has put just this there */
    RIVAL_EDITED, /* or something else */
    RIVAL_FOLDER, /* a link cannot replace a folder */
};

enum rival rival_find(const struct rivalry *rivalry, const struct entry *entry);

#endif
