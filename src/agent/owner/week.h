/*
 * What the machine has done for others in the last seven days, by its own calendar. The record is
 * week.json in ScratchDir:
 *
 *   version
 *   days      the last few that saw a job, each with its date, jobs, seconds, times_taken_back, and
 *             users: seconds by user id
 *   counted   the ids of the latest jobs, so that a restart or a requeue counts none twice
 *
 * Each list is bounded. A pulled plug loses the last few minutes.
 */
#ifndef EROS_AGENT_OWNER_WEEK_H
#define EROS_AGENT_OWNER_WEEK_H

#include "agent/host/jobs.h"
#include "lib/base/json.h"

#define WEEK_DAYS 7
#define WEEK_USERS_MAX 32 /* in a day; the time of further users is only in the total */
#define WEEK_COUNTED_MAX 1024

/* An empty record if there is none, or none that can be read. */
json_object *week_load(const char *scratch_dir);
int week_save(json_object *week, const char *scratch_dir, struct error *error);

/* These jobs have run for `seconds`, up to `now`. */
void week_add_work(json_object *week, const struct host_jobs *jobs, double seconds, time_t now);
/* The owner has taken the machine from running jobs. */
void week_add_taking_back(json_object *week, time_t now);

/* The sums over the last seven days, in the keys of a day. */
json_object *week_totals(const json_object *week, time_t now);

#endif
