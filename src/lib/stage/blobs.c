#include "lib/stage/blobs.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <malloc.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <sys/statvfs.h>

#include "lib/base/file.h"
#include "lib/base/log.h"
#include "lib/base/text.h"
#include "lib/base/thread.h"
#include "lib/stage/reserve.h"

#define LARGE_ENTRIES 5000
#define LARGE_BYTES (1 << 20)
#define HOUR 3600
#define INPUT_KEPT_HOURS (INPUT_KEPT_SECONDS / HOUR)
#define BYTES_AN_INODE 16384 /* ext4's default, so that small files do not use them all up */

/* Keeps a claim from falling between a sweep's look at a blob and its removal. */
static pthread_mutex_t ageing = PTHREAD_MUTEX_INITIALIZER;
static pthread_mutex_t converting = PTHREAD_MUTEX_INITIALIZER;
static atomic_bool has_lacked_room;

int blobs_path(char path[PATH_MAX], const char *store, const char *digest, struct error *error)
{
    if (!digest_is_valid(digest))
        return fail_code(error, EINVAL, "'%s' is not a digest", digest);
    text_put(path, PATH_MAX, "%s/%s", store, digest);
    return 0;
}

int blobs_check_room(const char *store, int64_t size, struct error *error)
{
    struct disk_space disk;
    if (disk_space_read(&disk, store) < 0)
        return fail_errno(error, "cannot use %s", store);
    int64_t room = disk.free - disk.reserve;
    int64_t capacity = disk.size - disk.reserve;
    if (size <= room)
        return 0;
    if (size <= capacity)
        has_lacked_room = true;
    return fail_code(error, size > capacity ? EFBIG : ENOSPC,
                     "no room for %lld MiB in %s, which has %lld MiB to spare",
                     (long long)(size >> 20), store, (long long)(MAX(room, 0) >> 20));
}

static bool claim(const char *store, const char *digest, const struct timespec *times)
{
    char path[PATH_MAX];
    struct error ignored;
    HOLD(&ageing);
    return blobs_path(path, store, digest, &ignored) == 0 &&
           utimensat(AT_FDCWD, path, times, 0) == 0;
}

bool blobs_claim(const char *store, const char *digest)
{
    return claim(store, digest, NULL);
}

/* Its time lies in the future, so the store needs no list of its inputs. */
bool blobs_claim_input(const char *store, const char *digest)
{
    return claim(
        store, digest,
        (struct timespec[]){{.tv_nsec = UTIME_OMIT}, {time(NULL) + INPUT_KEPT_SECONDS, 0}});
}

int blobs_note_path(char path[PATH_MAX], const char *store, const char *digest, const char *suffix,
                    struct error *error)
{
    if (blobs_path(path, store, digest, error) < 0)
        return -1;
    text_append(path, PATH_MAX, "%s", suffix);
    return 0;
}

int blobs_open_note(const char *store, const char *digest, const char *suffix, int64_t *size,
                    struct error *error)
{
    char path[PATH_MAX];
    if (blobs_note_path(path, store, digest, suffix, error) < 0)
        return -1;
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return fail_errno(error, "cannot read %s", path);
    *size = lseek(fd, 0, SEEK_END);
    return fd;
}

int blobs_open(const char *store, const char *digest, int64_t *size, struct error *error)
{
    return blobs_open_note(store, digest, "", size, error);
}

int blobs_require(const char *store, const char *digest, int64_t *size, struct error *error)
{
    int fd = blobs_open(store, digest, size, error);
    if (fd < 0 && error->code == ENOENT)
        return fail_code(error, ENODATA, "the blob %s is missing from %s", digest, store);
    return fd;
}

/* `fd` is the wrong blob. Another thread may have put a right one in its place by now. */
static void set_aside(const char *store, const char *digest, int fd)
{
    char path[PATH_MAX];
    char aside[PATH_MAX];
    struct stat wrong;
    struct stat present;
    TEXT_PUT(path, "%s/%s", store, digest);
    TEXT_PUT(aside, "%s/../" DAMAGED_FOLDER, store);
    mkdir(aside, 0700);
    TEXT_APPEND(aside, "/%s", digest);
    HOLD(&ageing);
    if (fstat(fd, &wrong) < 0 || stat(path, &present) < 0 || wrong.st_ino != present.st_ino)
        return;
    if (rename(path, aside) == 0)
        log_line("the blob %s is damaged, and has been moved to %s", digest, aside);
    else if (unlink(path) == 0) /* or it would keep a right one out */
        log_line("the blob %s is damaged, and has been removed: %s cannot be made", digest, aside);
}

