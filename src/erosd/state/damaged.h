/*
 * The folder beside a database that keeps what was lost of it, for the administrator to look at and
 * remove. A database NAME that was lost at EPOCH leaves NAME.EPOCH and perhaps NAME.EPOCH-wal
 * there, or the empty NAME.EPOCH.missing if there was nothing to keep.
 */
#ifndef EROS_EROSD_STATE_DAMAGED_H
#define EROS_EROSD_STATE_DAMAGED_H

#include <time.h>

#include "lib/base/error.h"

/* Each takes the path of the database. The first two log what they have done. */
int damaged_set_aside(const char *database, const char *cause, struct error *error);
int damaged_note_missing(const char *database, struct error *error);
/* 0 if the folder tells of no loss. */
time_t damaged_last_loss(const char *database);

#endif
