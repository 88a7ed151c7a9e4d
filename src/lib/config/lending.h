/*
 * When a node is lent, as far as that is known beforehand: its hours, its clock and its pause.
 * The agent, erosd and the forecast all go by this, so they agree, and erosd knows it
 * while the node is off. Nothing here reads a clock but zone_read().
 */
#ifndef EROS_CONFIG_LENDING_H
#define EROS_CONFIG_LENDING_H

#include "lib/base/json.h"
#include "lib/config/terms.h"

#define FOR_EVER 253402300799 /* the end of the year 9999 */

/* A node's clock, and the next time that it is put forward or back. */
struct zone {
    int64_t utc_offset;
    int64_t changes_at; /* 0 if it does not within a year */
    int64_t next_offset;
};

/* This machine's. It takes a few hundred look-ups. */
struct zone zone_read(int64_t now);
int64_t zone_offset_at(const struct zone *zone, int64_t time);

struct lending {
    struct lend_hours hours;
    struct zone zone;
    int64_t paused_until; /* 0 if it is not paused; FOR_EVER if the pause has no end */
    int notice;           /* seconds before the hours end at which jobs are told to go */
};

/* Long enough for a job to be stopped and, failing that, killed. */
int lending_notice(int stop_timeout);

bool lending_has_hours(const struct lending *lending, int64_t time);
/* Whether jobs may run: no pause, and the hours last for more than the notice. */
bool lending_is_open(const struct lending *lending, int64_t time);
/* A later time, before which lending_is_open() does not change. */
int64_t lending_next_edge(const struct lending *lending, int64_t time);
/* The first time from this one on at which it is open, or closed. FOR_EVER if there is none. */
int64_t lending_opens_at(const struct lending *lending, int64_t time);
int64_t lending_closes_at(const struct lending *lending, int64_t time);

bool lending_equal(const struct lending *left, const struct lending *right);

/* These add to, and read from, an object that may have other keys. */
void lending_to_json(json_object *object, const struct lending *lending);
void lending_from_json(struct lending *lending, const json_object *object);

#endif
