/* Who sits at the machine, and the eros-desk that speaks for us on their desktop. */
#ifndef EROS_AGENT_HOST_SEAT_H
#define EROS_AGENT_HOST_SEAT_H

#include <stdbool.h>
#include <sys/types.h>

struct seat {
    char session[64]; /* logind's name for the one on the screen; "" if there is none */
    uid_t user;
    bool is_person; /* and not the login screen */
    int socket;     /* to eros-desk; start with -1 */
    double next_start;
};

/* Whether the session that is on the screen now is that person's. */
bool seat_is_taken_by(uid_t user);

/*
 * Keeps an eros-desk running for that session while one is wanted. Returns true if the session has
 * changed since the last call.
 */
bool seat_follow(struct seat *seat, bool is_wanted);

/* Whether there is anyone to notify. */
bool seat_is_listening(const struct seat *seat);
/* Never waits, and drops the notification if eros-desk is not keeping up. */
void seat_notify(const struct seat *seat, const char *title);

#endif
