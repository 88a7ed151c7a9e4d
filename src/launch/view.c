#include "launch/view.h"

#include <stddef.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "lib/base/file.h"
#include "lib/base/path.h"
#include "lib/base/text.h"
#include "lib/config/job_view.h"
#include "lib/config/scratch.h"
#include "lib/job/job_paths.h"

#define NO_PLUGIN "this node has not loaded spank/eros, which 'eros enable' there would add"

static json_object *ask_plugin(const char *name, struct error *error)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    text_put(address.sun_path + 1, sizeof address.sun_path - 1, "%s", name);
    size_t size = offsetof(struct sockaddr_un, sun_path) + 1 + strlen(address.sun_path + 1);
    char reply[VIEW_REPLY_MAX];
    AUTO_CLOSE int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
    ssize_t got = -1;
    if (fd >= 0 && connect(fd, (struct sockaddr *)&address, (socklen_t)size) == 0)
        got = recv(fd, reply, sizeof reply, 0);
    if (got > 0)
        return json_parse(reply, (size_t)got, error);
    error_set_errno(error, "spank/eros does not answer");
    return NULL;
}

/* Gives what the plugin has left out, and why. */
static int have_view_built(char *note, size_t note_size, const json_object *attempt,
                           struct error *error)
{
    const char *name = getenv(VIEW_SOCKET_VARIABLE);
    if (!name) {
        char pin[PATH_MAX];
        scratch_path(pin, json_text(attempt, "scratch_dir"), json_text(attempt, "key"),
                     SCRATCH_ENVIRONMENTS_PIN);
        text_put(note, note_size, NO_PLUGIN);
        if (access(pin, F_OK) == 0)
            return fail(error, "the job's environment cannot be shown: %s", note);
        return 0;
    }
    AUTO_JSON json_object *reply = ask_plugin(name, error);
    if (!reply)
        return -1;
    text_put(note, note_size, "%s", json_text(reply, "note"));
    return json_child(reply, "error") ? fail(error, "%s", json_text(reply, "error")) : 0;
}

int view_enter(char start[PATH_MAX], const json_object *record, const json_object *attempt,
               struct error *error)
{
    char note[VIEW_REPLY_MAX];
    if (have_view_built(note, sizeof note, attempt, error) < 0)
        return -1;
    const char *home = json_text(record, "home");
    if (getenv(VIEW_SOCKET_VARIABLE) && *home && access(home, W_OK) == 0)
        setenv("HOME", home, true);
    unsetenv(VIEW_SOCKET_VARIABLE);

    char work[PATH_MAX];
    const char *submit_dir = json_text(record, "submit_dir");
    scratch_path(work, json_text(attempt, "scratch_dir"), json_text(attempt, "key"), SCRATCH_WORK);
    path_join(start, work, job_start(record));
    if (file_is_same(start, submit_dir))
        text_put(start, PATH_MAX, "%s", submit_dir);
    else if (*note)
        TEXT_APPEND(note, "; the job runs in %s", start);
    if (*note)
        dprintf(STDERR_FILENO, "eros: %s\n", text_printable(note));
    return 0;
}
