/*
 * Tells whether a file on the controller is one that an output must not replace.
 *
 * A time of change shows that somebody has written a file, but not who. So whatever is delivered
 * gets a mark: the digits of its time of modification below the millisecond are a hash of the rest
 * of that time, its name, inode and size. An edit undoes the mark. It needs no record that erosd
 * could lose, and no extended attributes, which NFS lacks. On a disk with coarser times every new
 * file counts as the user's, which is the safe side.
 *
 * What a job made of a user's file may hold that user's work. Its mark is therefore not for any
 * job, but names the input that it came from.
 */
#ifndef EROS_STAGE_CONFLICT_H
#define EROS_STAGE_CONFLICT_H

#include "lib/stage/tree.h"

#define ANY_JOB 0

/* Marks the file or link at `path`, with the thread's rights, for the name that it is to get. */
void mark_put(const char *path, const char *final_path, int64_t mark);
bool mark_is_on(const struct stat *status, const char *path, int64_t mark);

/* The folder that outputs go to, and what the job knew of it. */
struct destination {
    const struct tree *tree;
    const struct manifest *inputs;
    struct timespec pinned; /* what has not changed since then is nobody's work in progress */
    const json_object *record;
    bool is_late; /* Slurm has shown the job's end, so its user may have run it again */
};

enum conflict {
    CONFLICT_NONE,
    CONFLICT_SAME,   /* somebody has put just this there */
    CONFLICT_EDITED, /* or something else */
    CONFLICT_UNSEEN, /* the user's own file, which the job neither had nor named */
    CONFLICT_FOLDER,
    CONFLICT_CLOSED, /* a followed link, to a file that the user may not replace */
};

/* What stands in the way of a file or a link. */
enum conflict conflict_find(const struct destination *destination, const struct entry *entry);
/*
 * The full path of what the entry would replace. True if that is the end of a link which travelled
 * as its file.
 */
bool destination_path(char full[PATH_MAX], const struct destination *destination,
                      const struct entry *entry);
/* The mark for an entry that is about to replace what is there. */
int64_t mark_for_replacement(const struct destination *destination, const struct entry *entry);
/* Gives the file there a new time, if the entry has its content or might replace it. */
void destination_renew_time(const struct destination *destination, const struct entry *entry);
/* The length of the start of the path at which the entry needs a folder but finds none, or 0. */
size_t conflict_of_folder(const struct destination *destination, const struct entry *entry);

#endif
