/* Lets one thread of a root daemon act as a user, so that the kernel decides what it may touch. */
#ifndef EROS_STAGE_IDENTITY_H
#define EROS_STAGE_IDENTITY_H

#include <limits.h>
#include <stdbool.h>
#include <sys/types.h>

#include "lib/base/cleanup.h"
#include "lib/base/error.h"

#define IDENTITY_GROUPS_MAX 1024
#define IDENTITY_NAME_SIZE LOGIN_NAME_MAX

struct identity {
    uid_t uid;
    gid_t gid;
    int group_count;
    gid_t groups[IDENTITY_GROUPS_MAX];
    char name[IDENTITY_NAME_SIZE];
};

/* Writes and returns the name, or the number of a user who has none. */
const char *identity_name(char name[IDENTITY_NAME_SIZE], uid_t uid);
void identity_load(struct identity *user, uid_t uid, gid_t gid);

/* The thread is `user`, if not NULL, until the end of the enclosing block. Blocks must not nest. */
#define ACT_AS(user) AUTO(identity_leave) __attribute__((unused)) bool acting = identity_enter(user)

bool identity_enter(const struct identity *user);
void identity_leave(const bool *acting);

/*
 * Opens a file as the user. Never blocks on a pipe, and never follows a link into /proc/PID. With
 * O_NOFOLLOW it follows none in any part of the path.
 */
int identity_open(const struct identity *user, const char *path, int flags, mode_t mode,
                  struct error *error);

#endif
