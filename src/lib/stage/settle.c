#include "lib/stage/settle.h"

#include <signal.h>
#include <sys/param.h>
#include <sys/wait.h>

/* In settle times. */
#define RESTLESS_PERIOD 3    /* a restless job's commits are this far apart */
#define RESTLESS_UNPROVEN 12 /* no single save is taken to last as long */
#define IDLE_PACE 0.2
#define SAVING_PACE 0.05
#define RESTLESS_PACE 0.01

#define REPEATS_AS_PROOF 3
#define SHARE_OF_LONGEST_PAUSE 0.75
#define SHARE_BEFORE_COPY 0.2 /* of the quiet that a save needs */

void save_signs_add(struct save_signs *sum, const struct save_signs *signs)
{
    sum->stirs += signs->stirs;
    sum->writes += signs->writes;
    sum->repeats += signs->repeats;
    sum->log_writes += signs->log_writes;
    sum->is_writing |= signs->is_writing;
    sum->has_answered |= signs->has_answered;
    sum->has_answered_warning |= signs->has_answered_warning;
}

static void end_pause(struct settling *settling)
{
    bool is_first_stir = settling->seen.stirs == 0;
    if (is_first_stir || settling->quiet >= settling->settle_time) {
        settling->restless_for = settling->period = 0;
        settling->repeats_before = settling->seen.repeats;
        settling->longest_pauses[0] = settling->longest_pauses[1] = 0;
    } else {
        settling->longest_pauses[0] = MAX(settling->longest_pauses[0], settling->quiet);
    }
    settling->quiet = 0;
}

void settling_look(struct settling *settling, const struct save_signs *signs, double elapsed)
{
    settling->since_commit += elapsed;
    /* One large file may take any time, and says nothing of how often the job saves. */
    if (!settling->seen.is_writing) {
        settling->restless_for += elapsed;
        settling->period += elapsed;
    }
    if (settling->period >= RESTLESS_PERIOD * settling->settle_time) {
        settling->longest_pauses[1] = settling->longest_pauses[0];
        settling->longest_pauses[0] = settling->period = 0;
    }
    if (signs->stirs != settling->seen.stirs || signs->is_writing)
        end_pause(settling);
    else
        settling->quiet += elapsed;
    settling->seen = *signs;
}

static bool has_unsaved_writes(const struct settling *settling)
{
    return settling->seen.writes != settling->saved.writes;
}

static bool is_restless(const struct settling *settling)
{
    bool is_proven = settling->seen.repeats - settling->repeats_before >= REPEATS_AS_PROOF;
    return settling->since_commit >= RESTLESS_PERIOD * settling->settle_time &&
           settling->restless_for >=
               (is_proven ? RESTLESS_PERIOD : RESTLESS_UNPROVEN) * settling->settle_time;
}

enum save_state settling_state(const struct settling *settling, bool is_ending)
{
    if (!has_unsaved_writes(settling))
        return SAVE_NONE;
    if (settling->seen.is_writing || (is_ending && !settling->seen.has_answered))
        return SAVE_UNDER_WAY;
    double needed = settling->settle_time;
    bool is_hurried = is_restless(settling) && !is_ending;
    if (is_hurried)
        needed =
            SHARE_OF_LONGEST_PAUSE * MAX(settling->longest_pauses[0], settling->longest_pauses[1]);
    if (settling->quiet >= needed)
        return SAVE_SETTLED;
    bool copies_early = is_hurried || settling->was_overtaken;
    return copies_early && settling->quiet >= SHARE_BEFORE_COPY * needed ? SAVE_LIKELY
                                                                         : SAVE_UNDER_WAY;
}

double settling_pace(const struct settling *settling)
{
    if (!has_unsaved_writes(settling))
        return IDLE_PACE * settling->settle_time;
    bool needs_short_pauses = settling->seen.repeats > settling->repeats_before;
    return (needs_short_pauses ? RESTLESS_PACE : SAVING_PACE) * settling->settle_time;
}

void settling_note_commit(struct settling *settling)
{
    settling->saved = settling->seen;
    settling->since_commit = 0;
}

/* A shell hands on a command's death by a signal as 128 plus its number. */
static bool is_crash(int wait_status)
{
    int code = WIFEXITED(wait_status) ? WEXITSTATUS(wait_status) : 128 + WTERMSIG(wait_status);
    int signal = code - 128;
    return (code > 0 && signal <= 0) || signal == SIGKILL || signal == SIGSEGV ||
           signal == SIGABRT || signal == SIGBUS || signal == SIGILL || signal == SIGFPE;
}

/*
 * The script's status cannot vouch for a save: a shell may die of SIGTERM while its program saves,
 * or exit with 0 from a trap while its program dies. Only the files tell which it was.
 */
bool settling_is_clean_stop(const struct settling *settling, const struct stop_facts *stop)
{
    const struct save_signs *seen = &settling->seen;
    if (stop->was_forced || is_crash(stop->wait_status) || seen->is_writing)
        return false;
    if (has_unsaved_writes(settling))
        return seen->has_answered || seen->has_answered_warning;
    return !stop->has_finished && seen->stirs == settling->saved.stirs &&
           seen->log_writes != settling->saved.log_writes;
}
