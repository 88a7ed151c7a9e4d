#ifndef EROS_EROSD_ATTEMPTS_JANITOR_H
#define EROS_EROSD_ATTEMPTS_JANITOR_H

/* A thread that removes the files and history that no job needs. Takes the struct controller. */
void *janitor_run(void *controller);

#endif
