#include "lib/stage/cache_folder.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fts.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>

#include "lib/base/file.h"
#include "lib/base/log.h"
#include "lib/base/text.h"
#include "lib/base/token.h"
#include "lib/stage/cache.h"
#include "lib/stage/identity.h"

#define LABEL "label"
#define LABEL_SIZE (DIGEST_SIZE + 24)

bool label_read(struct label *label, int from, const char *path)
{
    char text[LABEL_SIZE] = "";
    struct stat status;
    AUTO_CLOSE int fd = openat(from, path, O_RDONLY | O_CLOEXEC);
    if (fd < 0 || fstat(fd, &status) < 0 || read(fd, text, sizeof text - 1) < DIGEST_SIZE)
        return false;
    TEXT_PUT(label->name, "%.*s", DIGEST_SIZE - 1, text);
    label->bytes = strtoll(text + DIGEST_SIZE, NULL, 10);
    label->is_pinned = status.st_nlink > 1;
    return digest_is_valid(label->name) && label->bytes > 0;
}

bool cache_folder_label(struct label *label, int cache, const char *name)
{
    char path[PATH_MAX];
    TEXT_PUT(path, "%s/" LABEL, name);
    return label_read(label, cache, path) && text_equal(label->name, name);
}

/* The label is written in place, since it must keep its links. */
int cache_folder_set_size(int cache, const char *name, int64_t bytes)
{
    char path[PATH_MAX];
    char text[LABEL_SIZE];
    TEXT_PUT(path, "%s/" LABEL, name);
    TEXT_PUT(text, "%s %019lld\n", name, (long long)bytes);
    if (mkdirat(cache, name, 0700) < 0 && errno != EEXIST)
        return -1;
    AUTO_CLOSE int fd = openat(cache, path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    return fd < 0 ? -1 : file_write_all(fd, text, strlen(text));
}

int cache_folder_pin(int cache, const char *name, const char *pin)
{
    char path[PATH_MAX];
    TEXT_PUT(path, "%s/" LABEL, name);
    return linkat(cache, path, AT_FDCWD, pin, 0);
}

int64_t cache_folder_measure(const char *cache, const char *name)
{
    char path[PATH_MAX];
    TEXT_PUT(path, "%s/%s", cache, name);
    FTS *walk = fts_open((char *[]){path, NULL}, FTS_PHYSICAL | FTS_NOCHDIR | FTS_XDEV, NULL);
    int64_t bytes = 0;
    for (const FTSENT *entry; walk && (entry = fts_read(walk));) {
        const struct stat *status = entry->fts_statp;
        if (entry->fts_info == FTS_D)
            bytes += status->st_blocks * S_BLKSIZE;
        else if (entry->fts_info == FTS_F || entry->fts_info == FTS_SL)
            bytes += status->st_blocks * S_BLKSIZE / (int64_t)MAX(status->st_nlink, 1);
    }
    if (walk)
        fts_close(walk);
    return bytes;
}

void cache_folder_discard(int cache, const char *name, const char *discarded)
{
    char unique[TOKEN_SIZE];
    char path[PATH_MAX];
    token_create(unique);
    TEXT_PUT(path, "%s/%s", discarded, unique);
    mkdir(discarded, 0711);
    if (renameat(cache, name, AT_FDCWD, path) < 0 && errno != ENOENT)
        log_line("cannot move a folder of the cache to %s: %s", discarded, strerror(errno));
}

/* They go inside a folder of their own, as remove_folder() expects them. */
int cache_folder_discard_files(int cache, const char *name, const char *discarded)
{
    char unique[TOKEN_SIZE];
    char holder[PATH_MAX];
    char from[PATH_MAX];
    char to[PATH_MAX];
    token_create(unique);
    TEXT_PUT(holder, "%s/%s", name, unique);
    TEXT_PUT(from, "%s/" CACHE_FOLDER_FILES, name);
    TEXT_PUT(to, "%s/" CACHE_FOLDER_FILES, holder);
    if (mkdirat(cache, holder, 0700) < 0 || renameat(cache, from, cache, to) < 0)
        return -1;
    cache_folder_discard(cache, holder, discarded);
    return 0;
}

/*
 * A process that has outlived its job may still be inside, and root must not walk a tree that a
 * user can change. So files that a job could write to, whose top folder is its user's, go as that
 * user.
 */
static void remove_folder(const char *folder)
{
    char files[PATH_MAX];
    struct stat status;
    struct error error;
    TEXT_PUT(files, "%s/" CACHE_FOLDER_FILES, folder);
    if (lstat(files, &status) == 0 && status.st_uid != geteuid()) {
        struct identity owner = {.uid = status.st_uid, .gid = status.st_gid};
        chmod(folder, 0711);
        {
            ACT_AS(&owner);
            folder_remove(files, &error);
        }
        if (rmdir(files) < 0) {
            log_line("cannot empty %s as its user; it stays", files);
            return;
        }
    }
    if (folder_remove(folder, &error) < 0)
        log_line("%s", error.text);
}

void cache_folders_remove(const char *discarded)
{
    DIR *listing = opendir(discarded);
    if (!listing)
        return;
    for (const struct dirent *entry; (entry = readdir(listing));) {
        char folder[PATH_MAX];
        if (*entry->d_name != '.' && TEXT_PUT(folder, "%s/%s", discarded, entry->d_name))
            remove_folder(folder);
    }
    closedir(listing);
}
