#include "erosd/state/store.h"

#include <dirent.h>
#include <errno.h>
#include <libgen.h>
#include <sqlite3.h>
#include <sys/stat.h>

#include "erosd/state/damaged.h"
#include "lib/base/log.h"
#include "lib/base/text.h"

/* Both bound the time for which a query keeps the controller's lock. */
#define ATTEMPTS_READ_MAX 1000
#define PRUNED_AT_ONCE 500

struct store {
    sqlite3 *database;
    bool is_checked;
    time_t lost_at;
};

/* What a database should be. */
struct schema {
    const char *const *migrations;
    size_t count;
    const char *damaged_rows; /* optional: a query that gives a row if one is damaged */
    bool has_been_used;       /* so that an empty one is a lost one */
};

/* Entry N takes the database from version N to N + 1. Released entries never change. */
static const char *const state_migrations[] = {
    "CREATE TABLE nodes (name TEXT PRIMARY KEY, body TEXT NOT NULL);"
    "CREATE TABLE attempts (key TEXT PRIMARY KEY, job_id INTEGER NOT NULL,"
    "                       retired INTEGER NOT NULL, body TEXT NOT NULL);"
    "CREATE INDEX attempts_by_job ON attempts (job_id);",

    "CREATE TABLE counters (name TEXT NOT NULL, label TEXT NOT NULL, value INTEGER NOT NULL,"
    "                       PRIMARY KEY (name, label)) WITHOUT ROWID;"
    "CREATE TABLE history (node TEXT NOT NULL, since INTEGER NOT NULL, until INTEGER NOT NULL,"
    "                      state TEXT NOT NULL, utc_offset INTEGER NOT NULL,"
    "                      PRIMARY KEY (node, since)) WITHOUT ROWID;",

    "-- The bodies of attempts have a shape that an earlier release cannot read.",
};

/* SQLite keeps no checksums, and does not look into a row. */
static const char damaged_state_rows[] = "SELECT 1 FROM nodes WHERE NOT json_valid(body) UNION ALL"
                                         " SELECT 1 FROM attempts WHERE NOT json_valid(body)";

/* A lock, a full disk or a failed write says nothing against what the file holds. */
static bool means_damage(int code)
{
    int kind = code & 0xff;
    return kind == SQLITE_CORRUPT || kind == SQLITE_NOTADB || code == SQLITE_IOERR_READ ||
           code == SQLITE_IOERR_CORRUPTFS;
}

/* Gives the code ENODATA. */
static int fail_damaged(const struct store *store, const char *cause, struct error *error)
{
    error_set(error, ENODATA, "%s is damaged: %s", sqlite3_db_filename(store->database, "main"),
              cause);
    if (!store->is_checked)
        return -1;
    log_line("%s; exiting, so that the next start sets it aside", error->text);
    _exit(EXIT_FAILURE);
}

static int fail_database(const struct store *store, struct error *error)
{
    if (means_damage(sqlite3_extended_errcode(store->database)))
        return fail_damaged(store, sqlite3_errmsg(store->database), error);
    return fail(error, "%s: %s", sqlite3_db_filename(store->database, "main"),
                sqlite3_errmsg(store->database));
}

static void release_statement(sqlite3_stmt **statement)
{
    sqlite3_finalize(*statement);
}

json_object *store_query(struct store *store, const char *sql, json_object *argument,
                         struct error *error)
{
    AUTO(release_statement) sqlite3_stmt *statement = NULL;
    AUTO_JSON json_object *rows = json_object_new_array();
    int status = sqlite3_prepare_v2(store->database, sql, -1, &statement, NULL);
    if (status == SQLITE_OK && argument)
        status = sqlite3_bind_text(statement, 1, json_line(argument), -1, SQLITE_STATIC);
    while ((status == SQLITE_OK || status == SQLITE_ROW) &&
           (status = sqlite3_step(statement)) == SQLITE_ROW)
        if (sqlite3_column_type(statement, 0) != SQLITE_NULL)
            json_append(rows, json_tokener_parse((const char *)sqlite3_column_text(statement, 0)));
    if (status == SQLITE_DONE)
        return json_object_get(rows);
    fail_database(store, error);
    return NULL;
}

int store_change(struct store *store, const char *sql, json_object *argument, struct error *error)
{
    AUTO_JSON json_object *rows = store_query(store, sql, argument, error);
    return rows ? 0 : -1;
}

static int run_script(struct store *store, const char *sql, struct error *error)
{
    return sqlite3_exec(store->database, sql, NULL, NULL, NULL) == SQLITE_OK
               ? 0
               : fail_database(store, error);
}

