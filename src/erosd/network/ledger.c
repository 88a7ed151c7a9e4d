#include "erosd/network/ledger.h"

#include "erosd/state/store.h"
#include "lib/base/text.h"
#include "lib/base/thread.h"
#include "lib/traffic/records.h"

#define FETCHER_RUNS 3
#define FETCHER_BYTES 1000000
#define FETCHERS_MAX 20

struct ledger {
    pthread_mutex_t lock;
    struct store *store;
};

/* Entry N takes the database from version N to N + 1. Released entries never change. */
static const char *const migrations[] = {
    "CREATE TABLE batches (node TEXT PRIMARY KEY, series TEXT NOT NULL, number INTEGER NOT NULL);"
    "CREATE TABLE runs (key TEXT PRIMARY KEY, job_id INTEGER NOT NULL, job TEXT NOT NULL,"
    "                   uid INTEGER NOT NULL, name TEXT NOT NULL) WITHOUT ROWID;"
    "CREATE TABLE moves (minute INTEGER, node TEXT, key TEXT, source TEXT, program TEXT,"
    "                    down INTEGER NOT NULL, up INTEGER NOT NULL,"
    "                    PRIMARY KEY (minute, node, key, source, program)) WITHOUT ROWID;"
    "CREATE TABLE wire (minute INTEGER, node TEXT, down INTEGER NOT NULL, up INTEGER NOT NULL,"
    "                   headers_down INTEGER NOT NULL, headers_up INTEGER NOT NULL,"
    "                   gap TEXT NOT NULL, PRIMARY KEY (minute, node)) WITHOUT ROWID;",
};

struct ledger *ledger_open(const char *path, struct error *error)
{
    struct ledger *ledger = calloc(1, sizeof *ledger);
    if (!ledger) {
        error_set(error, 0, "out of memory");
        return NULL;
    }
    pthread_mutex_init(&ledger->lock, NULL);
    ledger->store = store_open_file(path, migrations, COUNT_OF(migrations), error);
    /* A power cut may cost the last few counts, which is better than a sync for each batch. */
    if (ledger->store &&
        store_change(ledger->store, "PRAGMA synchronous = NORMAL", NULL, error) == 0)
        return ledger;
    ledger_close(ledger);
    return NULL;
}

void ledger_close(struct ledger *ledger)
{
    if (ledger)
        store_close(ledger->store);
    free(ledger);
}

static int run_each(struct ledger *ledger, const char *const *statements, json_object *argument,
                    struct error *error)
{
    for (; *statements; statements++)
        if (store_change(ledger->store, *statements, argument, error) < 0)
            return -1;
    return 0;
}

static int add_if_new(struct ledger *ledger, json_object *batch, struct error *error)
{
    static const char *const additions[] = {
        "INSERT OR IGNORE INTO runs SELECT value ->> 'key', value ->> 'job_id',"
        " coalesce(value ->> 'job', value ->> 'job_id'), value ->> 'uid',"
        " coalesce(value ->> 'name', '') FROM json_each(?1, '$.moves')",

        "INSERT INTO moves SELECT value ->> 'minute', ?1 ->> 'node', value ->> 'key',"
        " value ->> 'source', value ->> 'program', value ->> 'down', value ->> 'up'"
        " FROM json_each(?1, '$.moves') WHERE true"
        " ON CONFLICT DO UPDATE SET down = down + excluded.down, up = up + excluded.up",

        "INSERT INTO wire SELECT value ->> 'minute', ?1 ->> 'node', value ->> 'down',"
        " value ->> 'up', value ->> 'headers_down', value ->> 'headers_up', value ->> 'gap'"
        " FROM json_each(?1, '$.wire') WHERE true"
        " ON CONFLICT DO UPDATE SET down = down + excluded.down, up = up + excluded.up,"
        " headers_down = headers_down + excluded.headers_down,"
        " headers_up = headers_up + excluded.headers_up, gap = max(gap, excluded.gap)",
        NULL,
    };
    AUTO_JSON json_object *taken =
        store_query(ledger->store,
                    "INSERT INTO batches VALUES (?1 ->> 'node', ?1 ->> 'series', ?1 ->> 'number')"
                    " ON CONFLICT DO UPDATE SET series = excluded.series, number = excluded.number"
                    " WHERE series != excluded.series OR number < excluded.number RETURNING number",
                    batch, error);
    if (!taken)
        return -1;
    return json_count(taken) > 0 ? run_each(ledger, additions, batch, error) : 0;
}

int ledger_add(struct ledger *ledger, json_object *batch, struct error *error)
{
    struct error ignored;
    HOLD(&ledger->lock);
    if (store_change(ledger->store, "BEGIN", NULL, error) == 0 &&
        add_if_new(ledger, batch, error) == 0 &&
        store_change(ledger->store, "COMMIT", NULL, error) == 0)
        return 0;
    store_change(ledger->store, "ROLLBACK", NULL, &ignored);
    return -1;
}

/* clang-format off */
#define LAST_SURPLUS_MINUTE(table) \
    "coalesce((SELECT minute FROM " table " ORDER BY minute DESC LIMIT 1 OFFSET ?1 ->> 'rows'), 0)"
/* clang-format on */

