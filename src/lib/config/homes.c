#include "lib/config/homes.h"

#include <limits.h>
#include <pwd.h>
#include <stdio.h>
#include <stdlib.h>

#include "lib/base/cleanup.h"
#include "lib/base/text.h"

static bool has_home(const struct passwd *account, const char *real, uid_t owner)
{
    char home[PATH_MAX];
    return account && account->pw_uid == owner && realpath(account->pw_dir, home) &&
           text_equal(home, real);
}

bool folder_is_home_of(const char *real, uid_t owner)
{
    struct passwd entry;
    struct passwd *found = NULL;
    char storage[16384];
    getpwuid_r(owner, &entry, storage, sizeof storage, &found);
    /* One id may have several accounts. */
    AUTO_FCLOSE FILE *accounts = fopen("/etc/passwd", "re");
    while (!has_home(found, real, owner))
        if (!accounts || fgetpwent_r(accounts, &entry, storage, sizeof storage, &found) != 0)
            return false;
    return true;
}