static int apply(struct store *store, const struct schema *schema, size_t from, size_t to,
                 struct error *error)
{
    for (size_t version = from; version < to; version++)
        if (run_script(store, schema->migrations[version], error) < 0)
            return -1;
    return 0;
}

static json_object *list_tables(struct store *store, struct error *error)
{
    return store_query(store,
                       "SELECT json_quote(name) FROM sqlite_schema"
                       " WHERE type = 'table' AND name NOT LIKE 'sqlite%' ORDER BY name",
                       NULL, error);
}

/* Those that the migrations make of an empty database. */
static json_object *list_expected_tables(const struct schema *schema, size_t version,
                                         struct error *error)
{
    struct store model = {0};
    json_object *tables = NULL;
    if (sqlite3_open(":memory:", &model.database) != SQLITE_OK)
        error_set(error, 0, "out of memory");
    else if (apply(&model, schema, 0, version, error) == 0)
        tables = list_tables(&model, error);
    sqlite3_close(model.database);
    return tables;
}

static bool has_item(const json_object *list, json_object *wanted)
{
    JSON_FOREACH (item, list)
        if (json_object_equal(item, wanted))
            return true;
    return false;
}

/* An administrator may have added tables to ours. */
static int check_tables(struct store *store, const struct schema *schema, size_t version,
                        struct error *error)
{
    AUTO_JSON json_object *found = list_tables(store, error);
    AUTO_JSON json_object *expected = found ? list_expected_tables(schema, version, error) : NULL;
    if (!expected)
        return -1;
    bool is_foreign = version == 0 && json_count(found) > 0;
    JSON_FOREACH (table, expected)
        is_foreign |= !has_item(found, table);
    return is_foreign ? fail_damaged(store, "its tables are not those of erosd", error) : 0;
}

/* The query gives a row if something is wrong. */
static int check_by(struct store *store, const char *sql, const char *cause, struct error *error)
{
    AUTO_JSON json_object *rows = store_query(store, sql, NULL, error);
    if (!rows)
        return -1;
    return json_count(rows) > 0 ? fail_damaged(store, cause, error) : 0;
}

static int migrate(struct store *store, const char *path, const struct schema *schema,
                   struct error *error)
{
    /* The exclusive lock, once taken by a write, keeps a second erosd out. */
    if (run_script(store,
                   "PRAGMA locking_mode = EXCLUSIVE; PRAGMA journal_mode = WAL;"
                   "PRAGMA synchronous = FULL; BEGIN EXCLUSIVE",
                   error) < 0)
        return -1;
    AUTO_JSON json_object *rows = store_query(store, "PRAGMA user_version", NULL, error);
    if (!rows)
        return -1;
    if (json_object_get_int(json_at(rows, 0)) < 0)
        return fail_damaged(store, "its version is not one of erosd's", error);
    size_t version = (size_t)json_object_get_int(json_at(rows, 0));
    if (version > schema->count)
        return fail(error, "%s has version %zu, from a later release; this one reads up to %zu",
                    sqlite3_db_filename(store->database, "main"), version, schema->count);
    if (check_by(store, "SELECT 1 FROM pragma_integrity_check WHERE integrity_check != 'ok'",
                 "it fails SQLite's integrity check", error) < 0 ||
        check_tables(store, schema, version, error) < 0 ||
        apply(store, schema, version, schema->count, error) < 0 ||
        (schema->damaged_rows &&
         check_by(store, schema->damaged_rows, "a row is garbled", error) < 0))
        return -1;
    if (version == 0 && schema->has_been_used && damaged_note_missing(path, error) < 0)
        return -1;
    char finish[64];
    TEXT_PUT(finish, "PRAGMA user_version = %zu; COMMIT", schema->count);
    return run_script(store, finish, error);
}

/* -1 if there is no such file. */
static off_t size_of(const char *path, const char *suffix)
{
    char full[PATH_MAX];
    struct stat status;
    TEXT_PUT(full, "%s%s", path, suffix);
    return stat(full, &status) < 0 ? -1 : status.st_size;
}

