#include "agent/host/task_message.h"

#include <sys/pidfd.h>
#include <sys/stat.h>

#include "lib/base/text.h"
#include "lib/base/thread.h"
#include "lib/stage/identity.h"

#define NO_GROUP 65534

struct task_message {
    int fd;
    struct identity user;
    bool has_terminal;
    char line[1024];
};

static void discard(struct task_message *message)
{
    release_descriptor(&message->fd);
    free(message);
}

static void *write_message(void *argument)
{
    struct task_message *message = argument;
    struct stat status;
    if (fstat(message->fd, &status) == 0 &&
        (S_ISREG(status.st_mode) || S_ISFIFO(status.st_mode) || isatty(message->fd))) {
        ACT_AS(&message->user);
        dprintf(message->fd, "%s", message->line);
    }
    discard(message);
    return NULL;
}

/* To open /proc/PID/fd/2 instead would be to write, as root, to a file that the task only reads. */
struct task_message *task_message_prepare(const struct process *task)
{
    struct task_message *message = calloc(1, sizeof *message);
    if (!message)
        return NULL;
    AUTO_CLOSE int handle = pidfd_open(task->pid, 0);
    message->fd = pidfd_getfd(handle, STDERR_FILENO, 0);
    message->user.uid = task->user;
    message->user.gid = NO_GROUP;
    message->has_terminal = task->has_terminal;
    return message;
}

void task_message_send(struct task_message *message, const char *text)
{
    if (!message)
        return;
    /* A terminal may be in raw mode, and in the middle of a line. */
    TEXT_PUT(message->line, message->has_terminal ? "\r\neros: %s\r\n" : "eros: %s\n", text);
    if (!thread_start(write_message, message))
        discard(message);
}

void task_message_write(const struct process *task, const char *text)
{
    task_message_send(task_message_prepare(task), text);
}
