#include <sqlite3.h>

#include "erosd/state/store.h"
#include "lib/base/file.h"
#include "tests/unit/check.h"

/* A database as version 1 left it. */
static const char version_1[] =
    "CREATE TABLE nodes (name TEXT PRIMARY KEY, body TEXT NOT NULL);"
    "CREATE TABLE attempts (key TEXT PRIMARY KEY, job_id INTEGER NOT NULL,"
    "                       retired INTEGER NOT NULL, body TEXT NOT NULL);"
    "CREATE INDEX attempts_by_job ON attempts (job_id);"
    "INSERT INTO nodes VALUES ('hb5u', '{\"name\":\"hb5u\"}');"
    "INSERT INTO attempts VALUES ('7-1', 7, 1, '{\"ended\":100}'), ('7-2', 7, 1, "
    "'{\"ended\":900}'),"
    "                            ('8-1', 8, 0, '{\"ended\":0}');"
    "PRAGMA user_version = 1";

static char folder[PATH_MAX], path[PATH_MAX];
static struct error error;

static int make_folder(void **state __attribute__((unused)))
{
    TEXT_PUT(folder, "store.XXXXXX");
    return mkdtemp(folder) && TEXT_PUT(path, "%s/state.db", folder) ? 0 : -1;
}

static int remove_folder(void **state __attribute__((unused)))
{
    return folder_remove(folder, &error);
}

static struct store *open_after(const char *sql)
{
    sqlite3 *database;
    assert_int_equal(sqlite3_open(path, &database), SQLITE_OK);
    assert_int_equal(sqlite3_exec(database, sql, NULL, NULL, NULL), SQLITE_OK);
    sqlite3_close(database);
    return store_open(path, &error);
}

static void assert_rows(json_object *rows, const char *expected)
{
    assert_string_equal(rows ? json_line(rows) : error.text, expected);
    json_object_put(rows);
}

TEST(version_1_opens_whole_and_gains_the_later_tables)
{
    struct store *store = open_after(version_1);
    assert_non_null(store);
    assert_rows(store_nodes(store, &error), "[{\"name\":\"hb5u\"}]");
    assert_rows(store_current_attempts(store, &error), "[{\"ended\":0}]");
    assert_rows(store_attempts_of(store, 7, &error), "[{\"ended\":100},{\"ended\":900}]");
    assert_rows(store_query(store, "SELECT count(*) FROM history, counters", NULL, &error), "[0]");
    assert_int_equal(store_prune(store, 500, &error), 0);
    assert_rows(store_attempts_of(store, 7, &error), "[{\"ended\":900}]");
    store_close(store);
}

/* clang-format off */
#define MANY_ATTEMPTS_OF_JOB_9 \
    "; WITH RECURSIVE counted(n) AS (SELECT 1 UNION SELECT n + 1 FROM counted WHERE n < 1200)" \
    " INSERT INTO attempts SELECT '9-' || n, 9, 1, json_object('ended', n) FROM counted"
/* clang-format on */

TEST(a_long_history_is_read_and_pruned_in_bounded_parts)
{
    AUTO_FREE char *sql = text_format("%s" MANY_ATTEMPTS_OF_JOB_9, version_1);
    struct store *store = open_after(sql);
    AUTO_JSON json_object *latest = store_attempts_of(store, 9, &error);
    assert_int_equal(json_count(latest), 1000);
    assert_int_equal(json_integer(json_at(latest, 0), "ended"), 201);
    assert_int_equal(json_integer(json_at(latest, 999), "ended"), 1200);

    assert_int_equal(store_prune(store, 2000, &error), 0);
    assert_rows(store_query(store, "SELECT count(*) FROM attempts", NULL, &error), "[704]");
    assert_int_equal(store_prune(store, 2000, &error), 0);
    assert_int_equal(store_prune(store, 2000, &error), 0);
    assert_rows(store_query(store, "SELECT body FROM attempts", NULL, &error), "[{\"ended\":0}]");
    store_close(store);
}

TEST(a_later_version_is_refused)
{
    assert_null(open_after("PRAGMA user_version = 1000"));
    assert_contains(error.text, "has version 1000, from a later release");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(version_1_opens_whole_and_gains_the_later_tables,
                                        make_folder, remove_folder),
        cmocka_unit_test_setup_teardown(a_long_history_is_read_and_pruned_in_bounded_parts,
                                        make_folder, remove_folder),
        cmocka_unit_test_setup_teardown(a_later_version_is_refused, make_folder, remove_folder),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
