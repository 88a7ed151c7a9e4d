#include "agent/host/seat.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <systemd/sd-login.h>

#include "lib/base/cleanup.h"
#include "lib/base/clock.h"
#include "lib/base/log.h"
#include "lib/base/text.h"

#define RESTART_SECONDS 60

/* It gets none of the agent's variables, open files or blocked signals. */
static int spawn(pid_t *child, uid_t user, int input)
{
    sigset_t none;
    sigemptyset(&none);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_adddup2(&files, input, STDIN_FILENO);
    posix_spawn_file_actions_addclosefrom_np(&files, STDERR_FILENO + 1);
    char uid[16];
    TEXT_PUT(uid, "%u", user);
    int status = posix_spawn(child, EROS_DESK, &files, &attributes,
                             (char *[]){"eros-desk", uid, NULL}, (char *[]){NULL});
    posix_spawn_file_actions_destroy(&files);
    posix_spawnattr_destroy(&attributes);
    return status;
}

static int start_desk(struct seat *seat, struct error *error)
{
    int ends[2];
    pid_t child;
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0)
        return fail_errno(error, "cannot make a socket for eros-desk");
    AUTO_CLOSE int input = ends[1];
    seat->socket = ends[0];
    shutdown(seat->socket, SHUT_RD);
    if ((errno = spawn(&child, seat->user, input)) != 0)
        return fail_errno(error, "cannot run " EROS_DESK);
    /* It forks at once, while it is still root. */
    TEMP_FAILURE_RETRY(waitpid(child, NULL, 0));
    return 0;
}

static void hang_up(struct seat *seat)
{
    release_descriptor(&seat->socket);
    seat->socket = -1;
}

static bool read_session(struct seat *seat)
{
    AUTO_FREE char *session = NULL;
    AUTO_FREE char *class = NULL;
    if (sd_seat_get_active("seat0", &session, &seat->user) >= 0)
        sd_session_get_class(session, &class);
    seat->is_person = text_after(class, "user");
    bool has_changed = !text_equal(seat->session, session);
    TEXT_PUT(seat->session, "%s", session ? session : "");
    return has_changed;
}

bool seat_is_taken_by(uid_t user)
{
    struct seat seat = {0};
    read_session(&seat);
    return seat.is_person && seat.user == user;
}

bool seat_follow(struct seat *seat, bool is_wanted)
{
    static struct error last;
    bool has_changed = read_session(seat);
    if (has_changed || !is_wanted) {
        hang_up(seat);
        seat->next_start = 0;
    }
    bool has_ended = poll(&(struct pollfd){.fd = seat->socket}, 1, 0) > 0;
    if (has_ended)
        hang_up(seat);
    if (is_wanted && *seat->session && seat->socket < 0 && clock_seconds() >= seat->next_start) {
        struct error error;
        seat->next_start = clock_seconds() + RESTART_SECONDS;
        if (start_desk(seat, &error) < 0) {
            log_changed(&last, &error);
            hang_up(seat);
        }
    }
    return has_changed;
}

bool seat_is_listening(const struct seat *seat)
{
    return seat->is_person && seat->socket >= 0;
}

void seat_notify(const struct seat *seat, const char *title)
{
    send(seat->socket, title, strlen(title), MSG_DONTWAIT | MSG_NOSIGNAL);
}
