#include "agent/host/input.h"

#include <dirent.h>
#include <fcntl.h>
#include <linux/input.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/base/text.h"

/* A tilt sensor, a drifting joystick, a plugged-in headset or a keyboard's lamp is no person. */
static void hear_only_keys_and_motion(int device)
{
    unsigned long types = 1UL << EV_KEY | 1UL << EV_REL;
    ioctl(device, EVIOCSMASK,
          &(struct input_mask){
              .type = EV_SYN, .codes_size = sizeof types, .codes_ptr = (uintptr_t)&types});
}

static void open_devices(struct input_watch *watch)
{
    watch->epoll = epoll_create1(EPOLL_CLOEXEC);
    watch->is_open = watch->epoll >= 0;
    DIR *folder = watch->is_open ? opendir(watch->folder) : NULL;
    if (!folder)
        return;
    for (const struct dirent *entry;
         watch->count < INPUT_DEVICES_MAX && (entry = readdir(folder));) {
        if (!text_after(entry->d_name, "event"))
            continue;
        int device = openat(dirfd(folder), entry->d_name, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
        if (device < 0)
            continue;
        watch->devices[watch->count++] = device;
        hear_only_keys_and_motion(device);
        epoll_ctl(watch->epoll, EPOLL_CTL_ADD, device,
                  &(struct epoll_event){.events = EPOLLIN | EPOLLET});
    }
    closedir(folder);
}

/* A device that has been unplugged reports an error, and its unread events with it. */
static bool has_events(const struct input_watch *watch)
{
    struct epoll_event events[INPUT_DEVICES_MAX];
    int count = epoll_wait(watch->epoll, events, INPUT_DEVICES_MAX, 0);
    for (int i = 0; i < count; i++)
        if (events[i].events & EPOLLIN && !(events[i].events & EPOLLERR))
            return true;
    return false;
}

bool input_was_seen(struct input_watch *watch)
{
    bool was_seen = watch->is_open && has_events(watch);
    struct stat folder = {0};
    stat(watch->folder, &folder);
    if (!watch->is_open || folder.st_mtim.tv_sec != watch->changed_at.tv_sec ||
        folder.st_mtim.tv_nsec != watch->changed_at.tv_nsec) {
        input_close(watch);
        watch->changed_at = folder.st_mtim;
        open_devices(watch);
    }
    return was_seen;
}

void input_close(struct input_watch *watch)
{
    while (watch->count > 0)
        close(watch->devices[--watch->count]);
    if (watch->is_open)
        close(watch->epoll);
    watch->is_open = false;
}
