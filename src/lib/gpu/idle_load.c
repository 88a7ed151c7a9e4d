#include "lib/gpu/idle_load.h"

#include <string.h>
#include <sys/param.h>

#define RESTING_CLOCK_PERCENT 50
#define QUIET_PROGRAMS_LOAD 10
#define WINDOWS_A_ROUND (6 * 3600 / IDLE_WINDOW_LOOKS)
#define WINDOWS_UNSTORED (1800 / IDLE_WINDOW_LOOKS)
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

/* Returns whether it is time to store them. */
static bool add_window(struct idle_load *idle, int level)
{
    idle->levels[level]++;
    int windows = 0;
    for (int load = 0; load <= IDLE_LOAD_MAX; load++)
        windows += idle->levels[load];
    if (windows < WINDOWS_A_ROUND)
        return windows % WINDOWS_UNSTORED == 0;
    idle->percent = percentile(idle->levels, windows, 50);
    memset(idle->levels, 0, sizeof idle->levels);
    return true;
}

bool idle_load_learn(struct idle_load *idle, const struct card_sample *sample)
{
    if (!is_at_rest(sample))
        return false;
    if (idle->window_looks == IDLE_WINDOW_LOOKS || idle->window_desktop != sample->desktop) {
        memset(idle->window, 0, sizeof idle->window);
        idle->window_looks = 0;
        idle->window_desktop = sample->desktop;
        idle->percent_before = idle->percent;
    }
    idle->window[sample->desktop_load]++;
    int level = percentile(idle->window, ++idle->window_looks, LEVEL_PERCENTILE);
    int percent = idle->percent;
    bool is_new = idle->desktop != sample->desktop;
    /* A login screen, or a dark one, must not undo what the last login has taught. */
    if (is_new)
        idle->percent = MAX(idle->percent_before, level);
    if (idle->window_looks < IDLE_WINDOW_LOOKS)
        return idle->percent != percent;
    idle->desktop = sample->desktop;
    return add_window(idle, level) || is_new;
}

json_object *idle_load_to_json(const struct idle_load *idle)
{
    json_object *object = json_object_new_object();
    json_set_integer(object, "percent", idle->percent);
    json_set_integer(object, "desktop", idle->desktop);
    json_object *levels = json_add_array(object, "levels");
    for (int load = 0; load <= IDLE_LOAD_MAX; load++)
        json_append(levels, json_object_new_int(idle->levels[load]));
    return object;
}

static int within(int64_t number, int most)
{
    return (int)MIN(MAX(number, 0), most);
}

struct idle_load idle_load_from_json(const json_object *object)
{
    struct idle_load idle = {.percent = within(json_integer(object, "percent"), IDLE_LOAD_MAX),
                             .desktop = json_integer(object, "desktop")};
    for (int load = 0; load <= IDLE_LOAD_MAX; load++) {
        const json_object *count = json_at(json_child(object, "levels"), load);
        idle.levels[load] = within(json_object_get_int(count), WINDOWS_A_ROUND);
    }
    return idle;
}