int blobs_check(const char *store, const char *digest, struct error *error)
{
    char found[DIGEST_SIZE] = "";
    int64_t size;
    AUTO_CLOSE int fd = blobs_require(store, digest, &size, error);
    if (fd < 0)
        return -1;
    if (digest_file(found, fd, INT64_MAX, NO_COPY) < 0 && errno != EIO)
        return fail_errno(error, "cannot read the blob %s", digest);
    if (text_equal(found, digest))
        return 0;
    set_aside(store, digest, fd);
    return fail_code(error, ENODATA, "the blob %s in %s is damaged", digest, store);
}

static int open_draft(struct draft *draft, const char *store, struct error *error)
{
    char path[PATH_MAX];
    TEXT_PUT(path, "%s/", store);
    return draft_open(draft, path, 0600, error);
}

int64_t blobs_add_file(const char *store, int fd, int64_t limit, char digest[DIGEST_SIZE],
                       struct batch *batch, const struct stop_check *check, struct error *error)
{
    char early[PATH_MAX];
    AUTO(draft_discard) struct draft draft = {0};
    if (open_draft(&draft, store, error) < 0)
        return -1;
    bool is_shown = limit >= BATCH_BYTES &&
                    blobs_note_path(early, store, digest, NOTE_EARLY, error) == 0 &&
                    (link(draft.temporary, early) == 0 ||
                     (unlink(early) == 0 && link(draft.temporary, early) == 0));
    int64_t size = digest_file_until(digest, fd, limit, draft.fd, check);
    if (size < 0)
        error_set_errno(error, "cannot copy to %s", store);
    TEXT_APPEND(draft.path, "%s", digest);
    bool failed =
        size < 0 || (!blobs_claim(store, digest) && batch_add(batch, &draft, size, error) < 0);
    if (is_shown)
        unlink(early);
    return failed ? -1 : size;
}

int blobs_add_bytes(const char *store, const void *data, size_t size, struct batch *batch,
                    struct error *error)
{
    char digest[DIGEST_SIZE];
    digest_of(digest, data, size);
    if (blobs_claim(store, digest))
        return 0;
    AUTO(draft_discard) struct draft draft = {0};
    if (open_draft(&draft, store, error) < 0)
        return -1;
    TEXT_APPEND(draft.path, "%s", digest);
    if (draft_write(&draft, data, size, error) < 0)
        return -1;
    return batch_add(batch, &draft, (int64_t)size, error);
}

int blobs_add_json(const char *store, json_object *object, char digest[DIGEST_SIZE],
                   struct error *error)
{
    char path[PATH_MAX];
    const char *text = object ? json_line(object) : NULL;
    if (!text)
        return fail_memory(error);
    if (strlen(text) > JSON_BLOB_MAX)
        return fail_code(error, EINVAL, "the list of files is over %u MiB", JSON_BLOB_MAX >> 20);
    digest_of(digest, text, strlen(text));
    if (blobs_claim(store, digest))
        return 0;
    if (blobs_path(path, store, digest, error) < 0)
        return -1;
    return file_replace(path, text, strlen(text), 0600, error);
}

/* In json-c an entry takes over 1 kB, so only one thread at a time has a large manifest there. */
static bool begin_conversion(bool is_large)
{
    return is_large && hold(&converting);
}

static void end_conversion(const bool *is_large)
{
    if (!*is_large)
        return;
    malloc_trim(0); /* or each thread's arena would keep its peak */
    mutex_unlock(&converting);
}

#define CONVERT(is_large)                                                                          \
    AUTO(end_conversion) __attribute__((unused)) bool converts = begin_conversion(is_large)

int blobs_add_manifest(const char *store, const struct manifest *manifest, char digest[DIGEST_SIZE],
                       struct error *error)
{
    CONVERT(manifest->count > LARGE_ENTRIES);
    AUTO_JSON json_object *object = manifest_to_json(manifest);
    return blobs_add_json(store, object, digest, error);
}

