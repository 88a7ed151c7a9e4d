#include "lib/config/inbox.h"

#include <endian.h>
#include <errno.h>
#include <linux/posix_acl.h>
#include <linux/posix_acl_xattr.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/xattr.h>

#include "lib/base/cleanup.h"
#include "lib/base/file.h"
#include "lib/base/root_folder.h"
#include "lib/base/text.h"
#include "lib/base/thread.h"

#define START "start"
#define UNKNOWN "unknown"
#define LAST_LINK "inbox"
#define NAME_SIZE 32

void inbox_path(char path[PATH_MAX], const char *scratch_dir, uid_t user, const char *job_id,
                const char *token, enum stream stream)
{
    char id[NAME_SIZE];
    TEXT_PUT(id, "%u", user);
    text_put(path, PATH_MAX, "%s/" SCRATCH_INBOXES "/" START, scratch_dir);
    for (const char *digit = id; *digit; digit++)
        text_append(path, PATH_MAX, "/%c", *digit);
    text_append(path, PATH_MAX, "/" LAST_LINK "/%s-%s.%s", job_id, token, stream_name(stream));
}

/* A default ACL overrides the job's umask. Without one, the launcher mends the mode a bit later. */
static void make_new_files_private(const char *folder)
{
    struct {
        struct posix_acl_xattr_header header;
        struct posix_acl_xattr_entry entries[3];
    } acl = {{htole32(POSIX_ACL_XATTR_VERSION)},
             {{.e_tag = htole16(ACL_USER_OBJ), .e_perm = htole16(ACL_READ | ACL_WRITE)},
              {.e_tag = htole16(ACL_GROUP_OBJ)},
              {.e_tag = htole16(ACL_OTHER)}}};
    setxattr(folder, "system.posix_acl_default", &acl, sizeof acl, 0);
}

static void place(char path[PATH_MAX], const char *scratch_dir, const char *folder,
                  const char *name)
{
    text_put(path, PATH_MAX, "%s/" SCRATCH_INBOXES "/%s/%s", scratch_dir, folder, name);
}

static bool add_link(const char *scratch_dir, const char *folder, const char *name,
                     const char *target)
{
    char path[PATH_MAX];
    place(path, scratch_dir, folder, name);
    return symlink(target, path) == 0 || errno == EEXIST;
}

/* A folder whose links lead to the shared inbox. Those that it has already are left as they are. */
static int create_junction(const char *scratch_dir, const char *folder, struct error *error)
{
    char path[PATH_MAX];
    place(path, scratch_dir, folder, "");
    bool is_whole = (mkdir(path, 0755) == 0 || errno == EEXIST) &&
                    add_link(scratch_dir, folder, LAST_LINK, "../../" SCRATCH_INBOX);
    for (char digit[] = "0"; is_whole && *digit <= '9'; ++*digit)
        is_whole = add_link(scratch_dir, folder, digit, "../" UNKNOWN);
    return is_whole ? 0 : fail_errno(error, "cannot create %s", path);
}

/* In one step, since Slurm may be following the link. */
static int redirect(const char *scratch_dir, const char *folder, const char *name, const char *to,
                    struct error *error)
{
    char link[PATH_MAX];
    char draft[PATH_MAX];
    char target[NAME_SIZE];
    char present[NAME_SIZE] = "";
    place(link, scratch_dir, folder, name);
    place(draft, scratch_dir, folder, "draft");
    TEXT_PUT(target, "../%s", to);
    if (readlink(link, present, sizeof present - 1) > 0 && text_equal(present, target))
        return 0;
    unlink(draft);
    return symlink(target, draft) == 0 && rename(draft, link) == 0
               ? 0
               : fail_errno(error, "cannot change %s", link);
}

int inbox_create_shared(const char *scratch_dir, struct error *error)
{
    char path[PATH_MAX];
    TEXT_PUT(path, "%s/" SCRATCH_INBOXES, scratch_dir);
    if (root_folder_create(path, 0755, error) < 0 ||
        create_junction(scratch_dir, UNKNOWN, error) < 0 ||
        create_junction(scratch_dir, START, error) < 0)
        return -1;
    TEXT_PUT(path, "%s/" SCRATCH_INBOX, scratch_dir);
    if (folder_create(path, 0755, error) < 0)
        return -1;
    make_new_files_private(path);
    /* Any user may put a log there, but not list, read or remove another's. */
    return chmod(path, S_ISVTX | 0733) < 0 ? fail_errno(error, "cannot open %s to users", path) : 0;
}

/* Each folder is whole before a link leads to it, so no path is broken at any moment. */
int inbox_create_own(const char *scratch_dir, uid_t user, struct error *error)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    HOLD(&lock);
    char id[NAME_SIZE];
    char folder[NAME_SIZE] = START;
    TEXT_PUT(id, "%u", user);
    for (int i = 0; id[i]; i++) {
        char next[NAME_SIZE];
        TEXT_PUT(next, "after-%.*s", i + 1, id);
        if (create_junction(scratch_dir, next, error) < 0 ||
            redirect(scratch_dir, folder, (char[]){id[i], '\0'}, next, error) < 0)
            return -1;
        TEXT_PUT(folder, "%s", next);
    }
    char own[PATH_MAX];
    place(own, scratch_dir, id, "");
    if ((mkdir(own, 0700) < 0 && errno != EEXIST) || chown(own, user, 0) < 0)
        return fail_errno(error, "cannot create %s", own);
    return redirect(scratch_dir, folder, LAST_LINK, id, error);
}
