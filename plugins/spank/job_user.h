/* A step's user, with whose rights one thread of slurmstepd can look at files. */
#ifndef EROS_PLUGINS_SPANK_JOB_USER_H
#define EROS_PLUGINS_SPANK_JOB_USER_H

#include <sys/types.h>

#include "lib/base/cleanup.h"

struct job_user {
    uid_t uid;
    gid_t gid;
    gid_t *groups; /* Slurm's */
    int group_count;
};

struct own_rights {
    gid_t *groups;
    int group_count;
};

/* Until the end of the enclosing block. The thread keeps its right to mount. */
#define WITH_RIGHTS_OF(user)                                                                       \
    AUTO(rights_give_back) __attribute__((unused)) struct own_rights own_rights = rights_take(user)

struct own_rights rights_take(const struct job_user *user);
void rights_give_back(struct own_rights *own);

#endif
