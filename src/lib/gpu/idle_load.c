#include "lib/gpu/idle_load.h"

#include <string.h>
#include <sys/param.h>

#define RESTING_CLOCK_PERCENT 50
#define QUIET_PROGRAMS_LOAD 10
#define WINDOWS_A_ROUND (6 * 3600 / IDLE_WINDOW_LOOKS)
/* A window's level is near its top, since an idle desktop's load comes and goes. */
#define LEVEL_PERCENTILE 80

static bool is_at_rest(const struct card_sample *sample)
{
    return sample->desktop && sample->has_processes && sample->has_loads && !sample->has_job &&
           sample->video_load == 0 && sample->desktop_load <= IDLE_LOAD_MAX &&
           sample->others_load - sample->desktop_load <= QUIET_PROGRAMS_LOAD &&
           sample->clock_percent <= RESTING_CLOCK_PERCENT;
}

static int percentile(const int counts[IDLE_LOAD_MAX + 1], int total, int percent)
{
    int load = 0;
    for (int seen = counts[0]; seen * 100 < total * percent;)
        seen += counts[++load];
    return load;
}

static void add_window(struct idle_load *idle, int level)
{
    idle->levels[level]++;
    if (++idle->windows < WINDOWS_A_ROUND)
        return;
    idle->percent = percentile(idle->levels, idle->windows, 50);
    memset(idle->levels, 0, sizeof idle->levels);
    idle->windows = 0;
}

void idle_load_learn(struct idle_load *idle, const struct card_sample *sample)
{
    if (!is_at_rest(sample))
        return;
    if (idle->window_looks == IDLE_WINDOW_LOOKS || idle->window_desktop != sample->desktop) {
        memset(idle->window, 0, sizeof idle->window);
        idle->window_looks = 0;
        idle->window_desktop = sample->desktop;
        idle->percent_before = idle->percent;
    }
    idle->window[sample->desktop_load]++;
    int level = percentile(idle->window, ++idle->window_looks, LEVEL_PERCENTILE);
    /* A login screen, or a dark one, must not undo what the last login has taught. */
    if (idle->desktop != sample->desktop)
        idle->percent = MAX(idle->percent_before, level);
    if (idle->window_looks == IDLE_WINDOW_LOOKS) {
        idle->desktop = sample->desktop;
        add_window(idle, level);
    }
}
