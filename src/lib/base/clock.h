/* The clock for deadlines and intervals. Desktops sleep, and their time of day may be set. */
#ifndef EROS_BASE_CLOCK_H
#define EROS_BASE_CLOCK_H

/* Seconds since this machine booted, time asleep included. Never steps. */
double clock_seconds(void);

/* Returns early if a signal handler runs. */
void clock_sleep(double seconds);

#endif
