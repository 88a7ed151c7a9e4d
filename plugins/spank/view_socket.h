/* Waits, on a thread of the batch step, for its launcher to ask for the view. */
#ifndef EROS_PLUGINS_SPANK_VIEW_SOCKET_H
#define EROS_PLUGINS_SPANK_VIEW_SOCKET_H

#include <pthread.h>

#include "lib/base/json.h"

#define VIEW_SOCKET_NAME_SIZE 16

struct view_socket {
    uid_t user;
    void (*answer)(json_object *reply); /* called once at most */

    char name[VIEW_SOCKET_NAME_SIZE];
    bool is_open;
    int listener;
    pthread_t thread;
};

/* The caller has set the first two fields. */
int view_socket_open(struct view_socket *view_socket, struct error *error);
/* Waits for an answer that is under way. */
void view_socket_close(struct view_socket *view_socket);

#endif
