#include "lib/config/lending.h"

#include <string.h>
#include <sys/param.h>
#include <time.h>

#include "lib/base/text.h"

#define DAY_SECONDS 86400L
#define KILL_SECONDS 5 /* after StopTimeout, for SIGKILL to take effect */
/* The hours repeat each week, but a change of the clocks may skip them once. */
#define SEARCH_SECONDS (15 * DAY_SECONDS)

static int64_t own_offset_at(int64_t time)
{
    struct tm local;
    return localtime_r(&(time_t){time}, &local) ? local.tm_gmtoff : 0;
}

struct zone zone_read(int64_t now)
{
    tzset();
    struct zone zone = {.utc_offset = own_offset_at(now)};
    int64_t after = now;
    while (own_offset_at(after) == zone.utc_offset) {
        if (after > now + 366 * DAY_SECONDS)
            return zone;
        after += DAY_SECONDS;
    }
    for (int64_t before = after - DAY_SECONDS; after - before > 1;) {
        int64_t middle = before + (after - before) / 2;
        if (own_offset_at(middle) == zone.utc_offset)
            before = middle;
        else
            after = middle;
    }
    zone.changes_at = after;
    zone.next_offset = own_offset_at(after);
    return zone;
}

int64_t zone_offset_at(const struct zone *zone, int64_t time)
{
    return zone->changes_at && time >= zone->changes_at ? zone->next_offset : zone->utc_offset;
}

int lending_notice(int stop_timeout)
{
    return (int)MIN(stop_timeout, DAY_SECONDS) + KILL_SECONDS;
}

bool lending_has_hours(const struct lending *lending, int64_t time)
{
    return !*lending->hours.text ||
           hours_include(&lending->hours.hours, time + zone_offset_at(&lending->zone, time));
}

static int64_t next_edge_of_hours(const struct lending *lending, int64_t time)
{
    const struct zone *zone = &lending->zone;
    int64_t edge = time + hours_next_edge(&lending->hours.hours, time + zone_offset_at(zone, time));
    return zone->changes_at > time ? MIN(edge, zone->changes_at) : edge;
}

bool lending_is_open(const struct lending *lending, int64_t time)
{
    for (int64_t at = time; at <= time + lending->notice; at = next_edge_of_hours(lending, at))
        if (!lending_has_hours(lending, at))
            return false;
    return time >= lending->paused_until;
}

int64_t lending_next_edge(const struct lending *lending, int64_t time)
{
    if (time < lending->paused_until)
        return lending->paused_until;
    return MIN(next_edge_of_hours(lending, time),
               next_edge_of_hours(lending, time + lending->notice) - lending->notice);
}

static int64_t first_time(const struct lending *lending, int64_t time, bool is_open)
{
    int64_t end = MIN(MAX(time, lending->paused_until) + SEARCH_SECONDS, FOR_EVER);
    for (; time < end; time = lending_next_edge(lending, time))
        if (lending_is_open(lending, time) == is_open)
            return time;
    return FOR_EVER;
}

int64_t lending_opens_at(const struct lending *lending, int64_t time)
{
    return first_time(lending, time, true);
}

int64_t lending_closes_at(const struct lending *lending, int64_t time)
{
    return first_time(lending, time, false);
}

bool lending_equal(const struct lending *left, const struct lending *right)
{
    return text_equal(left->hours.text, right->hours.text) &&
           memcmp(&left->zone, &right->zone, sizeof left->zone) == 0 &&
           left->paused_until == right->paused_until && left->notice == right->notice;
}

void lending_to_json(json_object *object, const struct lending *lending)
{
    json_set_integer(object, "utc_offset", lending->zone.utc_offset);
    if (lending->zone.changes_at) {
        json_set_integer(object, "offset_changes_at", lending->zone.changes_at);
        json_set_integer(object, "next_offset", lending->zone.next_offset);
    }
    if (lending->paused_until)
        json_set_integer(object, "paused_until", lending->paused_until);
    if (*lending->hours.text) {
        json_set_text(object, "lend_hours", lending->hours.text);
        json_set_integer(object, "notice", lending->notice);
    }
}

static int64_t number_up_to(const json_object *object, const char *key, int64_t most)
{
    return MAX(0, MIN(json_integer(object, key), most));
}

void lending_from_json(struct lending *lending, const json_object *object)
{
    struct error always;
    *lending = (struct lending){
        .zone = {.utc_offset = json_integer(object, "utc_offset") % DAY_SECONDS,
                 .changes_at = number_up_to(object, "offset_changes_at", FOR_EVER),
                 .next_offset = json_integer(object, "next_offset") % DAY_SECONDS},
        .paused_until = number_up_to(object, "paused_until", FOR_EVER),
        .notice = (int)number_up_to(object, "notice", lending_notice(DAY_SECONDS))};
    if (json_child(object, "lend_hours"))
        lend_hours_parse(json_text(object, "lend_hours"), &lending->hours, &always);
}
