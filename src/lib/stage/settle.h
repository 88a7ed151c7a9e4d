/*
 * Decides when a save has settled, from what looks at a job's folders have shown. It has no clock
 * and no file, and for a job of several nodes it is given the sum of their signs.
 *
 * A save has settled when nothing but logs has changed for the settle time. A job that saves more
 * often than that is restless: its longest recent pause is then taken for the one between saves.
 * Progress files have a rhythm of their own, so their short pauses say nothing of the other files.
 *
 * Logs cause no commit beside a program's saves, where one would only displace the checkpoint
 * before. But a job that appends a line for each finished item has no other save. So as long as a
 * job has written no large save, what it appends is committed at a slow pace.
 */
#ifndef EROS_STAGE_SETTLE_H
#define EROS_STAGE_SETTLE_H

#include <stdbool.h>
#include <stdint.h>

/* The counts only grow. Each is of the looks that found such a thing. */
struct save_signs {
    int64_t changes; /* anything but a log or a progress file was made, written or removed */
    int64_t writes;  /* such a file was written */
    int64_t begins;  /* and was not open before */
    int64_t repeats; /* the job seems to have begun another save, with no quiet since the last */
    int64_t progress_writes; /* a progress file was written */
    int64_t log_writes;
    int64_t appends;     /* a file that is not named as a log has grown, and is closed again */
    bool has_large_save; /* the attempt has written a file that is neither small nor a log */
    bool is_writing;     /* a file of a save is open */
    bool is_cut_short;   /* a save that a signal may have met has not been made again */
    bool has_answered;   /* a file was begun after the job's last signal, so its writer lived on */
    bool has_answered_warning; /* the same for the warning before that signal */
    bool may_have_answered;    /* one was written between that signal and the news of it */
};

void save_signs_add(struct save_signs *sum, const struct save_signs *signs);

struct rhythm {
    double quiet; /* since the last change */

    /* Since it was last quiet for the settle time. */
    double restless_for;
    double longest_pauses[2]; /* of this period, and of the one before */
    double period;
};

/* Set `settle_time`, and zero the rest. */
struct settling {
    double settle_time;
    struct save_signs seen;
    struct save_signs saved; /* as at the last commit */
    struct rhythm changes;
    struct rhythm progress_writes;
    int64_t repeats_before; /* the changes became restless */
    double since_commit;
    bool was_overtaken; /* a save has begun while the one before was copied */
    int copies_lost_to_progress_writes;
};

enum save_state {
    SAVE_NONE, /* all is committed */
    SAVE_UNDER_WAY,
    SAVE_LIKELY, /* worth copying now, and committing if it goes on to settle */
    SAVE_SETTLED,
};

/* Takes in a look, `elapsed` seconds after the one before. */
void settling_look(struct settling *settling, const struct save_signs *signs, double elapsed);
/* For a job that has had no signal to end. After one, quiet proves nothing. */
enum save_state settling_state(const struct settling *settling);
/* Whether a copy that was begun after the look that found `before` is still good. */
bool settling_keeps_copy(struct settling *settling, const struct save_signs *before);
/* The seconds until the next look. */
double settling_pace(const struct settling *settling);
void settling_note_commit(struct settling *settling);

/* How an attempt's processes came to their end. */
struct stop_facts {
    bool was_forced;  /* one may have been killed outright, or a node was lost */
    bool has_yielded; /* it exited with 0 before any signal, and the job is requeued */
    bool has_crash;
    bool has_clean_exit;
    bool has_killed_orphan; /* a signal ended a program that outlived the script */
};

enum ended {
    ENDED_SCRIPT,
    ENDED_ORPHAN,
    ENDED_SRUN, /* an orphan, with the worst status of its tasks */
};

void stop_facts_add(struct stop_facts *stop, enum ended ended, int wait_status);

/* Whether anything but logs has been written since the last commit. */
bool settling_has_unsaved(const struct settling *settling);
/* Why what the last look found, with all processes gone, may not be whole. NULL if it is. */
const char *settling_doubt(const struct settling *settling, const struct stop_facts *stop);

#endif
