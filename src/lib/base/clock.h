/* Deadlines and intervals go by clock_seconds(): desktops sleep, and their time of day may be set.
 */
#ifndef EROS_BASE_CLOCK_H
#define EROS_BASE_CLOCK_H

/* Seconds since this machine booted, time asleep included. Never steps. */
double clock_seconds(void);

/* Seconds since 1970, to compare with a file's time or a stored one. */
double clock_time_of_day(void);

/* Returns early if a signal handler runs. */
void clock_sleep(double seconds);

#endif
