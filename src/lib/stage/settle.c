#include "lib/stage/settle.h"

#include <signal.h>
#include <stddef.h>
#include <sys/param.h>
#include <sys/wait.h>

/* In settle times. */
#define RESTLESS_PERIOD 3    /* a restless job's commits are this far apart */
#define RESTLESS_UNPROVEN 12 /* no single save is taken to last as long */
#define APPENDS_PERIOD 30    /* between commits of what has only been appended */
#define IDLE_PACE 0.2
#define SAVING_PACE 0.05
#define RESTLESS_PACE 0.01

#define REPEATS_AS_PROOF 3
#define COPIES_LOST_TO_PROGRESS_MAX 2
#define SHARE_OF_LONGEST_PAUSE 0.75
#define SHARE_BEFORE_COPY 0.2 /* of the quiet that a save needs */

void save_signs_add(struct save_signs *sum, const struct save_signs *signs)
{
    sum->changes += signs->changes;
    sum->writes += signs->writes;
    sum->begins += signs->begins;
    sum->repeats += signs->repeats;
    sum->progress_writes += signs->progress_writes;
    sum->log_writes += signs->log_writes;
    sum->appends += signs->appends;
    sum->has_large_save |= signs->has_large_save;
    sum->is_writing |= signs->is_writing;
    sum->is_cut_short |= signs->is_cut_short;
    sum->has_answered |= signs->has_answered;
    sum->has_answered_warning |= signs->has_answered_warning;
    sum->may_have_answered |= signs->may_have_answered;
}

static void pass_time(struct rhythm *rhythm, double elapsed, double settle_time)
{
    rhythm->restless_for += elapsed;
    rhythm->period += elapsed;
    if (rhythm->period >= RESTLESS_PERIOD * settle_time) {
        rhythm->longest_pauses[1] = rhythm->longest_pauses[0];
        rhythm->longest_pauses[0] = rhythm->period = 0;
    }
}

/* True if the rhythm begins anew. */
static bool end_pause(struct rhythm *rhythm, bool is_first, double settle_time)
{
    bool begins_anew = is_first || rhythm->quiet >= settle_time;
    if (begins_anew)
        *rhythm = (struct rhythm){0};
    rhythm->longest_pauses[0] = MAX(rhythm->longest_pauses[0], rhythm->quiet);
    rhythm->quiet = 0;
    return begins_anew;
}

void settling_look(struct settling *settling, const struct save_signs *signs, double elapsed)
{
    const struct save_signs *seen = &settling->seen;
    double settle_time = settling->settle_time;
    settling->since_commit += elapsed;
    /* One large file may take any time, and says nothing of how often the job saves. */
    if (!seen->is_writing)
        pass_time(&settling->changes, elapsed, settle_time);
    if (signs->changes == seen->changes && !signs->is_writing)
        settling->changes.quiet += elapsed;
    else if (end_pause(&settling->changes, seen->changes == 0, settle_time))
        settling->repeats_before = seen->repeats;
    pass_time(&settling->progress_writes, elapsed, settle_time);
    if (signs->progress_writes == seen->progress_writes)
        settling->progress_writes.quiet += elapsed;
    else
        end_pause(&settling->progress_writes, seen->progress_writes == 0, settle_time);
    settling->seen = *signs;
}

static bool has_unsaved_writes(const struct settling *settling)
{
    return settling->seen.writes != settling->saved.writes;
}

static bool has_unsaved_progress_writes(const struct settling *settling)
{
    return settling->seen.progress_writes != settling->saved.progress_writes;
}

/* A save may take longer to copy than any pause of a progress file lasts. */
static bool heeds_progress_writes(const struct settling *settling)
{
    return !has_unsaved_writes(settling) ||
           settling->copies_lost_to_progress_writes < COPIES_LOST_TO_PROGRESS_MAX;
}

static enum save_state state_by(const struct settling *settling, const struct rhythm *rhythm,
                                bool is_hurried)
{
    double longest_pause = MAX(rhythm->longest_pauses[0], rhythm->longest_pauses[1]);
    double needed = is_hurried ? SHARE_OF_LONGEST_PAUSE * longest_pause : settling->settle_time;
    if (rhythm->quiet >= needed)
        return SAVE_SETTLED;
    bool copies_early = is_hurried || settling->was_overtaken;
    if (copies_early && rhythm->quiet >= SHARE_BEFORE_COPY * needed)
        return SAVE_LIKELY;
    return SAVE_UNDER_WAY;
}

