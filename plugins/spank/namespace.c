#include "plugins/spank/namespace.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <sys/mount.h>

#include "lib/base/cleanup.h"
#include "lib/base/text.h"
#include "lib/config/job_view.h"

/* The bytes of the lock file. */
enum {
    TURN,
    MEMBERS
};

int namespace_create(struct error *error)
{
    if (unshare(CLONE_NEWNS) < 0 || mount(NULL, "/", NULL, MS_REC | MS_SLAVE, NULL) < 0)
        return fail_errno(error, "cannot give the job a mount namespace");
    return 0;
}

static int set_lock(int lock, off_t byte, short type)
{
    struct flock range = {.l_type = type, .l_start = byte, .l_len = 1};
    return (int)TEMP_FAILURE_RETRY(fcntl(lock, F_SETLKW, &range));
}

int namespace_take_turn(const struct config *config, const char *key, struct error *error)
{
    char path[PATH_MAX];
    TEXT_PUT(path, VIEW_LOCK_FILE, config->run_dir, key);
    int lock = open(path, O_RDWR | O_CLOEXEC);
    if (lock >= 0 && set_lock(lock, TURN, F_WRLCK) == 0)
        return lock;
    error_set_errno(error, "cannot lock %s", path);
    release_descriptor(&lock);
    return -1;
}

/* 0 if there is none. */
static pid_t find_member(int lock)
{
    struct flock range = {.l_type = F_WRLCK, .l_start = MEMBERS, .l_len = 1};
    return fcntl(lock, F_GETLK, &range) < 0 || range.l_type == F_UNLCK ? 0 : range.l_pid;
}

/* Only a thread that shares its folders with no other can change its namespace. */
static int enter(int namespace, struct error *error)
{
    char working[PATH_MAX];
    bool has_folder = getcwd(working, sizeof working);
    if (unshare(CLONE_FS) < 0 || setns(namespace, CLONE_NEWNS) < 0 ||
        (has_folder && chdir(working) < 0 && errno != ENOENT))
        return fail_errno(error, "cannot join the job's mount namespace");
    return 1;
}

int namespace_join(int lock, struct error *error)
{
    for (pid_t member; (member = find_member(lock)) > 0;) {
        char path[64];
        TEXT_PUT(path, "/proc/%d/ns/mnt", member);
        AUTO_CLOSE int namespace = open(path, O_RDONLY | O_CLOEXEC);
        if (namespace < 0)
            error_set_errno(error, "cannot open %s", path);
        /* Otherwise it has left meanwhile. */
        if (find_member(lock) == member)
            return namespace < 0 ? -1 : enter(namespace, error);
    }
    return 0;
}

int namespace_share(int lock, struct error *error)
{
    if (set_lock(lock, MEMBERS, F_RDLCK) < 0 || set_lock(lock, TURN, F_UNLCK) < 0)
        return fail_errno(error, "cannot share the job's mount namespace");
    return 0;
}
