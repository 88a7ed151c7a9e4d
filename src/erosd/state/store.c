#include "erosd/state/store.h"

#include <sqlite3.h>

#include "lib/base/text.h"

/* Both bound the time for which a query keeps the controller's lock. */
#define ATTEMPTS_READ_MAX 1000
#define PRUNED_AT_ONCE 500

struct store {
    sqlite3 *database;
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
};

static int fail_database(const struct store *store, struct error *error)
{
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

static int migrate(struct store *store, const char *const *migrations, size_t count,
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
    size_t version = (size_t)json_object_get_int(json_at(rows, 0));
    if (version > count)
        return fail(error, "%s has version %zu, from a later release; this one reads up to %zu",
                    sqlite3_db_filename(store->database, "main"), version, count);
    for (; version < count; version++)
        if (run_script(store, migrations[version], error) < 0)
            return -1;
    char finish[64];
    TEXT_PUT(finish, "PRAGMA user_version = %zu; COMMIT", version);
    return run_script(store, finish, error);
}

struct store *store_open_file(const char *path, const char *const *migrations, size_t count,
                              struct error *error)
{
    struct store *store = calloc(1, sizeof *store);
    if (!store || sqlite3_open(path, &store->database) != SQLITE_OK)
        error_set(error, 0, "cannot open %s: %s", path,
                  sqlite3_errmsg(store ? store->database : NULL));
    else if (migrate(store, migrations, count, error) == 0)
        return store;
    store_close(store);
    return NULL;
}

struct store *store_open(const char *path, struct error *error)
{
    return store_open_file(path, state_migrations, COUNT_OF(state_migrations), error);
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
