#include "agent/owner/activity.h"

#include <string.h>

#include "agent/host/input.h"
#include "agent/owner/activity_rules.h"
#include "agent/owner/owner_use.h"
#include "agent/owner/terms.h"
#include "lib/base/clock.h"
#include "lib/base/file.h"

#define LOOK_SECONDS 1.0
#define MEMINFO_MAX (1 << 14)

struct watch {
    struct agent *agent;
    struct input_watch input;
    struct processes processes;
    double walked_at; /* through /proc, for those; 0 if there are none */
    struct {
        double seconds;
        int64_t ticks;
    } unjudged; /* the CPU time since the last of its looks */
    struct use_record cpu, memory, keyboard;
};

static int64_t meminfo_bytes(const char *meminfo, const char *key)
{
    const char *line = meminfo ? strstr(meminfo, key) : NULL;
    return line ? strtoll(line + strlen(key), NULL, 10) * 1024 : 0;
}

static bool machine_is_short_of_memory(void)
{
    struct error ignored;
    AUTO_FREE char *meminfo = file_read("/proc/meminfo", MEMINFO_MAX, NULL, &ignored);
    return memory_is_short(meminfo_bytes(meminfo, "MemAvailable:"),
                           meminfo_bytes(meminfo, "MemTotal:"));
}

/* Returns the seconds that `use` covers, which are 0 the first time. */
static double walk(struct watch *watch, struct owner_use *use)
{
    struct processes processes;
    owner_use_look(&processes);
    double now = clock_seconds();
    double seconds = 0;
    if (watch->walked_at > 0) {
        *use = owner_use_between(&watch->processes, &processes, owner_use_counts);
        seconds = now - watch->walked_at;
    }
    processes_release(&watch->processes);
    watch->processes = processes;
    watch->walked_at = now;
    return seconds;
}

static void look_at_cpu(struct watch *watch, const struct owner_use *use, double seconds)
{
    watch->unjudged.ticks += use->cpu_ticks;
    watch->unjudged.seconds += seconds;
    if (watch->unjudged.seconds < CPU_LOOK_SECONDS)
        return;
    double cpu_seconds = (double)watch->unjudged.ticks / (double)sysconf(_SC_CLK_TCK);
    judge_cpu(&watch->cpu, cpu_seconds / watch->unjudged.seconds,
              (int)sysconf(_SC_NPROCESSORS_ONLN), clock_seconds(), watch->agent->node->free_after);
    watch->unjudged.ticks = 0;
    watch->unjudged.seconds = 0;
}

static void look_at_memory(struct watch *watch, bool is_short, const struct owner_use *use,
                           double seconds)
{
    struct memory_look look = {.is_short = is_short};
    if (seconds > 0) {
        look.faults = (double)use->major_faults / seconds;
        look.growth = (double)(use->grown_pages * sysconf(_SC_PAGESIZE)) / seconds;
    }
    judge_memory(&watch->memory, look, clock_seconds(), watch->agent->node->free_after);
}

/* /proc is walked each second only while memory is short. */
static void look_at_processes(struct watch *watch)
{
    bool watches_cpu = terms_yield_to(watch->agent, YIELD_CPU);
    bool watches_memory = terms_yield_to(watch->agent, YIELD_MEMORY);
    bool is_short = watches_memory && machine_is_short_of_memory();
    struct owner_use use = {0};
    double seconds = 0;
    if (is_short || (watches_cpu && clock_seconds() - watch->walked_at >= CPU_LOOK_SECONDS))
        seconds = walk(watch, &use);
    else if (!watches_cpu)
        watch->walked_at = 0;
    if (watches_cpu)
        look_at_cpu(watch, &use, seconds);
    else
        watch->cpu = (struct use_record){0};
    if (watches_memory)
        look_at_memory(watch, is_short, &use, seconds);
    else
        watch->memory = (struct use_record){0};
}

static void look_at_keyboard(struct watch *watch)
{
    if (terms_yield_to(watch->agent, YIELD_KEYBOARD)) {
        judge_keyboard(&watch->keyboard, input_was_seen(&watch->input), clock_seconds(),
                       watch->agent->node->free_after);
    } else {
        input_close(&watch->input);
        watch->keyboard = (struct use_record){0};
    }
}

static const char *reason_of(const struct watch *watch)
{
    if (watch->memory.holds)
        return "its owner needs the memory";
    if (watch->cpu.holds)
        return "its owner uses the CPUs";
    return watch->keyboard.holds ? "its owner is at the keyboard" : NULL;
}

void *activity_run(void *argument)
{
    struct watch watch = {.agent = argument, .input.folder = "/dev/input"};
    for (;; clock_sleep(LOOK_SECONDS)) {
        look_at_keyboard(&watch);
        look_at_processes(&watch);
        agent_set_condition(watch.agent, CONDITION_IN_USE, reason_of(&watch));
    }
    return NULL;
}
