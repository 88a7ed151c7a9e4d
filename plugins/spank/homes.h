/* A job sees no other person's files on the node that it borrows. */
#ifndef EROS_PLUGINS_SPANK_HOMES_H
#define EROS_PLUGINS_SPANK_HOMES_H

#include <sys/types.h>

#include "lib/base/error.h"

/*
 * Hides every home but this user's in the thread's mount namespace. Of /home, only what is the
 * user's or root's is left, so that an admin's folders there stay in reach. A home that /etc/passwd
 * has elsewhere is shown empty.
 */
int homes_hide(uid_t user, struct error *error);

#endif
