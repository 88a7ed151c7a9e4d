/*
 * Keeps any one user from filling the store. Files are let in only if the disk is then left with
 * half as much free as their user has there, so each takes at most two thirds of what the others
 * leave, however many they are.
 *
 * A user has the inputs and the parts that their jobs still need, each file once, and whatever has
 * been let in and is still on its way. Nothing of this is stored: senders ask again after a
 * restart.
 */
#ifndef EROS_EROSD_ATTEMPTS_DISK_QUOTA_H
#define EROS_EROSD_ATTEMPTS_DISK_QUOTA_H

#include "erosd/state/attempts.h"
#include "lib/stage/manifest.h"

/*
 * Asks for room for those of the files that the store lacks. `name` is the digest of a part's
 * manifest, or for inputs the attempt's key. Fails like blobs_check_room(). Call without a lock.
 */
int disk_quota_admit(struct controller *controller, int64_t user, const char *name,
                     const struct manifest *files, struct error *error);
/* The files have arrived, or never will. */
void disk_quota_release(int64_t user, const char *name);

/* True only the first time that it is asked about an attempt. */
bool disk_quota_refusal_is_news(int64_t user, const char *key);

#endif
