/* Which jobs are announced, and the record of the week. */
#include "tests/unit/folder.h"

#include "agent/owner/notify.h"
#include "agent/owner/week.h"

#define NOON 1798804800 /* on 1 January 2027, in UTC */
#define HOUR ((time_t)3600)
#define DAY (24 * HOUR)
#define MINA 61001
#define JOON 61002

static struct host_job job(int64_t id, uid_t uid, const char *name)
{
    struct host_job job = {.id = id, .user = uid, .started = NOON, .processes.count = 1};
    TEXT_PUT(job.name, "%s", name);
    return job;
}

#define JOBS(...)                                                                                  \
    (&(struct host_jobs){(struct host_job[]){__VA_ARGS__},                                         \
                         COUNT_OF(((struct host_job[]){__VA_ARGS__}))})

TEST(an_array_is_announced_once_however_long_it_runs)
{
    struct notified notified = {0};
    char title[DESK_TITLE_SIZE];
    int sent = 0;
    for (time_t second = 0; second < DAY; second += 20)
        sent +=
            notify_is_due(&notified, JOBS(job(second + 1, MINA, "sweep")), NOON + second, title);
    assert_int_equal(sent, 1);
    assert_string_equal(title, "61001 has started a job here: \"sweep\"");
    assert_true(notify_is_due(&notified, JOBS(job(1, JOON, "sweep")), NOON + DAY, title));
    assert_true(notify_is_due(&notified, JOBS(job(2, MINA, "sweep")),
                              NOON + DAY + NOTIFY_AWAY_SECONDS, title));
}

TEST(many_names_make_few_notifications_and_a_long_job_gets_its_turn)
{
    struct notified notified = {0};
    char title[DESK_TITLE_SIZE];
    int sent = 0;
    for (time_t second = 0; second < HOUR; second++) {
        char name[16];
        TEXT_PUT(name, "run-%d", (int)second);
        sent += notify_is_due(&notified, JOBS(job(second + 1, MINA, name)), NOON + second, title);
    }
    assert_int_equal(sent, NOTIFY_PER_HOUR);
    const struct host_jobs *jobs = JOBS(job(1, JOON, "long"), job(2, MINA, "a"), job(3, MINA, "a"));
    assert_false(notify_is_due(&notified, jobs, NOON + HOUR - 1, title));
    assert_true(notify_is_due(&notified, jobs, NOON + HOUR, title));
    assert_string_equal(title, "61002 has started a job here: \"long\" (and 1 more)");
}

TEST(a_job_is_announced_once_it_is_known_whose_it_is)
{
    struct notified notified = {0};
    char title[DESK_TITLE_SIZE];
    assert_false(notify_is_due(&notified, JOBS({.id = 1}), NOON, title));
    assert_false(notify_is_due(&notified, JOBS(job(1, MINA, "")), NOON + 1, title));
    assert_true(notify_is_due(&notified, JOBS(job(1, MINA, "")), NOON + 5, title));
    assert_string_equal(title, "61001 has started a job here");
}

static void assert_totals(const json_object *week, time_t now, const char *expected)
{
    AUTO_JSON json_object *totals = week_totals(week, now);
    char text[128];
    const json_object *users = json_child(totals, "users");
    TEXT_PUT(text, "%d jobs, %g s, mina %g, joon %g, back %d", (int)json_integer(totals, "jobs"),
             json_real(totals, "seconds"), json_real(users, "61001"), json_real(users, "61002"),
             (int)json_integer(totals, "times_taken_back"));
    assert_string_equal(text, expected);
}

