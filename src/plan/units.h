/* Counts, sizes and times as people type them. Each parser returns false for anything else. */
#ifndef EROS_PLAN_UNITS_H
#define EROS_PLAN_UNITS_H

#include <limits.h>
#include <stdbool.h>

#define MINUTES_UNLIMITED INT_MAX

bool parse_count(const char *text, int least, int most, int *count);
/* "512", "7G", "7.5 GiB". Without a unit the size is in MiB, as for sbatch. */
bool parse_mebibytes(const char *text, int *mebibytes);
/* sbatch's forms: M, M:S, H:M:S, D-H, D-H:M, D-H:M:S and UNLIMITED. */
bool parse_time_limit(const char *text, int *minutes);
/* "90", "90s", "5 min", "1h30m", "2 days". Without a unit the duration is in seconds. */
bool parse_duration(const char *text, int *seconds);
bool parse_switch(const char *text, bool *on);

/* The nearest GiB: a card sold as 8 GB reports 8151 MiB. */
int nearest_gibibytes(int mebibytes);

#endif