/* Fails with ENODATA if it is damaged. */
static struct store *open_checked(const char *path, const struct schema *schema,
                                  struct error *error)
{
    /* SQLite would take either for a new database, and delete the log. */
    off_t size = size_of(path, "");
    if (size == 0 || size == 1 ||
        (size < 0 && errno == ENOENT && schema->has_been_used && size_of(path, "-wal") > 0)) {
        error_set(error, ENODATA, "%s is damaged: %s", path,
                  size < 0 ? "only its log is left" : "it has been emptied");
        return NULL;
    }
    struct store *store = calloc(1, sizeof *store);
    if (!store || sqlite3_open(path, &store->database) != SQLITE_OK) {
        error_set(error, 0, "cannot open %s: %s", path,
                  sqlite3_errmsg(store ? store->database : NULL));
    } else if (migrate(store, path, schema, error) == 0) {
        store->is_checked = true;
        store->lost_at = damaged_last_loss(path);
        return store;
    } else if (error->code == ENODATA) {
        sqlite3_db_config(store->database, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
    }
    store_close(store);
    if (size < 0 && size_of(path, "") == 0)
        unlink(path); /* a full disk has left it empty, which must not pass for damage */
    return NULL;
}

static struct store *open_or_replace(const char *path, struct schema schema, struct error *error)
{
    struct store *store = open_checked(path, &schema, error);
    if (store || error->code != ENODATA)
        return store;
    struct error cause = *error;
    schema.has_been_used = false; /* the loss is on record now */
    return damaged_set_aside(path, cause.text, error) < 0 ? NULL
                                                          : open_checked(path, &schema, error);
}

struct store *store_open_file(const char *path, const char *const *migrations, size_t count,
                              struct error *error)
{
    return open_or_replace(path, (struct schema){.migrations = migrations, .count = count}, error);
}

static bool has_blobs_beside(const char *database)
{
    char copy[PATH_MAX];
    char path[PATH_MAX];
    TEXT_PUT(copy, "%s", database);
    TEXT_PUT(path, "%s/blobs", dirname(copy));
    DIR *folder = opendir(path);
    if (!folder)
        return false;
    bool has_blob = false;
    for (const struct dirent *file; !has_blob && (file = readdir(folder));)
        has_blob = *file->d_name != '.' && !text_equal(file->d_name, "lost+found");
    closedir(folder);
    return has_blob;
}

struct store *store_open(const char *path, struct error *error)
{
    struct schema schema = {state_migrations, COUNT_OF(state_migrations), damaged_state_rows,
                            has_blobs_beside(path)};
    return open_or_replace(path, schema, error);
}

time_t store_lost_at(const struct store *store)
{
    return store->lost_at;
}

void store_close(struct store *store)
{
    if (store)
        sqlite3_close(store->database);
    free(store);
}

int store_put_node(struct store *store, json_object *node, struct error *error)
{
    return store_change(store, "REPLACE INTO nodes VALUES (?1 ->> 'name', ?1)", node, error);
}

int store_put_attempt(struct store *store, json_object *attempt, struct error *error)
{
    return store_change(
        store,
        "INSERT INTO attempts VALUES (?1 ->> 'key', ?1 ->> 'job_id', ?1 ->> 'retired', ?1)"
        " ON CONFLICT DO UPDATE SET retired = excluded.retired, body = excluded.body",
        attempt, error);
}

json_object *store_attempt(struct store *store, const char *key, struct error *error)
{
    AUTO_JSON json_object *name = json_object_new_string(key);
    AUTO_JSON json_object *rows =
        store_query(store, "SELECT body FROM attempts WHERE key = ?1 ->> '$'", name, error);
    if (rows && json_count(rows) == 0)
        error_set(error, ENOENT, "there is no attempt %s", key);
    return json_object_get(json_at(rows, 0));
}

json_object *store_nodes(struct store *store, struct error *error)
{
    return store_query(store, "SELECT body FROM nodes", NULL, error);
}

json_object *store_current_attempts(struct store *store, struct error *error)
{
    return store_query(store, "SELECT body FROM attempts WHERE NOT retired ORDER BY rowid", NULL,
                       error);
}

json_object *store_attempts_of(struct store *store, int64_t job_id, struct error *error)
{
    AUTO_JSON json_object *id = json_object_new_int64(job_id);
    return store_query(
        store,
        "SELECT body FROM (SELECT rowid, body FROM attempts WHERE job_id = ?1 ->> '$'"
        " ORDER BY rowid DESC LIMIT " SQL_NUMBER(ATTEMPTS_READ_MAX) ") ORDER BY rowid",
        id, error);
}

int store_prune(struct store *store, int64_t before, struct error *error)
{
    AUTO_JSON json_object *limit = json_object_new_int64(before);
    return store_change(
        store,
        "DELETE FROM attempts WHERE retired AND body ->> 'ended' < ?1 ->> '$' AND rowid IN"
        " (SELECT rowid FROM attempts ORDER BY rowid LIMIT " SQL_NUMBER(PRUNED_AT_ONCE) ")",
        limit, error);
}
