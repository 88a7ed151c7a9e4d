#include "lib/gpu/card_sample.h"

#include <sys/param.h>

#define DESKTOP_STARTS_WITHIN_MS 10000

/* When the first of that user's programs that draw was started. */
static int64_t first_start(const struct nvml_usage *usage, const struct card_user *users, uid_t uid)
{
    int64_t first = INT64_MAX;
    for (size_t i = 0; i < usage->count; i++)
        if (users[i].kind == CARD_USER_OTHER && users[i].uid == uid && usage->processes[i].draws)
            first = MIN(first, users[i].started_ms);
    return first;
}

struct card_sample card_sample_add_up(const struct nvml_usage *usage, const struct card_user *users)
{
    struct card_sample sample = {.total_mib = usage->total_mib,
                                 .free_mib = usage->free_mib,
                                 .has_processes = usage->has_processes,
                                 .has_loads = usage->has_loads};
    for (size_t i = 0; i < usage->count; i++) {
        const struct nvml_process *process = &usage->processes[i];
        sample.has_job |= users[i].kind == CARD_USER_JOB;
        if (users[i].kind != CARD_USER_OTHER)
            continue;
        sample.others_mib += process->memory_mib;
        sample.others_load += process->load;
        sample.video_load += process->video_load;
        if (!process->draws)
            continue;
        int64_t first = first_start(usage, users, users[i].uid);
        if (users[i].started_ms - first <= DESKTOP_STARTS_WITHIN_MS)
            sample.desktop_load += process->load;
        sample.desktop = MAX(sample.desktop, first + 1);
    }
    /* Loads on different engines can add up to more, and BusyLoad = 100% must mean never. */
    sample.others_load = MIN(sample.others_load, 100);
    sample.video_load = MIN(sample.video_load, 100);
    sample.desktop_load = MIN(sample.desktop_load, 100);
    return sample;
}
