#include "agent/host/logins.h"

#include <systemd/sd-login.h>
#include <utmpx.h>

#include "lib/base/cleanup.h"
#include "lib/base/text.h"
#include "lib/process/processes.h"

/* A closing session counts: its user has left programs running. */
static bool logind_has_user(void)
{
    AUTO_FREE char **sessions = NULL;
    int count = sd_get_sessions(&sessions);
    bool found = count < 0;
    for (int i = 0; i < count; i++) {
        AUTO_FREE char *class = NULL;
        found |= sd_session_get_class(sessions[i], &class) < 0 || text_after(class, "user") ||
                 text_equal(class, "lock-screen");
        free(sessions[i]);
    }
    return found;
}

static bool utmp_has_user(void)
{
    bool found = false;
    struct process login;
    setutxent();
    for (const struct utmpx *entry; !found && (entry = getutxent());)
        found = entry->ut_type == USER_PROCESS && process_read(&login, entry->ut_pid);
    endutxent();
    return found;
}

/* Neither list is complete: an sshd without PAM tells only utmp, and Wayland tells only logind. */
bool someone_is_logged_in(void)
{
    return logind_has_user() || utmp_has_user();
}
