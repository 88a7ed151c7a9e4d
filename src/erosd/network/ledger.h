/*
 * The nodes' traffic by the minute. It has a database and a lock of its own, so that neither a
 * long report nor 200 nodes' records keep a heartbeat waiting.
 */
#ifndef EROS_EROSD_NETWORK_LEDGER_H
#define EROS_EROSD_NETWORK_LEDGER_H

#include "lib/base/json.h"

#define LEDGER_DAYS 7
#define LEDGER_ROWS_MAX 500000
#define REPORT_ROWS_MAX 10000

struct ledger;

struct ledger *ledger_open(const char *path, struct error *error);
void ledger_close(struct ledger *ledger);

/*
 * Takes a batch of traffic/records.h, unless it has it already. The batch also names its "node",
 * and each move its "job" as Slurm writes it and the job's "name", where they are known.
 */
int ledger_add(struct ledger *ledger, json_object *batch, struct error *error);
/* Forgets the minutes before a time, and as many more as leave at most `rows` of each kind. */
int ledger_prune(struct ledger *ledger, int64_t before, int64_t rows, struct error *error);

/*
 * These return arrays. A question has "since", "by" (an array of user, job, program, node and
 * minute) and, to narrow it, any of "uid", "job" and "node".
 */
json_object *ledger_moves(struct ledger *ledger, json_object *question, struct error *error);
/* Each node's interfaces beside the bytes of all its jobs. Only "since" and "node" narrow it. */
json_object *ledger_nodes(struct ledger *ledger, json_object *question, struct error *error);
/* Job names whose runs keep downloading for themselves. "since" does not narrow it. */
json_object *ledger_fetchers(struct ledger *ledger, json_object *question, struct error *error);

#endif
