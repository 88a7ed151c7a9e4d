#include "launch/witness.h"

#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "launch/inquiry.h"
#include "lib/base/clock.h"

/* The kernel hands out a real-time signal only after the others that are pending. */
#define QUESTION SIGRTMAX
#define WITNESS_SECONDS (CONTINUED_SECONDS + EROSD_SECONDS + AGENT_SECONDS)

static _Noreturn void watch(pid_t launcher, pid_t slurmstepd)
{
    prctl(PR_SET_NAME, "eros-witness");
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    sigset_t awaited;
    sigemptyset(&awaited);
    sigaddset(&awaited, SIGCONT);
    sigaddset(&awaited, QUESTION);
    double continued_at = -WITNESS_SECONDS;
    while (getppid() == launcher) {
        siginfo_t signal;
        int received = sigwaitinfo(&awaited, &signal);
        if (received == SIGCONT && signal.si_pid == slurmstepd)
            continued_at = clock_seconds();
        else if (received == QUESTION && signal.si_pid == launcher)
            break;
    }
    _exit(clock_seconds() - continued_at < WITNESS_SECONDS ? 0 : 1);
}

pid_t witness_start(void)
{
    pid_t launcher = getpid();
    pid_t slurmstepd = getppid();
    pid_t witness = fork();
    if (witness == 0)
        watch(launcher, slurmstepd);
    return witness;
}

bool witness_ask(pid_t *witness)
{
    int status;
    if (*witness <= 0 || kill(*witness, QUESTION) < 0 || waitpid(*witness, &status, WUNTRACED) < 0)
        return false;
    if (WIFSTOPPED(status))
        witness_release(witness);
    *witness = 0;
    return status == 0;
}

void witness_release(pid_t *witness)
{
    if (*witness > 0 && kill(*witness, SIGKILL) == 0)
        waitpid(*witness, NULL, 0);
    *witness = 0;
}