int ledger_prune(struct ledger *ledger, int64_t before, int64_t rows, struct error *error)
{
    /* clang-format off */
    static const char last_to_go[] = "SELECT max((?1 ->> 'before') - 1, "
        LAST_SURPLUS_MINUTE("moves") ", " LAST_SURPLUS_MINUTE("wire") ")";
    /* clang-format on */
    /* Both tables lose the same minutes, or they could no longer be compared. */
    static const char *const deletions[] = {"DELETE FROM moves WHERE minute <= ?1 ->> 0",
                                            "DELETE FROM wire WHERE minute <= ?1 ->> 0", NULL};
    AUTO_JSON json_object *bounds = json_object_new_object();
    json_set_integer(bounds, "before", before);
    json_set_integer(bounds, "rows", rows);
    HOLD(&ledger->lock);
    AUTO_JSON json_object *last = store_query(ledger->store, last_to_go, bounds, error);
    if (!last || run_each(ledger, deletions, last, error) < 0)
        return -1;
    return store_change(ledger->store, "DELETE FROM runs WHERE key NOT IN (SELECT key FROM moves)",
                        NULL, error);
}

static json_object *ask(struct ledger *ledger, const char *sql, json_object *question,
                        struct error *error)
{
    HOLD(&ledger->lock);
    return store_query(ledger->store, sql, question, error);
}

#define ON_NODE "node = coalesce(?1 ->> 'node', node)"
/* An array's id stands for all its tasks. */
#define CHOSEN_MOVES                                                                               \
    "moves JOIN runs USING (key) WHERE " ON_NODE " AND uid = coalesce(?1 ->> 'uid', uid)"          \
    " AND (?1 ->> 'job' IS NULL OR ?1 ->> 'job' IN (job, CAST(job_id AS TEXT),"                    \
    "                                               substr(job, 1, instr(job, '_') - 1)))"
#define BY(word, column) " iif(instr(?1 -> 'by', '\"" word "\"'), " #column ", NULL) AS " #column

json_object *ledger_moves(struct ledger *ledger, json_object *question, struct error *error)
{
    /* A patch leaves out the nulls, which are what the rows are not grouped by. */
    /* clang-format off */
    static const char sql[] =
        "SELECT json_patch('{}', json_object('minute', minute, 'node', node, 'uid', uid,"
        "  'job', job, 'name', name, 'source', source, 'program', program,"
        "  'down', sum(down), 'up', sum(up), 'minutes', count(DISTINCT moment),"
        "  'down_per_minute', sum(down) / count(DISTINCT moment),"
        "  'up_per_minute', sum(up) / count(DISTINCT moment)))"
        " FROM (SELECT minute AS moment, down, up,"
            BY("minute", minute) "," BY("node", node) "," BY("user", uid) "," BY("job", job) ","
            BY("job", name) "," BY("program", source) "," BY("program", program)
        "  FROM " CHOSEN_MOVES " AND moves.minute >= ?1 ->> 'since')"
        " GROUP BY minute, node, uid, job, name, source, program"
        " ORDER BY minute DESC, sum(down + up) DESC LIMIT " SQL_NUMBER(REPORT_ROWS_MAX);
    /* clang-format on */
    return ask(ledger, sql, question, error);
}

#define COMPARISON(way)                                                                            \
    "'" way "', json_object('interfaces', sum(" way "), 'jobs', coalesce(jobs_" way ", 0),"        \
    " 'headers', sum(headers_" way "),"                                                            \
    " 'unexplained', sum(" way " - headers_" way ") - coalesce(jobs_" way ", 0))"

json_object *ledger_nodes(struct ledger *ledger, json_object *question, struct error *error)
{
    /* clang-format off */
    static const char sql[] =
        "SELECT json_object('node', node, 'gap', max(gap), "
            COMPARISON("down") ", " COMPARISON("up") ")"
        " FROM wire LEFT JOIN (SELECT node, sum(down) AS jobs_down, sum(up) AS jobs_up FROM moves"
        "                      WHERE minute >= ?1 ->> 'since' GROUP BY node) USING (node)"
        " WHERE minute >= ?1 ->> 'since' AND " ON_NODE " GROUP BY node ORDER BY node";
    /* clang-format on */
    return ask(ledger, sql, question, error);
}

json_object *ledger_fetchers(struct ledger *ledger, json_object *question, struct error *error)
{
    /* What the nodes of one run send each other is up on one and down on another, and cancels. */
    /* clang-format off */
    static const char sql[] =
        "SELECT json_object('uid', uid, 'name', name, 'runs', count(*), 'down', sum(fetched))"
        " FROM (SELECT uid, name, sum(down) - iif(min(node) = max(node), 0, sum(up)) AS fetched"
        "       FROM " CHOSEN_MOVES " AND source = '" SOURCE_SOCKETS "' GROUP BY key)"
        " WHERE fetched >= " SQL_NUMBER(FETCHER_BYTES) " AND name != ''"
        " GROUP BY uid, name HAVING count(*) >= " SQL_NUMBER(FETCHER_RUNS)
        " ORDER BY sum(fetched) DESC LIMIT " SQL_NUMBER(FETCHERS_MAX);
    /* clang-format on */
    return ask(ledger, sql, question, error);
}
