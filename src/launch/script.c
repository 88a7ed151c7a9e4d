#include "launch/script.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <sysexits.h>

#include "launch/environment.h"
#include "launch/inquiry.h"
#include "launch/relay.h"
#include "launch/view.h"
#include "launch/witness.h"
#include "lib/base/clock.h"
#include "lib/base/file.h"
#include "lib/base/log.h"
#include "lib/base/path.h"
#include "lib/base/text.h"
#include "lib/config/inbox.h"
#include "lib/process/processes.h"

#define EXIT_CANNOT_RUN 127
#define REQUEUE_SECONDS 10 /* from `scontrol requeue` to Slurm's SIGTERM */
#define SKEW_SECONDS 0.5   /* between Slurm's signals on two nodes */
#define BRIEF_INQUIRY_SECONDS 1

static sigset_t inherited_mask;
static bool terminated;
static const json_object *warned_job; /* the record, if it has a --signal */

void hold_signals(void)
{
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, &inherited_mask);
}

/* Such as by "kill 0". Slurm signals through our parent, and an admin is not the job's user. */
static bool is_from_job(const siginfo_t *signal)
{
    return signal->si_code == SI_USER && signal->si_uid == getuid() && signal->si_pid > 1 &&
           signal->si_pid != getppid();
}

void expect_warning(const json_object *record)
{
    warned_job = json_child(record, "signal") ? record : NULL;
}

/* Slurm sends SIGCONT first in both cases, so only its queue tells a warning from the job's end. */
static enum standing_in_slurm meaning_of_sigterm(void)
{
    if (terminated || !warned_job)
        return JOB_IS_ENDING;
    enum standing_in_slurm standing = ask_for_standing(warned_job, EROSD_SECONDS);
    bool may_be_warning =
        json_integer(warned_job, "signal") == SIGTERM && json_flag(warned_job, "signals_shell");
    return standing == JOB_RUNS_ON && !may_be_warning ? JOB_IS_ENDING : standing;
}

static void await_termination(double seconds)
{
    sigset_t only;
    siginfo_t received;
    sigemptyset(&only);
    sigaddset(&only, SIGTERM);
    for (double deadline = clock_seconds() + seconds; !terminated;) {
        double rest = MAX(deadline - clock_seconds(), 0);
        struct timespec wait = {(time_t)rest, (long)((rest - (double)(time_t)rest) * 1e9)};
        if (sigtimedwait(&only, &received, &wait) == SIGTERM)
            terminated = !is_from_job(&received) && meaning_of_sigterm() != JOB_RUNS_ON;
        else if (rest == 0)
            return;
    }
}

bool was_terminated(void)
{
    await_termination(0);
    return terminated;
}

static void place(char path[PATH_MAX], const struct script *script, const char *part)
{
    scratch_path(path, json_text(script->attempt, "scratch_dir"), json_text(script->attempt, "key"),
                 part);
}

/* Whether Slurm opened the stream in that user's inbox. A name alone could be anyone's file. */
static bool find_log(char path[PATH_MAX], const struct script *script, uid_t user,
                     enum stream stream)
{
    struct stat named;
    struct stat opened;
    inbox_path(path, json_text(script->attempt, "scratch_dir"), user, getenv("SLURM_JOB_ID"),
               json_text(script->record, "token"), stream);
    return lstat(path, &named) == 0 &&
           fstat(stream == STREAM_STDOUT ? STDOUT_FILENO : STDERR_FILENO, &opened) == 0 &&
           named.st_dev == opened.st_dev && named.st_ino == opened.st_ino;
}

/* slurmstepd keeps writing to a log that is renamed, so its own messages come back too. */
static int adopt_logs(const struct script *script, struct error *error)
{
    const char *scratch_dir = json_text(script->attempt, "scratch_dir");
    for (enum stream stream = 0; stream < STREAM_COUNT; stream++) {
        char from[PATH_MAX];
        char to[PATH_MAX];
        /* The user may have got an inbox only since the job started. */
        if (!find_log(from, script, getuid(), stream) &&
            !find_log(from, script, INBOX_SHARED, stream)) {
            if (stream == STREAM_STDERR)
                continue;
            return fail(error, "the log is no longer in its inbox in %s", scratch_dir);
        }
        scratch_log_path(to, scratch_dir, json_text(script->attempt, "key"), stream);
        if (rename(from, to) < 0)
            return fail_errno(error, "cannot move the log %s", from);
    }
    return 0;
}

