#include "erosd/state/damaged.h"

#include <dirent.h>
#include <errno.h>
#include <string.h>
#include <sys/param.h>

#include "lib/base/log.h"
#include "lib/base/text.h"
#include "lib/stage/blobs.h"

/* Returns the database's own name. */
static const char *name_folder(char folder[PATH_MAX], const char *database)
{
    const char *slash = strrchr(database, '/');
    const char *name = slash ? slash + 1 : database;
    text_put(folder, PATH_MAX, "%.*s" DAMAGED_FOLDER, (int)(name - database), database);
    return name;
}

time_t damaged_last_loss(const char *database)
{
    char path[PATH_MAX];
    const char *name = name_folder(path, database);
    DIR *folder = opendir(path);
    if (!folder)
        return 0;
    time_t last = 0;
    for (const struct dirent *file; (file = readdir(folder));) {
        const char *epoch = text_after(text_after(file->d_name, name), ".");
        if (epoch)
            last = MAX(last, (time_t)strtoll(epoch, NULL, 10));
    }
    closedir(folder);
    return last;
}

/* Each loss is dated after the one before, so that none takes another's name. */
static int name_loss(char path[PATH_MAX], const char *database, struct error *error)
{
    const char *name = name_folder(path, database);
    if (folder_create(path, 0700, error) < 0)
        return -1;
    time_t last = damaged_last_loss(database);
    text_append(path, PATH_MAX, "/%s.%lld", name, (long long)MAX(time(NULL), last + 1));
    return 0;
}

int damaged_set_aside(const char *database, const char *cause, struct error *error)
{
    /* The database goes first: without its log it might pass for a sound, older one. */
    static const char *const suffixes[] = {"", "-wal", "-journal", "-shm"};
    char aside[PATH_MAX];
    if (name_loss(aside, database, error) < 0)
        return -1;
    for (size_t i = 0; i < COUNT_OF(suffixes); i++) {
        char from[PATH_MAX];
        char to[PATH_MAX];
        TEXT_PUT(from, "%s%s", database, suffixes[i]);
        TEXT_PUT(to, "%s%s", aside, suffixes[i]);
        if (rename(from, to) < 0 && errno != ENOENT)
            return fail_errno(error, "cannot move the damaged %s to %s", from, to);
    }
    log_line("%s; it has been moved to %s, and a new database is started", cause, aside);
    return 0;
}

int damaged_note_missing(const char *database, struct error *error)
{
    char marker[PATH_MAX];
    if (name_loss(marker, database, error) < 0)
        return -1;
    TEXT_APPEND(marker, ".missing");
    if (file_replace(marker, "", 0, 0600, error) < 0)
        return -1;
    log_line("%s is missing though jobs' files are stored; a new database is started", database);
    return 0;
}
