#include "agent/inboxes.h"

#include <ctype.h>
#include <dirent.h>
#include <pwd.h>
#include <sys/stat.h>

#include "lib/base/cleanup.h"
#include "lib/base/log.h"
#include "lib/base/text.h"
#include "lib/config/inbox.h"

/* Not through NSS, whose listing may be partial or take minutes. */
#define ACCOUNTS_FILE "/etc/passwd"

void inboxes_follow_accounts(const char *scratch_dir)
{
    static struct stat seen;
    static struct error last;
    struct stat now;
    if (stat(ACCOUNTS_FILE, &now) < 0 ||
        (now.st_ino == seen.st_ino && now.st_size == seen.st_size && now.st_ctime == seen.st_ctime))
        return;
    AUTO_FCLOSE FILE *file = fopen(ACCOUNTS_FILE, "re");
    struct passwd entry;
    struct passwd *found;
    char storage[16384];
    struct error error;
    while (file && fgetpwent_r(file, &entry, storage, sizeof storage, &found) == 0)
        if (entry.pw_uid != INBOX_SHARED &&
            inbox_create_own(scratch_dir, entry.pw_uid, &error) < 0) {
            log_changed(&last, &error);
            return;
        }
    seen = now;
}

void inboxes_follow_waiting_users(const char *scratch_dir, json_object *ids)
{
    static json_object *served;
    static struct error last;
    if (json_object_equal(served, ids))
        return;
    struct error error;
    JSON_FOREACH (id, ids)
        if (inbox_create_own(scratch_dir, (uid_t)json_object_get_int64(id), &error) < 0) {
            log_changed(&last, &error);
            return;
        }
    json_object_put(served);
    served = json_copy(ids);
}

void inboxes_visit(const char *scratch_dir,
                   void (*visit)(const char *scratch_dir, const char *name))
{
    char path[PATH_MAX];
    visit(scratch_dir, SCRATCH_INBOX);
    TEXT_PUT(path, "%s/" SCRATCH_INBOXES, scratch_dir);
    DIR *folder = opendir(path);
    if (!folder)
        return;
    for (const struct dirent *entry; (entry = readdir(folder));) {
        TEXT_PUT(path, SCRATCH_INBOXES "/%s", entry->d_name);
        if (isdigit((unsigned char)*entry->d_name))
            visit(scratch_dir, path);
    }
    closedir(folder);
}
