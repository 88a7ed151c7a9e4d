#ifndef EROS_EROSD_ATTEMPTS_SWEEPER_H
#define EROS_EROSD_ATTEMPTS_SWEEPER_H

/* A thread that removes the files and history that no job needs. Takes the struct controller. */
void *sweeper_run(void *controller);

#endif