TEST(the_week_counts_each_job_and_second_once)
{
    AUTO_JSON json_object *week = week_load("/nonexistent");
    struct host_job suspended = job(3, JOON, "c");
    suspended.is_suspended = true;
    week_add_work(week, JOBS(job(1, MINA, "a"), job(2, MINA, "b"), job(3, JOON, "c")), 10, NOON);
    week_add_work(week, JOBS(suspended), 100, NOON);
    week_add_work(week, JOBS(job(1, MINA, "a")), 5, NOON + DAY);
    week_add_taking_back(week, NOON + DAY);
    assert_totals(week, NOON + 6 * DAY, "3 jobs, 15 s, mina 15, joon 10, back 1");
    assert_totals(week, NOON + 7 * DAY, "0 jobs, 5 s, mina 5, joon 0, back 1");
    assert_totals(week, NOON + 8 * DAY, "0 jobs, 0 s, mina 0, joon 0, back 0");
}

TEST(the_week_ends_at_the_machines_own_midnight)
{
    AUTO_JSON json_object *week = week_load("/nonexistent");
    setenv("TZ", "KST-9", true);
    tzset();
    week_add_work(week, JOBS(job(1, MINA, "a")), 10, NOON);
    assert_totals(week, NOON + 6 * DAY + 3 * HOUR - 1, "1 jobs, 10 s, mina 10, joon 0, back 0");
    assert_totals(week, NOON + 6 * DAY + 3 * HOUR, "0 jobs, 0 s, mina 0, joon 0, back 0");
    setenv("TZ", "UTC", true);
    tzset();
}

TEST(the_record_stays_small)
{
    AUTO_JSON json_object *week = week_load("/nonexistent");
    for (int i = 0; i < 3000; i++)
        week_add_work(week, JOBS(job(i + 1, (uid_t)i, "a")), 1, NOON + i / 100 * DAY);
    assert_totals(week, NOON + 29 * DAY, "700 jobs, 700 s, mina 0, joon 0, back 0");
    assert_in_range(json_count(json_child(week, "days")), WEEK_DAYS, WEEK_DAYS + 1);
    assert_int_equal(json_count(json_child(week, "counted")), WEEK_COUNTED_MAX);
    JSON_FOREACH (day, json_child(week, "days"))
        assert_int_equal(json_object_object_length(json_child(day, "users")), WEEK_USERS_MAX);
}

TEST(version_1_opens_and_a_damaged_record_begins_again)
{
    static const char *const cases[][2] = {
        {"{\"version\": 1, \"counted\": [1], \"days\": [{\"date\": \"2027-01-01\", \"jobs\": 4, "
         "\"seconds\": 60.0, \"times_taken_back\": 2, \"users\": {\"61002\": 60.0}}]}",
         "4 jobs, 61 s, mina 1, joon 60, back 2"},
        {"{\"version\": 1, \"counted\": [], \"days\": [7, {\"date\": \"2027-01-01\", \"users\": "
         "3}]}",
         "1 jobs, 1 s, mina 0, joon 0, back 0"},
        {"{\"version\": 1, \"days\": 3}", "1 jobs, 1 s, mina 1, joon 0, back 0"},
        {"{\"version\": 1, \"da", "1 jobs, 1 s, mina 1, joon 0, back 0"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        write_file("week.json", cases[i][0], 0600);
        AUTO_JSON json_object *week = week_load(folder);
        week_add_work(week, JOBS(job(1, MINA, "a")), 1, NOON);
        assert_int_equal(week_save(week, folder, &error), 0);
        AUTO_JSON json_object *reloaded = week_load(folder);
        assert_totals(reloaded, NOON, cases[i][1]);
    }
}

int main(void)
{
    setenv("TZ", "UTC", true);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_array_is_announced_once_however_long_it_runs),
        cmocka_unit_test(many_names_make_few_notifications_and_a_long_job_gets_its_turn),
        cmocka_unit_test(a_job_is_announced_once_it_is_known_whose_it_is),
        cmocka_unit_test(the_week_counts_each_job_and_second_once),
        cmocka_unit_test(the_week_ends_at_the_machines_own_midnight),
        cmocka_unit_test(the_record_stays_small),
        IN_FOLDER(version_1_opens_and_a_damaged_record_begins_again),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
