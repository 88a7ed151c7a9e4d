#include "launch/relay.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <sys/stat.h>

#include "lib/base/cleanup.h"
#include "lib/base/text.h"
#include "lib/config/scratch.h"

/* Returns the end to write to. */
static int start_relay(int log, const char *program, const char *key, struct error *error)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) < 0)
        return fail_errno(error, "cannot make a pipe for the log");
    char variable[sizeof ATTEMPT_VARIABLE + ATTEMPT_KEY_MAX];
    TEXT_PUT(variable, ATTEMPT_VARIABLE "=%s", key);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[0], STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, log, STDOUT_FILENO);
    int code = posix_spawn(NULL, program, &actions, NULL, (char *[]){"cat", NULL},
                           (char *[]){variable, NULL});
    posix_spawn_file_actions_destroy(&actions);
    close(ends[0]);
    if (code == 0)
        return ends[1];
    close(ends[1]);
    errno = code;
    return fail_errno(error, "cannot start %s", program);
}

static bool streams_share_a_log(void)
{
    struct stat output;
    struct stat errors;
    return fstat(STDOUT_FILENO, &output) == 0 && fstat(STDERR_FILENO, &errors) == 0 &&
           output.st_ino == errors.st_ino;
}

int relays_start(struct relays *relays, const char *scratch_dir, const char *key,
                 struct error *error)
{
    char program[PATH_MAX];
    *relays = (struct relays){-1, -1};
    /* A process is named after the link that started it, and the agent knows a relay by name. */
    scratch_path(program, scratch_dir, key, SCRATCH_RELAY);
    if (symlink("/bin/cat", program) < 0)
        return fail_errno(error, "cannot create %s", program);
    if ((relays->output = start_relay(STDOUT_FILENO, program, key, error)) < 0)
        return -1;
    if (streams_share_a_log())
        return 0;
    relays->errors = start_relay(STDERR_FILENO, program, key, error);
    return relays->errors < 0 ? -1 : 0;
}

void relays_connect(const struct relays *relays)
{
    dup2(relays->output, STDOUT_FILENO);
    dup2(relays->errors < 0 ? relays->output : relays->errors, STDERR_FILENO);
}

void relays_release(struct relays *relays)
{
    release_descriptor(&relays->output);
    release_descriptor(&relays->errors);
}
