/*
 * erosd's list of attempts: each job's latest, for as long as Slurm knows the job or something of
 * it is kept. Call these with the controller's lock held, or its `posting`.
 */
#ifndef EROS_EROSD_STATE_ATTEMPTS_H
#define EROS_EROSD_STATE_ATTEMPTS_H

#include "erosd/machine/attempt.h"
#include "erosd/state/node.h"

#define LIST_FOREACH(item, head)                                                                   \
    for (struct attempt * (item) = (head); (item); (item) = (item)->next)

#define KEY_TOKEN_LENGTH 8

/* What a key lacks of a token. An attempt always shares this with its job as it was submitted. */
const char *token_end(const char *token);
/* `token` is the job's as it was submitted, of which an attempt keeps only the start. */
bool attempt_is_of_submission(const struct attempt *attempt, const char *token);

/* Makes it its job's last attempt. Call with both locks held. */
void attempts_add(struct controller *controller, struct attempt *attempt);
/* Any other is only waiting to be taken off the list, and the functions below pass it over. */
bool attempt_is_live(const struct attempt *attempt);
/* Fails with ESTALE when there is none. */
struct attempt *attempt_find(const struct controller *controller, const char *key,
                             struct error *error);
/* `token` may be NULL, or only the start of the job's, as in a key. */
struct attempt *attempt_last_of(const struct controller *controller, int64_t job_id,
                                const char *token);
/* For a job named as "12" or "12_3", or by a key. Fails with ENOENT, also for another user's. */
struct attempt *attempt_last_of_user(const struct controller *controller, const char *job,
                                     uid_t user, struct error *error);

/* Remembers that a job has had attempts which the database has lost. */
void attempts_note_lost(struct controller *controller, const struct attempt_key *key);
bool attempts_may_be_lost(const struct controller *controller, int64_t job_id);

/* For people and their programs: variant, nodes, outcome, reason and times. */
json_object *attempt_report(const struct attempt *attempt);
/* The reports of those stored attempts that are of the job with this token. */
json_object *attempt_history(const json_object *rows, const char *token);

#endif