static _Noreturn void become_script(const struct script *script, char *path,
                                    const struct relays *relays)
{
    char work[PATH_MAX];
    char start[PATH_MAX];
    struct error error;
    place(work, script, SCRATCH_WORK);
    relays_connect(relays);
    if (view_enter(start, script->record, script->attempt, &error) < 0) {
        dprintf(STDERR_FILENO, "eros: %s\n", text_printable(error.text));
        _exit(EX_CONFIG);
    }
    environment_prepare(script->attempt, start);
    sigprocmask(SIG_SETMASK, &inherited_mask, NULL);
    script->arguments[0] = path;
    char travelled[PATH_MAX];
    const char *input = json_text(script->attempt, "stdin");
    if (*input != '/' && path_join(travelled, work, input))
        input = travelled;
    if (chdir(start) < 0)
        log_line("cannot enter %s: %s", start, strerror(errno));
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

/* To end a job, Slurm sends SIGCONT and then SIGTERM. */
static double seconds_left_of_slurms_end(int received)
{
    static double continued_at = -CONTINUED_SECONDS;
    sigset_t pending;
    sigpending(&pending);
    if (received == SIGCONT || sigismember(&pending, SIGCONT))
        continued_at = clock_seconds();
    return continued_at + CONTINUED_SECONDS - clock_seconds();
}

/* The script comes first, so that its trap is due before the command that it waits for ends. */
static void terminate_descendants(pid_t script)
{
    AUTO(processes_release) struct processes processes;
    processes_list(&processes, EVERY_USER, NULL);
    processes_mark_descendants(&processes, getpid());
    if (script)
        kill(script, SIGTERM);
    for (size_t i = 0; i < processes.count; i++) {
        const struct process *process = &processes.items[i];
        if (process->in_attempt && process->pid != script && !process_carries_output(process))
            kill(process->pid, SIGTERM);
    }
}

/* `child` is 0 once the script has ended. */
static void pass_on_slurms_end(const struct script *script, pid_t child, pid_t *witness,
                               enum standing_in_slurm standing, double received_at)
{
    tell_agent_of_signal(script->attempt, standing, received_at);
    if (!witness_ask(witness))
        terminate_descendants(child);
}

/* Those that end after the script are left unreaped, and the agent reads their statuses. */
static void note_orphan(struct script_end *end, int status)
{
    if (status == 0 || status == SIGTERM || status == W_EXITCODE(128 + SIGTERM, 0))
        return;
    end->orphan_status = status;
    end->orphan_ended_at = clock_seconds();
}

static struct script_end await_child(const struct script *script, pid_t child, pid_t *witness)
{
    struct script_end end = {0};
    bool is_ending = false;
    sigset_t all;
    sigfillset(&all);
    for (;;) {
        int status;
        for (pid_t ended; (ended = waitpid(-1, &status, WNOHANG)) > 0;) {
            if (ended == child) {
                end.wait_status = status;
                end.follows_signal = terminated || seconds_left_of_slurms_end(0) > 0;
                return end;
            }
            if (ended == *witness)
                *witness = 0;
            else
                note_orphan(&end, status);
        }
        siginfo_t signal;
        int received = sigwaitinfo(&all, &signal);
        if (received < 0 || received == SIGCHLD || received == SIGPIPE || is_from_job(&signal))
            continue;
        double received_at = clock_seconds();
        bool follows_sigcont = seconds_left_of_slurms_end(received) > 0;
        enum standing_in_slurm standing = received == SIGTERM ? meaning_of_sigterm() : JOB_RUNS_ON;
        bool is_termination = standing != JOB_RUNS_ON;
        terminated |= is_termination;
        if (!follows_sigcont || !is_termination) {
            if (received != SIGCONT)
                tell_agent_of_signal(script->attempt, standing, received_at);
            kill(child, received);
        } else if (!is_ending) {
            is_ending = true;
            pass_on_slurms_end(script, child, witness, standing, received_at);
        }
    }
}

/*
 * A script that calls `scontrol requeue` may exit before the SIGTERM, and has not finished then.
 * The mark of a script that has finished waits for this, so only a job that is likely to requeue
 * itself, in answer to its warning, waits long for an erosd that is out of reach.
 */
static void await_own_requeue(const struct script *script, pid_t *witness)
{
    double patience = warned_job ? EROSD_SECONDS : BRIEF_INQUIRY_SECONDS;
    if (terminated || ask_for_standing(script->record, patience) != JOB_IS_REQUEUED)
        return;
    await_termination(REQUEUE_SECONDS);
    if (terminated)
        pass_on_slurms_end(script, 0, witness, JOB_IS_REQUEUED, clock_seconds());
}

/* Slurm's SIGTERM may end the script, or its tasks on another node, just before it reaches us. */
static bool has_ended_by_itself(void)
{
    bool has_other_nodes = !text_equal(getenv("SLURM_JOB_NUM_NODES"), "1");
    await_termination(MAX(seconds_left_of_slurms_end(0), has_other_nodes ? SKEW_SECONDS : 0));
    return !terminated;
}

/* For the agent, which acts on it also while erosd is out of reach. */
static void leave_mark(const struct script *script, const char *name, int number)
{
    char path[PATH_MAX];
    char text[16];
    struct error managed_without;
    place(path, script, name);
    TEXT_PUT(text, "%d\n", number);
    file_replace(path, text, strlen(text), 0600, &managed_without);
}

int script_run(const struct script *script, bool *has_finished, struct error *error)
{
    char path[PATH_MAX];
    place(path, script, SCRATCH_SCRIPT);
    if (adopt_logs(script, error) < 0 ||
        file_replace(path, script->text, strlen(script->text), 0700, error) < 0)
        return -1;
    /* What the script leaves running stays below us, where Slurm and the agent can find it. */
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    AUTO(witness_release) pid_t witness = witness_start();
    if (witness < 0)
        return fail_errno(error, "cannot start the script");
    pid_t child = start_script(script, path, error);
    if (child < 0)
        return -1;
    if (warned_job)
        leave_mark(script, SCRATCH_SHELL, child);
    struct script_end end = await_child(script, child, &witness);
    int status = end.wait_status;
    double ended_at = clock_seconds();
    tell_agent_of_end(script->attempt, &end);
    await_own_requeue(script, &witness);
    bool has_told_of_signal = terminated;
    if ((*has_finished = has_ended_by_itself()))
        leave_mark(script, SCRATCH_EXITED, status);
    else if (!has_told_of_signal)
        tell_agent_of_signal(script->attempt, JOB_IS_ENDING, ended_at);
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
