/* Counts, sizes and times as people type them. Each parser returns false for anything else. */
#ifndef EROS_BASE_UNITS_H
#define EROS_BASE_UNITS_H

#include <limits.h>
#include <stdbool.h>
#include <stdint.h>

#define MINUTES_UNLIMITED INT_MAX
#define WAIT_SECONDS_MAX (7 * 86400)
#define WAIT_FORM "a time with its unit, such as 90m, 2h or 2:00:00, of at most 7 days"
#define RATE_FORM "a rate with its unit, such as 100Mbit or 12MB/s"
#define QUANTITY_SIZE 24

bool parse_count(const char *text, int least, int most, int *count);
/* "512", "7G", "7.5 GiB". Without a unit the size is in MiB, as for sbatch. */
bool parse_mebibytes(const char *text, int *mebibytes);
/* sbatch's forms: M, M:S, H:M:S, D-H, D-H:M, D-H:M:S and UNLIMITED. */
bool parse_time_limit(const char *text, int *minutes);
/* "90", "90s", "5 min", "1h30m", "2 days". Without a unit the duration is in seconds. */
bool parse_duration(const char *text, int *seconds);
bool parse_switch(const char *text, bool *on);
/* "90m", "1h 30m", "2:00:00", "1-12". Not "30" or "2:00", which people read unlike sbatch. */
bool parse_period(const char *text, int *seconds);
/* The same, up to WAIT_SECONDS_MAX. */
bool parse_wait(const char *text, int *seconds);
/*
 * "100Mbit", "100 Mbps", "100Mb/s" and "1G" count bits; "12MB/s" and "1GiB/s" count bytes. Not
 * zero, a bare number, or "12mb/s" and "12MBPS", whose letter case leaves that open.
 */
bool parse_rate(const char *text, int64_t *bits_per_second);
/* "5ms", "200 us", "0.1s". */
bool parse_latency(const char *text, int *microseconds);

/* "94.1 Mbit/s", "23.3 kB", "1.2 ms" and "1h20m". Each returns `text`. */
const char *rate_text(char text[QUANTITY_SIZE], double bits_per_second);
const char *size_text(char text[QUANTITY_SIZE], double bytes);
const char *latency_text(char text[QUANTITY_SIZE], double microseconds);
const char *duration_text(char text[QUANTITY_SIZE], int64_t seconds);

/* The nearest GiB: a card sold as 8 GB reports 8151 MiB. */
int nearest_gibibytes(int mebibytes);

#endif
