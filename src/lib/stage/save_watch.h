/*
 * Looks at a checkpoint's folders on one node, and tells a save's files from logs. A look lists the
 * folders, and opens only the files that have changed or were open at the look before.
 *
 * A file is a log if its name says so, if it was closed and has since had a little appended, or if
 * it has stayed open and only grown slowly from well before another file was begun. A small file
 * that is rewritten again and again while the others rest is a progress file. Any other file that
 * has changed belongs to a save, which is under way while that file is open for writing.
 */
#ifndef EROS_STAGE_SAVE_WATCH_H
#define EROS_STAGE_SAVE_WATCH_H

#include "lib/stage/checkpoint_layout.h"
#include "lib/stage/settle.h"

struct watched_file;

/* Set `settle_time`, and zero the rest. Times are in seconds, by any steady clock. */
struct save_watch {
    double settle_time;
    struct save_signs signs;
    char open_path[PATH_MAX]; /* of a file for which `signs` is_writing */

    struct watched_file *files; /* in the order of their names in the checkpoint */
    size_t count;
    double begun_at; /* the last file of a save; raise it for those of the job's other nodes */
    double changed_at;
    double restless_since;
    double signalled_at;
    int64_t answers_from_ns; /* a file that last changed before this time is no answer */
};

int save_watch_look(struct save_watch *watch, const struct checkpoint_layout *layout, double now,
                    struct error *error);
/* The first look, for folders that are as the last checkpoint has them. */
int save_watch_begin(struct save_watch *watch, const struct checkpoint_layout *layout, double now,
                     struct error *error);

struct signal_news {
    /* The job may have brought it about itself, having saved: by a requeue, or its tasks' exit. */
    bool may_follow_answer;
    bool is_late; /* Slurm may have sent it already, */
    double age;   /* this many seconds ago */
};

/* A look just before the job gets a signal, or as soon as possible after. */
int save_watch_signal(struct save_watch *watch, const struct checkpoint_layout *layout, double now,
                      const struct signal_news *news, struct error *error);
void save_watch_release(struct save_watch *watch);

#endif
