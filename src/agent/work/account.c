#include "agent/work/account.h"

#include <errno.h>
#include <pwd.h>

#include "lib/base/text.h"

int account_check(uid_t uid, const json_object *record, struct error *error)
{
    const char *name = json_text(record, "user");
    if (!*name)
        return 0;
    struct passwd entry;
    struct passwd *found;
    char storage[16384];
    /* By name first, since one id may have several. */
    getpwnam_r(name, &entry, storage, sizeof storage, &found);
    if (found && found->pw_uid == uid)
        return 0;
    getpwuid_r(uid, &entry, storage, sizeof storage, &found);
    if (!found)
        return 0;
    return fail_code(error, EPERM,
                     "%s's user id %u is %s's on this node; 'eros doctor' has the fix", name, uid,
                     found->pw_name);
}
