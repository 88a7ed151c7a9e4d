#include "lib/stage/identity.h"

#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <linux/openat2.h>
#include <pwd.h>
#include <sys/syscall.h>

#include "lib/base/clock.h"
#include "lib/base/log.h"
#include "lib/base/text.h"

#define UNCHANGED (-1L)
#define LEASE_SECONDS 10
#define LEASE_LOOK_SECONDS 0.02

/* False for a user without a name. */
static bool look_up(char name[IDENTITY_NAME_SIZE], uid_t uid)
{
    struct passwd entry;
    struct passwd *found = NULL;
    char buffer[4096];
    getpwuid_r(uid, &entry, buffer, sizeof buffer, &found);
    if (found)
        return text_put(name, IDENTITY_NAME_SIZE, "%s", found->pw_name);
    text_put(name, IDENTITY_NAME_SIZE, "%u", uid);
    return false;
}

const char *identity_name(char name[IDENTITY_NAME_SIZE], uid_t uid)
{
    look_up(name, uid);
    return name;
}

void identity_load(struct identity *user, uid_t uid, gid_t gid)
{
    user->uid = uid;
    user->gid = gid;
    user->group_count = look_up(user->name, uid) ? IDENTITY_GROUPS_MAX : 0;
    if (user->group_count && getgrouplist(user->name, gid, user->groups, &user->group_count) < 0)
        user->group_count = IDENTITY_GROUPS_MAX;
}

/* To go on with the wrong rights would be worse than any crash. */
static void insist(long status)
{
    if (status == 0)
        return;
    log_line("cannot change this thread's user (errno %d)", errno);
    abort();
}

/* These are raw system calls because glibc's wrappers change every thread at once. */
bool identity_enter(const struct identity *user)
{
    if (!user)
        return false;
    insist(syscall(SYS_setgroups, user->group_count, user->groups));
    insist(syscall(SYS_setresgid, UNCHANGED, user->gid, UNCHANGED));
    insist(syscall(SYS_setresuid, UNCHANGED, user->uid, UNCHANGED));
    return true;
}

void identity_leave(const bool *acting)
{
    if (!*acting)
        return;
    insist(syscall(SYS_setresuid, UNCHANGED, 0, UNCHANGED));
    insist(syscall(SYS_setresgid, UNCHANGED, 0, UNCHANGED));
    insist(syscall(SYS_setgroups, 0, NULL));
}

/* /proc/self/fd would show the user what our other threads have open. */
static struct open_how how_to_open(int flags, mode_t mode)
{
    bool creates = flags & O_CREAT || (flags & O_TMPFILE) == O_TMPFILE;
    return (struct open_how){
        .flags = (unsigned)flags | O_CLOEXEC | (flags & O_PATH ? 0 : O_NONBLOCK | O_NOCTTY),
        .mode = creates ? mode : 0,
        .resolve = flags & O_NOFOLLOW ? RESOLVE_NO_SYMLINKS : RESOLVE_NO_MAGICLINKS};
}

int identity_open(const struct identity *user, const char *path, int flags, mode_t mode,
                  struct error *error)
{
    struct open_how how = how_to_open(flags, mode);
    double deadline = clock_seconds() + LEASE_SECONDS;
    ACT_AS(user);
    int fd;
    /* With O_NONBLOCK the kernel only asks a lease's holder, such as Samba or nfsd, to let go. */
    while ((fd = (int)syscall(SYS_openat2, AT_FDCWD, path, &how, sizeof how)) < 0 &&
           errno == EWOULDBLOCK && clock_seconds() < deadline)
        clock_sleep(LEASE_LOOK_SECONDS);
    if (fd < 0)
        return fail_errno(error, "cannot %s %s", flags == O_RDONLY ? "read" : "write", path);
    return fd;
}
