#include "lib/process/priority.h"

#include <dirent.h>
#include <fcntl.h>
#include <sched.h>
#include <string.h>

#include "lib/base/background.h"
#include "lib/base/text.h"

int priority_set(pid_t thread, bool is_idle)
{
    if (sched_setscheduler(thread, is_idle ? SCHED_IDLE : SCHED_OTHER, &(struct sched_param){0}) <
        0)
        return -1;
    return disk_priority_set(thread, is_idle);
}

void priority_set_process(pid_t process, bool is_idle)
{
    char path[64];
    TEXT_PUT(path, "/proc/%d/task", process);
    DIR *threads = opendir(path);
    if (!threads)
        return;
    for (const struct dirent *entry; (entry = readdir(threads));) {
        pid_t thread = (pid_t)strtol(entry->d_name, NULL, 10);
        if (thread > 0)
            priority_set(thread, is_idle);
    }
    closedir(threads);
}

int kernel_file_write(const char *path, const char *text, struct error *error)
{
    AUTO_CLOSE int fd = open(path, O_WRONLY | O_TRUNC | O_CLOEXEC);
    if (fd < 0 || write(fd, text, strlen(text)) < 0)
        return fail_errno(error, "cannot write %s", path);
    return 0;
}
