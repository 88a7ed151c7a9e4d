#include "lib/forecast/caption.h"

#include "lib/base/text.h"
#include "lib/config/time_words.h"
#include "lib/forecast/trace.h"

const char *const shade_names[SHADES] = {"0-10%", "10-30%", "30-50%", "50-75%", "75-100%"};
static const double shade_limits[SHADES - 1] = {0.1, 0.3, 0.5, 0.75};

const char *week_title(char text[CAPTION_SIZE], const json_object *week)
{
    const json_object *nodes = json_child(week, "nodes");
    if (json_count(nodes) == 1)
        text_put(text, CAPTION_SIZE, "%s", json_object_get_string(json_at(nodes, 0)));
    else if (json_count(nodes) == 2)
        text_put(text, CAPTION_SIZE, "Both together");
    else
        text_put(text, CAPTION_SIZE, "All %zu together", json_count(nodes));
    return text;
}

const char *week_clock(char text[CAPTION_SIZE], const json_object *week, int64_t now)
{
    int offset = (int)json_integer(week, "utc_offset");
    int hour = hour_of_week(now, offset);
    text_put(text, CAPTION_SIZE, "now %s %02d:%02d UTC", day_names[hour / 24], hour % 24,
             (int)((now + offset) / 60 % 60));
    if (offset != 0)
        text_append(text, CAPTION_SIZE, offset % 3600 ? "%c%d:%02d" : "%c%d",
                    offset < 0 ? '-' : '+', abs(offset) / 3600, abs(offset) / 60 % 60);
    return text;
}

int week_shade(const json_object *week, int hour)
{
    double chance = json_object_get_double(json_at(json_child(week, "chances"), hour));
    int shade = 0;
    while (shade < SHADES - 1 && chance >= shade_limits[shade])
        shade++;
    return shade;
}
