/*
 * Tells whether anyone has touched this machine's keyboards, mice or other input devices. It looks
 * below X11, Wayland and the console, at the kernel's event devices, so a remote login is no input.
 *
 * No event is ever read. The kernel wakes an edge-triggered epoll for each new one, and drops the
 * old ones when their queue is full.
 */
#ifndef EROS_AGENT_HOST_INPUT_H
#define EROS_AGENT_HOST_INPUT_H

#include <stdbool.h>
#include <time.h>

#define INPUT_DEVICES_MAX 128

/* Start with the folder, usually /dev/input, and the rest zero. */
struct input_watch {
    const char *folder;
    bool is_open;
    struct timespec changed_at; /* the folder's time, as the devices were opened */
    int epoll;
    int devices[INPUT_DEVICES_MAX];
    int count;
};

/* Since the last call. It opens the devices, also those that have been plugged in since. */
bool input_was_seen(struct input_watch *watch);
void input_close(struct input_watch *watch);

#endif
