#include "agent/owner/week.h"

#include <errno.h>
#include <limits.h>
#include <string.h>

#include "lib/base/log.h"
#include "lib/base/text.h"

#define WEEK_FILE "week.json"
#define WEEK_VERSION 1
#define WEEK_FILE_MAX (1U << 20)
#define DATE_SIZE 16

static bool has_array(const json_object *week, const char *key)
{
    return json_object_is_type(json_child(week, key), json_type_array);
}

json_object *week_load(const char *scratch_dir)
{
    char path[PATH_MAX];
    struct error error;
    TEXT_PUT(path, "%s/" WEEK_FILE, scratch_dir);
    json_object *week = json_load(path, WEEK_FILE_MAX, &error);
    if (json_integer(week, "version") == WEEK_VERSION && has_array(week, "days") &&
        has_array(week, "counted"))
        return week;
    if (week || error.code != ENOENT)
        log_line("%s is damaged or of a later release; the week's totals begin again", path);
    json_object_put(week);
    week = json_object_new_object();
    json_set_integer(week, "version", WEEK_VERSION);
    json_add_array(week, "days");
    json_add_array(week, "counted");
    return week;
}

int week_save(json_object *week, const char *scratch_dir, struct error *error)
{
    char path[PATH_MAX];
    TEXT_PUT(path, "%s/" WEEK_FILE, scratch_dir);
    return json_save(path, week, 0600, error);
}

/* Dates in this form sort as text. */
static const char *date_of(char date[DATE_SIZE], time_t now, int days_before)
{
    struct tm local;
    localtime_r(&now, &local);
    local.tm_mday -= days_before;
    timegm(&local);
    strftime(date, DATE_SIZE, "%F", &local);
    return date;
}

static void keep_last(json_object *array, size_t most)
{
    if (json_count(array) > most)
        json_object_array_del_idx(array, 0, json_count(array) - most);
}

static json_object *today(json_object *week, time_t now)
{
    char date[DATE_SIZE];
    json_object *days = json_child(week, "days");
    date_of(date, now, 0);
    JSON_FOREACH (day, days)
        if (text_equal(json_text(day, "date"), date))
            return day;
    keep_last(days, WEEK_DAYS);
    json_object *day = json_append(days, json_object_new_object());
    json_set_text(day, "date", date);
    json_add_object(day, "users");
    return day;
}

static void add_seconds(json_object *object, const char *key, double seconds)
{
    json_set_real(object, key, json_real(object, key) + seconds);
}

static void add_count(json_object *object, const char *key, int64_t count)
{
    json_set_integer(object, key, json_amount(object, key) + count);
}

static void count_job(json_object *week, json_object *day, int64_t id)
{
    json_object *counted = json_child(week, "counted");
    JSON_FOREACH (other, counted)
        if (json_object_get_int64(other) == id)
            return;
    json_append(counted, json_object_new_int64(id));
    keep_last(counted, WEEK_COUNTED_MAX);
    add_count(day, "jobs", 1);
}

static bool is_working(const struct host_job *job)
{
    return job->processes.count > 0 && !job->is_suspended;
}

void week_add_work(json_object *week, const struct host_jobs *jobs, double seconds, time_t now)
{
    json_object *day = today(week, now);
    json_object *users = json_child(day, "users");
    AUTO_JSON json_object *working = json_object_new_object();
    for (const struct host_job *job = jobs->items; job < jobs->items + jobs->count; job++) {
        char user[16];
        TEXT_PUT(user, "%u", job->user);
        count_job(week, day, job->id);
        if (is_working(job))
            json_set_flag(working, user, true);
    }
    if (json_object_object_length(working) > 0)
        add_seconds(day, "seconds", seconds);
    if (!json_object_is_type(users, json_type_object))
        return;
    json_object_object_foreach (working, user, unused) {
        (void)unused;
        if (json_child(users, user) || json_object_object_length(users) < WEEK_USERS_MAX)
            add_seconds(users, user, seconds);
    }
}

void week_add_taking_back(json_object *week, time_t now)
{
    add_count(today(week, now), "times_taken_back", 1);
}

static void add_day(json_object *totals, const json_object *day)
{
    add_count(totals, "jobs", json_amount(day, "jobs"));
    add_seconds(totals, "seconds", json_real(day, "seconds"));
    add_count(totals, "times_taken_back", json_amount(day, "times_taken_back"));
    json_object *users = json_child(day, "users");
    if (!json_object_is_type(users, json_type_object))
        return;
    json_object_object_foreach (users, user, seconds)
        add_seconds(json_child(totals, "users"), user, json_object_get_double(seconds));
}

json_object *week_totals(const json_object *week, time_t now)
{
    char first[DATE_SIZE];
    char last[DATE_SIZE];
    date_of(first, now, WEEK_DAYS - 1);
    date_of(last, now, 0);
    json_object *totals = json_object_new_object();
    add_day(totals, NULL);
    json_add_object(totals, "users");
    JSON_FOREACH (day, json_child(week, "days")) {
        const char *date = json_text(day, "date");
        if (strcmp(date, first) >= 0 && strcmp(date, last) <= 0)
            add_day(totals, day);
    }
    return totals;
}
