#include "lib/base/shell.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/pidfd.h>
#include <sys/wait.h>

#include "lib/base/cleanup.h"
#include "lib/base/text.h"

#define TAIL_SIZE 160

/* A daemon's signal mask, open files and umask are not for its children. */
static int spawn(pid_t *child, const char *command, const char *node, int output)
{
    sigset_t none;
    sigset_t all;
    sigemptyset(&none);
    sigfillset(&all);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setsigdefault(&attributes, &all);
    posix_spawnattr_setflags(&attributes,
                             POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_adddup2(&files, output, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&files, output, STDERR_FILENO);
    posix_spawn_file_actions_addclosefrom_np(&files, STDERR_FILENO + 1);
    const char *script = "umask 022; export EROS_NODE=\"$2\"; eval \"$1\"";
    const char *arguments[] = {"sh", "-c", script, "sh", command, node, NULL};
    int status = posix_spawn(child, "/bin/sh", &files, &attributes, (char **)arguments, environ);
    posix_spawn_file_actions_destroy(&files);
    posix_spawnattr_destroy(&attributes);
    return status;
}

static const char *last_line(char tail[TAIL_SIZE], int output)
{
    off_t start = MAX(lseek(output, 0, SEEK_END) - (TAIL_SIZE - 1), 0);
    ssize_t length = pread(output, tail, TAIL_SIZE - 1, start);
    while (length > 0 && tail[length - 1] == '\n')
        length--;
    tail[MAX(length, 0)] = '\0';
    char *newline = strrchr(tail, '\n');
    return text_printable(newline ? newline + 1 : tail);
}

int shell_run(const char *command, const char *node, int seconds, struct error *error)
{
    pid_t child;
    AUTO_CLOSE int output = memfd_create("output", MFD_CLOEXEC);
    if (output < 0 || (errno = spawn(&child, command, node, output)) != 0)
        return fail_errno(error, "cannot run /bin/sh");
    AUTO_CLOSE int handle = pidfd_open(child, 0);
    struct pollfd ended = {.fd = handle, .events = POLLIN};
    bool in_time = TEMP_FAILURE_RETRY(ppoll(&ended, 1, &(struct timespec){seconds, 0}, NULL)) > 0;
    if (!in_time)
        kill(-child, SIGKILL);
    int status = 0;
    TEMP_FAILURE_RETRY(waitpid(child, &status, 0));
    if (!in_time)
        return fail(error, "did not end within %d s", seconds);
    if (status == 0)
        return 0;
    char tail[TAIL_SIZE];
    const char *line = last_line(tail, output);
    int code = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
    return fail(error, "exit code %d%s%s", code, *line ? ": " : "", line);
}