json_object *blobs_load_json(const char *store, const char *digest, struct error *error)
{
    char path[PATH_MAX];
    if (blobs_path(path, store, digest, error) < 0 || blobs_check(store, digest, error) < 0)
        return NULL;
    return json_load(path, JSON_BLOB_MAX, error);
}

int blobs_load_manifest(const char *store, const char *digest, struct manifest *manifest,
                        struct error *error)
{
    int64_t size = 0;
    if (!*digest)
        return 0;
    AUTO_CLOSE int fd = blobs_require(store, digest, &size, error);
    if (fd < 0)
        return -1;
    CONVERT(size > LARGE_BYTES);
    AUTO_JSON json_object *object = blobs_load_json(store, digest, error);
    return object ? manifest_from_json(manifest, object, error) : -1;
}

void blobs_keep(json_object *kept, const char *digest)
{
    json_set_flag(kept, digest, true);
}

int blobs_keep_manifest(json_object *kept, const char *store, const char *digest,
                        struct error *error)
{
    AUTO_MANIFEST struct manifest manifest = {0};
    blobs_keep(kept, digest);
    /* A manifest that has been offered may not have arrived yet, or may be unfit. */
    if (blobs_load_manifest(store, digest, &manifest, error) < 0)
        return error->code == ENODATA || error->code == EINVAL ? 0 : -1;
    for (size_t i = 0; i < manifest.count; i++)
        if (entry_is_file(&manifest.entries[i]))
            blobs_keep(kept, manifest.entries[i].digest);
    return 0;
}

void blobs_sweep(const char *store, const json_object *kept, time_t cutoff)
{
    DIR *folder = opendir(store);
    if (!folder)
        return;
    for (const struct dirent *file; (file = readdir(folder));) {
        char digest[DIGEST_SIZE];
        struct stat status;
        TEXT_PUT(digest, "%s", file->d_name); /* cuts a note's suffix off */
        HOLD(&ageing);
        if (!json_flag(kept, digest) && fstatat(dirfd(folder), file->d_name, &status, 0) == 0 &&
            S_ISREG(status.st_mode) && status.st_mtime < cutoff)
            unlinkat(dirfd(folder), file->d_name, 0);
    }
    closedir(folder);
}

/* How many hours ago a spared input was claimed. -1 for any other file. */
static int input_age(DIR *folder, const char *name, const json_object *kept, struct stat *status)
{
    if (json_flag(kept, name) || !digest_is_valid(name) ||
        fstatat(dirfd(folder), name, status, 0) < 0)
        return -1;
    time_t left = status->st_mtime - time(NULL);
    return left > 0 ? (int)(MAX(INPUT_KEPT_SECONDS - left, 0) / HOUR) : -1;
}

/* Returns the age from which inputs must go, or INPUT_KEPT_HOURS if none has to. */
static int find_age_limit(DIR *folder, const json_object *kept)
{
    int64_t bytes[INPUT_KEPT_HOURS] = {0};
    struct statvfs disk;
    if (atomic_exchange(&has_lacked_room, false) || fstatvfs(dirfd(folder), &disk) < 0)
        return 0;
    int64_t space = (int64_t)(disk.f_bavail * disk.f_frsize);
    for (const struct dirent *file; (file = readdir(folder));) {
        struct stat status;
        int age = input_age(folder, file->d_name, kept, &status);
        if (age >= 0) {
            bytes[age] += MAX(status.st_size, BYTES_AN_INODE);
            space += status.st_blocks * DEV_BSIZE;
        }
    }
    int age = 0;
    for (int64_t room = space / 2; age < INPUT_KEPT_HOURS && bytes[age] <= room; age++)
        room -= bytes[age];
    return age;
}

void blobs_give_way(const char *store, const json_object *kept)
{
    DIR *folder = opendir(store);
    if (!folder)
        return;
    int limit = find_age_limit(folder, kept);
    rewinddir(folder);
    for (const struct dirent *file; limit < INPUT_KEPT_HOURS && (file = readdir(folder));) {
        struct stat status;
        HOLD(&ageing);
        int age = input_age(folder, file->d_name, kept, &status);
        if (age < 0 || age < limit)
            continue;
        struct timespec claimed = {status.st_mtime - INPUT_KEPT_SECONDS, 0};
        utimensat(dirfd(folder), file->d_name, (struct timespec[]){claimed, claimed}, 0);
    }
    closedir(folder);
}
