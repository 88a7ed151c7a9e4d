#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <signal.h>
#include <sqlite3.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>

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

#define IN_FOLDER(test) cmocka_unit_test_setup_teardown(test, make_folder, remove_folder)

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
    assert_false(store_lost_at(store));
    assert_rows(store_attempt(store, "7-2", &error), "{\"ended\":900}");
    assert_null(store_attempt(store, "7-3", &error));
    assert_int_equal(error.code, ENOENT);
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

static size_t count_damaged(const char *pattern)
{
    glob_t found;
    AUTO_FREE char *full = text_format("%s/damaged/%s", folder, pattern);
    size_t count = glob(full, 0, NULL, &found) == 0 ? found.gl_pathc : 0;
    globfree(&found);
    return count;
}

TEST(a_later_version_is_refused)
{
    assert_null(open_after("PRAGMA user_version = 1000"));
    assert_contains(error.text, "has version 1000, from a later release");
    assert_int_equal(count_damaged("*"), 0);
}

TEST(a_lock_or_a_full_disk_is_no_damage)
{
    struct rlimit limit;
    signal(SIGXFSZ, SIG_IGN);
    assert_int_equal(getrlimit(RLIMIT_FSIZE, &limit), 0);
    assert_int_equal(setrlimit(RLIMIT_FSIZE, &(struct rlimit){0, limit.rlim_max}), 0);
    struct store *store = store_open(path, &error);
    assert_int_equal(setrlimit(RLIMIT_FSIZE, &limit), 0);
    assert_null(store);
    assert_non_null(store = store_open(path, &error));
    assert_false(store_lost_at(store));
    assert_null(store_open(path, &error));
    assert_contains(error.text, "locked");
    assert_int_equal(count_damaged("*"), 0);
    store_close(store);
}

static void assert_replaced(struct store *store)
{
    assert_string_equal(store ? "" : error.text, "");
    time_t lost_at = store_lost_at(store);
    assert_in_range(lost_at, time(NULL) - 60, time(NULL) + 60);
    assert_rows(store_nodes(store, &error), "[]");
    store_close(store);
    store = store_open(path, &error);
    assert_int_equal(store_lost_at(store), lost_at);
    store_close(store);
    assert_int_equal(unlink(path), 0);
}

static void make_large(void)
{
    AUTO_FREE char *sql = text_format("%s" MANY_ATTEMPTS_OF_JOB_9, version_1);
    store_close(open_after(sql));
}

#define PAGE_BYTES 4096L

static void overwrite(off_t page)
{
    char junk[PAGE_BYTES];
    memset(junk, 'x', sizeof junk);
    AUTO_CLOSE int fd = open(path, O_WRONLY);
    assert_int_equal(pwrite(fd, junk, sizeof junk, page * PAGE_BYTES), sizeof junk);
}

TEST(a_damaged_database_is_set_aside)
{
    for (off_t page = 0; page <= 10; page += 10) {
        make_large();
        overwrite(page);
        assert_replaced(store_open(path, &error));
    }
    const off_t sizes[] = {0, 1, 50, 5 * PAGE_BYTES};
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        make_large();
        assert_int_equal(truncate(path, sizes[i]), 0);
        assert_replaced(store_open(path, &error));
    }
    assert_replaced(open_after("CREATE TABLE songs (title)"));
    assert_replaced(open_after("CREATE TABLE songs (title); PRAGMA user_version = 2"));
    make_large();
    assert_replaced(open_after("UPDATE attempts SET body = '{\"end' WHERE key = '8-1'"));
    assert_int_equal(count_damaged("state.db.*[0-9]"), 9);
}

TEST(its_log_goes_with_it)
{
    make_large();
    overwrite(0);
    AUTO_FREE char *log = text_format("%s-wal", path);
    assert_int_equal(file_replace(log, "log", 3, 0600, &error), 0);
    assert_replaced(store_open(path, &error));
    assert_int_equal(count_damaged("state.db.*-wal"), 1);
}

TEST(a_database_that_is_missing_beside_blobs_is_lost)
{
    AUTO_FREE char *blob = text_format("%s/blobs/a", folder);
    assert_int_equal(folder_create(blob, 0700, &error), 0);
    assert_replaced(store_open(path, &error));
    assert_int_equal(count_damaged("state.db.*.missing"), 1);
}

TEST(damage_that_a_query_meets_ends_the_process)
{
    make_large();
    int status;
    if (fork() == 0) {
        struct store *store = store_open(path, &error);
        for (off_t page = 1; page <= 10; page++)
            overwrite(page);
        store_change(store, "PRAGMA shrink_memory", NULL, &error);
        store_attempts_of(store, 9, &error);
        _exit(EXIT_SUCCESS);
    }
    assert_true(wait(&status) > 0);
    assert_int_equal(status, W_EXITCODE(EXIT_FAILURE, 0));
    assert_replaced(store_open(path, &error));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        IN_FOLDER(version_1_opens_whole_and_gains_the_later_tables),
        IN_FOLDER(a_long_history_is_read_and_pruned_in_bounded_parts),
        IN_FOLDER(a_later_version_is_refused),
        IN_FOLDER(a_lock_or_a_full_disk_is_no_damage),
        IN_FOLDER(a_damaged_database_is_set_aside),
        IN_FOLDER(its_log_goes_with_it),
        IN_FOLDER(a_database_that_is_missing_beside_blobs_is_lost),
        IN_FOLDER(damage_that_a_query_meets_ends_the_process),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
