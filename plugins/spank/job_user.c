#include "plugins/spank/job_user.h"

#include <errno.h>
#include <sys/fsuid.h>
#include <sys/param.h>
#include <sys/syscall.h>

/* glibc's setgroups() would change every thread of slurmstepd. */
struct own_rights rights_take(const struct job_user *user)
{
    int count = MAX(getgroups(0, NULL), 0);
    struct own_rights own = {.groups = calloc((size_t)count + 1, sizeof *own.groups)};
    if (own.groups)
        own.group_count = MAX(getgroups(count, own.groups), 0);
    syscall(SYS_setgroups, user->group_count, user->groups);
    setfsgid(user->gid);
    setfsuid(user->uid);
    return own;
}

void rights_give_back(struct own_rights *own)
{
    int code = errno;
    setfsuid(geteuid());
    setfsgid(getegid());
    syscall(SYS_setgroups, own->group_count, own->groups);
    free(own->groups);
    errno = code;
}
