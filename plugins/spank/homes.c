#include "plugins/spank/homes.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <pwd.h>

#include "lib/base/cleanup.h"
#include "lib/base/path.h"
#include "lib/base/text.h"
#include "lib/config/homes.h"
#include "lib/job/job_paths.h"
#include "plugins/spank/mounts.h"

#define ACCOUNT_BYTES 16384

struct account {
    struct passwd entry;
    char storage[ACCOUNT_BYTES];
};

static const char *home_of(struct account *account, uid_t user)
{
    struct passwd *found;
    getpwuid_r(user, &account->entry, account->storage, sizeof account->storage, &found);
    return found ? found->pw_dir : NULL;
}

/* A home is root's until autofs has mounted it, and then only its name tells. */
static bool is_own_or_shared(const void *context, const char *name, const struct stat *status)
{
    uid_t user = *(const uid_t *)context;
    if (status->st_uid != 0 || !S_ISDIR(status->st_mode))
        return status->st_uid == 0 || status->st_uid == user;
    struct account account;
    struct passwd *found;
    getpwnam_r(name, &account.entry, account.storage, sizeof account.storage, &found);
    return !found || found->pw_uid == user || found->pw_uid < FIRST_PERSON;
}

/* Calls `visit` for each folder in `parent`, until one gives other than 0. */
static int each_folder(const char *parent, uid_t user, struct error *error,
                       int (*visit)(const char *path, uid_t owner, uid_t user, struct error *error))
{
    DIR *listing = opendir(parent);
    int result = 0;
    for (const struct dirent *entry; listing && result == 0 && (entry = readdir(listing));) {
        char path[PATH_MAX];
        struct stat status;
        if (!text_equal(entry->d_name, ".") && !text_equal(entry->d_name, "..") &&
            path_join(path, parent, entry->d_name) && lstat(path, &status) == 0 &&
            S_ISDIR(status.st_mode))
            result = visit(path, status.st_uid, user, error);
    }
    if (listing)
        closedir(listing);
    return result;
}

static int is_anothers_home(const char *path, uid_t owner, uid_t user, UNUSED struct error *error)
{
    return owner != 0 && owner != user && folder_is_home_of(path, owner);
}

static int hide_in(const char *folder, uid_t user, struct error *error)
{
    AUTO_CLOSE int fd = open_folder_exactly(AT_FDCWD, folder, O_RDONLY);
    if (fd < 0)
        return fail_errno(error, "cannot read %s", folder);
    AUTO_CLOSE int cover =
        mount_cover(fd, folder, &(struct entry_filter){is_own_or_shared, &user}, error);
    return cover < 0 ? -1 : 0;
}

/* As in /home/DOMAIN/NAME. */
static int hide_in_group(const char *path, uid_t owner, uid_t user, struct error *error)
{
    bool holds_homes = owner == 0 && each_folder(path, user, error, is_anothers_home);
    return holds_homes ? hide_in(path, user, error) : 0;
}

static int hide_listed(uid_t user, struct error *error)
{
    AUTO_FCLOSE FILE *accounts = fopen("/etc/passwd", "re");
    struct account account;
    for (struct passwd *found; accounts && fgetpwent_r(accounts, &account.entry, account.storage,
                                                       sizeof account.storage, &found) == 0;) {
        char real[PATH_MAX];
        struct stat status;
        if (found->pw_uid < FIRST_PERSON || found->pw_uid == user ||
            !realpath(found->pw_dir, real) || path_is_of_system(real))
            continue;
        AUTO_CLOSE int home = open_folder_exactly(AT_FDCWD, real, O_PATH);
        if (home >= 0 && fstat(home, &status) == 0 && status.st_uid == found->pw_uid &&
            mount_empty(home) < 0)
            return fail_errno(error, "cannot hide %s", real);
    }
    return 0;
}

int homes_hide(uid_t user, struct error *error)
{
    /* autofs mounts the user's own home now or never. */
    struct account account;
    const char *own = home_of(&account, user);
    AUTO_CLOSE int mounted = own ? open(own, O_PATH | O_DIRECTORY | O_CLOEXEC) : -1;
    char homes[PATH_MAX];
    if (realpath("/home", homes) &&
        (hide_in(homes, user, error) < 0 || each_folder(homes, user, error, hide_in_group) < 0))
        return -1;
    return hide_listed(user, error);
}
