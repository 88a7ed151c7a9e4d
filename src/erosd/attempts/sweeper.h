/*
 * Nothing counts the references to a stored file. Twice a minute a thread lists those that some
 * attempt still needs and removes the rest, but for the newest, which an attempt may be about to
 * name. It also prunes the oldest retired attempts.
 */
#ifndef EROS_EROSD_ATTEMPTS_SWEEPER_H
#define EROS_EROSD_ATTEMPTS_SWEEPER_H

/* A thread that removes the files and history that no job needs. Takes the struct controller. */
/* Takes the struct controller, and never ends. */
void *sweeper_run(void *controller);

#endif
