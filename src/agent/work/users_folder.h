/*
 * The folders of an attempt's scratch that belong to its user. The user can put a link anywhere in
 * them at any time, so the agent works there with the user's rights and follows none.
 */
#ifndef EROS_AGENT_WORK_USERS_FOLDER_H
#define EROS_AGENT_WORK_USERS_FOLDER_H

#include "agent/state/local_attempt.h"
#include "lib/stage/tree.h"

struct users_folder {
    char root[PATH_MAX];
    struct tree tree;
};

/* Makes one to be filled with the manifest's files. Fails with ENOSPC if they cannot fit. */
int users_folder_open(struct users_folder *folder, const struct local_attempt *attempt,
                      const char *part, const struct manifest *manifest, struct error *error);
int users_folder_remove(const struct local_attempt *attempt, const char *part, struct error *error);

#endif
