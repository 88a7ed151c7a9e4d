#include "launch/script.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "launch/environment.h"
#include "launch/relay.h"
#include "lib/base/clock.h"
#include "lib/base/file.h"
#include "lib/base/log.h"
#include "lib/config/scratch.h"

#define EXIT_CANNOT_RUN 127
#define CONTINUED_SECONDS 2

static sigset_t inherited_mask;
static bool terminated;

void hold_signals(void)
{
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, &inherited_mask);
}

bool was_terminated(void)
{
    sigset_t pending;
    sigpending(&pending);
    return terminated || sigismember(&pending, SIGTERM);
}

static void place(char path[PATH_MAX], const struct script *script, const char *part)
{
    scratch_path(path, json_text(script->attempt, "scratch_dir"), json_text(script->attempt, "key"),
                 part);
}

/* slurmstepd keeps writing to a log that is renamed, so its own messages come back too. */
static int adopt_logs(const struct script *script, struct error *error)
{
    const char *scratch_dir = json_text(script->attempt, "scratch_dir");
    for (enum stream stream = 0; stream < STREAM_COUNT; stream++) {
        char from[PATH_MAX];
        char to[PATH_MAX];
        struct stat status;
        scratch_inbox_path(from, scratch_dir, getenv("SLURM_JOB_ID"), script->token, stream);
        scratch_log_path(to, scratch_dir, json_text(script->attempt, "key"), stream);
        if (lstat(from, &status) < 0 && stream == STREAM_STDERR)
            continue;
        if (rename(from, to) < 0)
            return fail_errno(error, "cannot move the log %s", from);
    }
    return 0;
}

static _Noreturn void become_script(const struct script *script, char *path,
                                    const struct relays *relays)
{
    char work[PATH_MAX];
    place(work, script, SCRATCH_WORK);
    environment_prepare(script->attempt, work);
    relays_connect(relays);
    sigprocmask(SIG_SETMASK, &inherited_mask, NULL);
    script->arguments[0] = path;
    const char *input = json_text(script->attempt, "stdin");
    if (chdir(work) < 0)
        log_line("cannot enter %s: %s", work, strerror(errno));
    else if (!freopen(input, "r", stdin))
        log_line("cannot read the standard input %s: %s", input, strerror(errno));
    else if (execv(path, script->arguments) < 0)
        log_line("cannot start '%.*s': %s", (int)strcspn(script->text, "\n"), script->text,
                 strerror(errno));
    _exit(EXIT_CANNOT_RUN);
}

static pid_t start_script(const struct script *script, char *path, struct error *error)
{
    AUTO(relays_release) struct relays relays;
    if (relays_start(&relays, json_text(script->attempt, "scratch_dir"),
                     json_text(script->attempt, "key"), error) < 0)
        return -1;
    pid_t child = fork();
    if (child == 0)
        become_script(script, path, &relays);
    return child < 0 ? fail_errno(error, "cannot start the script") : child;
}

/* To end a job, Slurm sends SIGCONT and then SIGTERM to every process, the script included. */
static bool has_reached_script(int received)
{
    static double continued_at = -CONTINUED_SECONDS;
    sigset_t pending;
    sigpending(&pending);
    if (received == SIGCONT || sigismember(&pending, SIGCONT))
        continued_at = clock_seconds();
    return received == SIGTERM && clock_seconds() - continued_at < CONTINUED_SECONDS;
}

static int await_child(pid_t child)
{
    sigset_t all;
    sigfillset(&all);
    for (;;) {
        int status;
        for (pid_t ended; (ended = waitpid(-1, &status, WNOHANG)) > 0;)
            if (ended == child)
                return status;
        int received = sigwaitinfo(&all, NULL);
        terminated |= received == SIGTERM;
        if (received > 0 && received != SIGCHLD && received != SIGPIPE &&
            !has_reached_script(received))
            kill(child, received);
    }
}

int script_run(const struct script *script, struct error *error)
{
    char path[PATH_MAX];
    place(path, script, SCRATCH_SCRIPT);
    if (adopt_logs(script, error) < 0 ||
        file_replace(path, script->text, strlen(script->text), 0700, error) < 0)
        return -1;
    /* What the script leaves running stays below us, where Slurm and the agent can find it. */
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    pid_t child = start_script(script, path, error);
    if (child < 0)
        return -1;
    int status = await_child(child);
    if (status != 0 && scratch_is_full(json_text(script->attempt, "scratch_dir")))
        return fail(error, SCRATCH_FULL_REASON);
    place(path, script, SCRATCH_EXITED);
    mknod(path, S_IFREG | 0600, 0);
    return status;
}

void end_like(int wait_status)
{
    if (WIFEXITED(wait_status))
        exit(WEXITSTATUS(wait_status));
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, WTERMSIG(wait_status));
    setrlimit(RLIMIT_CORE, &(struct rlimit){0});
    signal(WTERMSIG(wait_status), SIG_DFL);
    sigprocmask(SIG_UNBLOCK, &only, NULL);
    raise(WTERMSIG(wait_status));
    exit(128 + WTERMSIG(wait_status));
}