static bool is_overdue(const struct settling *settling)
{
    return settling->since_commit >= RESTLESS_PERIOD * settling->settle_time;
}

static enum save_state state_by_changes(const struct settling *settling)
{
    bool is_proven = settling->seen.repeats - settling->repeats_before >= REPEATS_AS_PROOF;
    double patience = (is_proven ? RESTLESS_PERIOD : RESTLESS_UNPROVEN) * settling->settle_time;
    return state_by(settling, &settling->changes,
                    is_overdue(settling) && settling->changes.restless_for >= patience);
}

static enum save_state state_by_progress_writes(const struct settling *settling)
{
    if (!has_unsaved_progress_writes(settling) || !heeds_progress_writes(settling))
        return SAVE_SETTLED;
    return state_by(settling, &settling->progress_writes,
                    (has_unsaved_writes(settling) || is_overdue(settling)) &&
                        settling->progress_writes.restless_for >= settling->settle_time);
}

static bool are_appends_due(const struct settling *settling)
{
    return settling->seen.appends != settling->saved.appends && !settling->seen.has_large_save &&
           settling->since_commit >= APPENDS_PERIOD * settling->settle_time;
}

enum save_state settling_state(const struct settling *settling)
{
    if (!settling_has_unsaved(settling) && !are_appends_due(settling))
        return SAVE_NONE;
    if (settling->seen.is_writing)
        return SAVE_UNDER_WAY;
    return MIN(state_by_changes(settling), state_by_progress_writes(settling));
}

bool settling_keeps_copy(struct settling *settling, const struct save_signs *before)
{
    if (settling->seen.changes != before->changes || settling->seen.is_writing) {
        settling->was_overtaken = true;
        return false;
    }
    if (settling->seen.progress_writes == before->progress_writes ||
        !heeds_progress_writes(settling))
        return true;
    settling->copies_lost_to_progress_writes += has_unsaved_writes(settling);
    return false;
}

double settling_pace(const struct settling *settling)
{
    if (!settling_has_unsaved(settling))
        return IDLE_PACE * settling->settle_time;
    bool needs_short_pauses =
        has_unsaved_progress_writes(settling) || settling->seen.repeats > settling->repeats_before;
    return (needs_short_pauses ? RESTLESS_PACE : SAVING_PACE) * settling->settle_time;
}

void settling_note_commit(struct settling *settling)
{
    settling->saved = settling->seen;
    settling->since_commit = 0;
    settling->copies_lost_to_progress_writes = 0;
}

/* A shell and srun hand on a death by a signal as 128 plus its number. */
void stop_facts_add(struct stop_facts *stop, enum ended ended, int wait_status)
{
    int code = WIFEXITED(wait_status) ? WEXITSTATUS(wait_status) : 128 + WTERMSIG(wait_status);
    int signal = code - 128;
    stop->has_clean_exit |= code == 0;
    stop->has_killed_orphan |= ended != ENDED_SCRIPT && signal > 0;
    stop->has_crash |= (code > 0 && signal <= 0) || signal == SIGKILL || signal == SIGSEGV ||
                       signal == SIGABRT || signal == SIGBUS || signal == SIGILL ||
                       signal == SIGFPE;
    /* When a task ends, Slurm kills what it had started. */
    stop->was_forced |= ended == ENDED_SRUN && signal == SIGTERM;
}

bool settling_has_unsaved(const struct settling *settling)
{
    return has_unsaved_writes(settling) || has_unsaved_progress_writes(settling);
}

/*
 * The script's status after a signal cannot vouch for a save: a shell may die of SIGTERM while its
 * program saves, or exit with 0 from a trap while its program dies. The files tell which it was.
 */
const char *settling_doubt(const struct settling *settling, const struct stop_facts *stop)
{
    const struct save_signs *seen = &settling->seen;
    if (stop->was_forced)
        return "a process or a task was killed, or a node was lost";
    if (stop->has_crash)
        return "the script or one of its programs failed";
    if (seen->is_writing)
        return "a file was still open, or a node did not answer";
    bool has_only_logs =
        !settling_has_unsaved(settling) && seen->changes == settling->saved.changes;
    if (has_only_logs || (stop->has_yielded && !stop->has_killed_orphan))
        return NULL;
    if (seen->is_cut_short)
        return "the signal may have cut a save short, and its files were not all written again";
    if (seen->has_answered || seen->has_answered_warning ||
        (seen->may_have_answered && stop->has_clean_exit && !stop->has_killed_orphan))
        return NULL;
    return "no save is known to have begun after the signal";
}
