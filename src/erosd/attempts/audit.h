/*
 * Finds out which attempts have lost files in the store, once a blob has turned out rotten or
 * missing. A lost part is then sent again by a node that holds it, and lost inputs and records are
 * made anew from the submit directory and from Slurm.
 */
#ifndef EROS_EROSD_ATTEMPTS_AUDIT_H
#define EROS_EROSD_ATTEMPTS_AUDIT_H

/* Takes the struct controller. Call without its locks. */
void audit_store(void *controller);

#endif
