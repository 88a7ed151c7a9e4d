#include "agent/host/note.h"

#include <sys/pidfd.h>
#include <sys/stat.h>

#include "lib/base/text.h"
#include "lib/base/thread.h"
#include "lib/stage/identity.h"

#define NO_GROUP 65534

struct note {
    int fd;
    struct identity user;
    bool has_terminal;
    char line[1024];
};

static void discard(struct note *note)
{
    release_descriptor(&note->fd);
    free(note);
}

static void *write_note(void *argument)
{
    struct note *note = argument;
    struct stat status;
    if (fstat(note->fd, &status) == 0 &&
        (S_ISREG(status.st_mode) || S_ISFIFO(status.st_mode) || isatty(note->fd))) {
        ACT_AS(&note->user);
        dprintf(note->fd, "%s", note->line);
    }
    discard(note);
    return NULL;
}

/* To open /proc/PID/fd/2 instead would be to write, as root, to a file that the task only reads. */
struct note *note_prepare(const struct process *task)
{
    struct note *note = calloc(1, sizeof *note);
    if (!note)
        return NULL;
    AUTO_CLOSE int handle = pidfd_open(task->pid, 0);
    note->fd = pidfd_getfd(handle, STDERR_FILENO, 0);
    note->user.uid = task->user;
    note->user.gid = NO_GROUP;
    note->has_terminal = task->has_terminal;
    return note;
}

void note_send(struct note *note, const char *text)
{
    if (!note)
        return;
    /* A terminal may be in raw mode, and in the middle of a line. */
    TEXT_PUT(note->line, note->has_terminal ? "\r\neros: %s\r\n" : "eros: %s\n", text);
    if (!thread_start(write_note, note))
        discard(note);
}

void note_write(const struct process *task, const char *text)
{
    note_send(note_prepare(task), text);
}
