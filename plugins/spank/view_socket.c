#include "plugins/spank/view_socket.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "lib/base/text.h"

static bool is_from(int connection, uid_t user)
{
    struct ucred peer;
    socklen_t size = sizeof peer;
    return getsockopt(connection, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 && peer.uid == user;
}

static void *serve(void *argument)
{
    const struct view_socket *view_socket = argument;
    for (;;) {
        AUTO_CLOSE int connection =
            (int)TEMP_FAILURE_RETRY(accept4(view_socket->listener, NULL, NULL, SOCK_CLOEXEC));
        if (connection >= 0 && !is_from(connection, view_socket->user))
            continue;
        if (connection >= 0) {
            AUTO_JSON json_object *reply = json_object_new_object();
            view_socket->answer(reply);
            const char *line = json_line(reply);
            send(connection, line, strlen(line), MSG_NOSIGNAL | MSG_DONTWAIT);
        }
        shutdown(view_socket->listener, SHUT_RDWR);
        return NULL;
    }
}

/* Given no name, the kernel picks an abstract one that nobody has. */
static int listen_unnamed(struct view_socket *view_socket)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    socklen_t size = sizeof address;
    if (bind(view_socket->listener, (struct sockaddr *)&address, sizeof address.sun_family) < 0 ||
        getsockname(view_socket->listener, (struct sockaddr *)&address, &size) < 0)
        return -1;
    TEXT_PUT(view_socket->name, "%s", address.sun_path + 1);
    return listen(view_socket->listener, SOMAXCONN);
}

/* slurmstepd's signals are for its own threads. */
static int start_thread(struct view_socket *view_socket)
{
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    int code = pthread_create(&view_socket->thread, NULL, serve, view_socket);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    errno = code;
    return code == 0 ? 0 : -1;
}

int view_socket_open(struct view_socket *view_socket, struct error *error)
{
    view_socket->listener = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
    view_socket->is_open = view_socket->listener >= 0 && listen_unnamed(view_socket) == 0 &&
                           start_thread(view_socket) == 0;
    if (view_socket->is_open)
        return 0;
    error_set_errno(error, "cannot wait for the launcher");
    release_descriptor(&view_socket->listener);
    return -1;
}

void view_socket_close(struct view_socket *view_socket)
{
    if (!view_socket->is_open)
        return;
    shutdown(view_socket->listener, SHUT_RDWR);
    pthread_join(view_socket->thread, NULL);
    close(view_socket->listener);
    view_socket->is_open = false;
}
