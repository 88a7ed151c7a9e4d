#include "agent/owner/activity_rules.h"

#include <sys/param.h>

#define CPU_LOOKS_NEEDED 12 /* a minute */
#define CPU_LOOKS_KEPT 16
#define CPUS_ENOUGH 4.0
#define ONE_THREAD 1.25 /* with room for a desktop's own use beside it */

#define MEMORY_LOOKS_NEEDED 3
#define MEMORY_LOOKS_KEPT 5
#define SHORT_BYTES_MAX (2LL << 30)
#define FAULTS_A_SECOND 50
#define GROWTH_A_SECOND (16 << 20)
#define DOUBLINGS_MAX 4
#define FORGET_SECONDS 3600

/* The number of busy CPUs above which a look finds use. */
static double cpu_threshold(int cpus)
{
    double quarter = MIN(cpus / 4.0, CPUS_ENOUGH);
    double least = MIN(ONE_THREAD, 0.75 * cpus);
    return MAX(quarter, least);
}

bool memory_is_short(int64_t available_bytes, int64_t total_bytes)
{
    return available_bytes < MIN(total_bytes / 10, SHORT_BYTES_MAX);
}

/* Whether this look found use, and with it `needed` of the last `kept`. */
static bool note_look(struct use_record *record, bool has_use, int needed, int kept)
{
    record->looks = (record->looks << 1 | has_use) & ((1U << kept) - 1);
    return has_use && __builtin_popcount(record->looks) >= needed;
}

static bool hold(struct use_record *record, bool is_used, double now, double free_after)
{
    if (is_used)
        record->used_at = now;
    record->holds = is_used || (record->holds && now - record->used_at < free_after);
    return record->holds;
}

bool judge_cpu(struct use_record *record, double busy_cpus, int cpus, double now, int free_after)
{
    bool is_used =
        note_look(record, busy_cpus > cpu_threshold(cpus), CPU_LOOKS_NEEDED, CPU_LOOKS_KEPT);
    return hold(record, is_used, now, free_after);
}

/* A job's leaving ends the want, and its return may bring it back. So each time the wait doubles.
 */
bool judge_memory(struct use_record *record, struct memory_look look, double now, int free_after)
{
    bool is_squeezed =
        look.is_short && (look.faults >= FAULTS_A_SECOND || look.growth >= GROWTH_A_SECOND);
    bool is_used = note_look(record, is_squeezed, MEMORY_LOOKS_NEEDED, MEMORY_LOOKS_KEPT);
    if (is_used && !record->holds) {
        double lent_at = record->used_at + (double)free_after * (1 << record->doublings);
        bool is_again = record->used_at > 0 && now - lent_at < FORGET_SECONDS;
        record->doublings = is_again ? MIN(record->doublings + 1, DOUBLINGS_MAX) : 0;
    }
    return hold(record, is_used, now, (double)free_after * (1 << record->doublings));
}

bool judge_keyboard(struct use_record *record, bool has_input, double now, int free_after)
{
    return hold(record, has_input, now, free_after);
}
