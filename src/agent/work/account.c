#include "agent/work/account.h"

#include <errno.h>
#include <pwd.h>

#include "lib/base/text.h"
#include "lib/stage/blobs.h"

int account_check(const struct work *work, struct error *error)
{
    const struct local_attempt *attempt = work->attempt;
    AUTO_JSON json_object *record =
        blobs_load_json(attempt->agent->store, json_text(work->details, "record"), error);
    if (!record)
        return -1;
    const char *name = json_text(record, "user");
    if (!*name)
        return 0;
    uid_t uid = attempt->user.uid;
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
