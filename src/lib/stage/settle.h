/*
 * Decides when a save has settled, from what looks at a job's folders have shown. It has no clock
 * and no file, and for a job of several nodes it is given the sum of their signs.
 *
 * A save has settled when nothing but logs has stirred for the settle time. A job that saves more
 * often than that is restless: its longest recent pause is then taken for the one between saves.
 */
#ifndef EROS_STAGE_SETTLE_H
#define EROS_STAGE_SETTLE_H

#include <stdbool.h>
#include <stdint.h>

/* The counts only grow. Each is of the looks that found such a thing. */
struct save_signs {
    int64_t stirs;   /* anything but a log was made, written or removed */
    int64_t writes;  /* a file that is no log was written */
    int64_t repeats; /* the job seems to have begun another save, with no quiet since the last */
    int64_t log_writes;
    bool is_writing;   /* a file of a save is open */
    bool has_answered; /* a file was begun after the job's last signal, so its writer lived on */
    bool has_answered_warning; /* the same for the warning before that signal */
};

void save_signs_add(struct save_signs *sum, const struct save_signs *signs);

/* Set `settle_time`, and zero the rest. */
struct settling {
    double settle_time;
    struct save_signs seen;
    struct save_signs saved; /* as at the last commit */
    double quiet;            /* since the last stir */
    double since_commit;
    bool was_overtaken; /* a save has begun while the one before was copied */

    /* Since the job was last quiet for the settle time. */
    double restless_for;
    int64_t repeats_before;
    double longest_pauses[2]; /* of this period, and of the one before */
    double period;
};

enum save_state {
    SAVE_NONE, /* all is committed */
    SAVE_UNDER_WAY,
    SAVE_LIKELY, /* worth copying now, and committing if it goes on to settle */
    SAVE_SETTLED,
};

/* Takes in a look, `elapsed` seconds after the one before. */
void settling_look(struct settling *settling, const struct save_signs *signs, double elapsed);
/* A job that `is_ending` has been sent a signal that may have killed a writer. */
enum save_state settling_state(const struct settling *settling, bool is_ending);
/* The seconds until the next look. */
double settling_pace(const struct settling *settling);
void settling_note_commit(struct settling *settling);

/* How an attempt's processes came to their end. */
struct stop_facts {
    bool was_forced;   /* one may have been killed outright, or a node was lost */
    bool has_finished; /* the script ended by itself, and will not run again */
    int wait_status;   /* the script's */
};

/* Whether what the last look found, with all processes gone, is whole and worth a commit. */
bool settling_is_clean_stop(const struct settling *settling, const struct stop_facts *stop);

#endif
