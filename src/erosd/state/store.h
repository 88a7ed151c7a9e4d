/*
 * What erosd must remember across a restart, in SQLite. Rows hold JSON objects.
 *
 * A database is checked as it is opened. A damaged one is set aside (see damaged.h) and a new one
 * takes its place. Damage that a query meets later ends the process, so that the next one does
 * that.
 */
#ifndef EROS_EROSD_STATE_STORE_H
#define EROS_EROSD_STATE_STORE_H

#include <time.h>

#include "lib/base/json.h"

#define SQL_QUOTE(word) #word
#define SQL_NUMBER(macro) SQL_QUOTE(macro)

struct store;

/*
 * Brings an older database up to date, and refuses a newer one or one that is in use. It counts as
 * lost if it is missing while the folder "blobs" beside it holds files.
 */
struct store *store_open(const char *path, struct error *error);
/* The same for another database. Migration N takes it from version N to N + 1. */
struct store *store_open_file(const char *path, const char *const *migrations, size_t count,
                              struct error *error);
void store_close(struct store *store);

/* When it was last lost, as far as the folder of damaged files told when it was opened, or 0. */
time_t store_lost_at(const struct store *store);

/* The object has a "name". */
int store_put_node(struct store *store, json_object *node, struct error *error);
/* The object has a "key", a "job_id" and a "retired". */
int store_put_attempt(struct store *store, json_object *attempt, struct error *error);

/* Fails with ENOENT if there is none. */
json_object *store_attempt(struct store *store, const char *key, struct error *error);

/* These return arrays; attempts come oldest first. */
json_object *store_nodes(struct store *store, struct error *error);
json_object *store_current_attempts(struct store *store, struct error *error);
/* Of a job with very many, only the latest. */
json_object *store_attempts_of(struct store *store, int64_t job_id, struct error *error);

/* Forgets retired attempts that ended before this time. Each call looks only at the oldest few. */
int store_prune(struct store *store, int64_t before, struct error *error);

/*
 * For a part that keeps tables of its own. Runs one statement with `argument`, which may be NULL,
 * as JSON text in ?1. Returns an array of each row's first column, which must be JSON too.
 */
json_object *store_query(struct store *store, const char *sql, json_object *argument,
                         struct error *error);
int store_change(struct store *store, const char *sql, json_object *argument, struct error *error);

#endif
