/*
 * Whose home a folder is. spank/eros hides other people's homes from a job, and staging follows no
 * link into one. The two must agree, or a link would bring home what the job may not see.
 */
#ifndef EROS_CONFIG_HOMES_H
#define EROS_CONFIG_HOMES_H

#include <stdbool.h>
#include <sys/types.h>

/* UID_MIN of login.defs. Lower ids are those of services, whose homes hold programs. */
#define FIRST_PERSON 1000

/* Whether an account with this id has its home there. `real` has no links in it. */
bool folder_is_home_of(const char *real, uid_t owner);

#endif
