/*
 * When the owner's use of the CPUs, the memory or the keyboard takes the node back. These
 * functions have no lock, clock or file; times are in seconds.
 *
 * Jobs run at idle priority, so a short burst of the owner's loses little to them, and would cost
 * a job a restart. Only a load of several threads that lasts counts. Memory cannot be shared in
 * that way, so a few seconds of want are enough.
 */
#ifndef EROS_AGENT_OWNER_ACTIVITY_RULES_H
#define EROS_AGENT_OWNER_ACTIVITY_RULES_H

#include <stdbool.h>
#include <stdint.h>

#define CPU_LOOK_SECONDS 5

/* What one kind of use has been doing. Start with zeros. */
struct use_record {
    uint32_t looks; /* a bit for each that found use, the latest lowest */
    bool holds;     /* it has the node */
    double used_at;
    int doublings; /* of FreeAfter */
};

bool memory_is_short(int64_t available_bytes, int64_t total_bytes);

struct memory_look {
    bool is_short;
    double faults; /* a second, of the owner's programs: pages that they had to read from disk */
    double growth; /* of those programs, in bytes a second */
};

/* Each takes one look, and returns whether that use now has the node. */
bool judge_cpu(struct use_record *record, double busy_cpus, int cpus, double now, int free_after);
bool judge_memory(struct use_record *record, struct memory_look look, double now, int free_after);
bool judge_keyboard(struct use_record *record, bool has_input, double now, int free_after);

#endif
