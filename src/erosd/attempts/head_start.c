#include "erosd/attempts/head_start.h"

#include <fcntl.h>
#include <libgen.h>
#include <string.h>
#include <sys/param.h>

#include "lib/base/clock.h"
#include "lib/base/text.h"
#include "lib/stage/blobs.h"
#include "lib/stage/tree.h"

#define LEAST_BYTES (32 << 20)
#define COPIES_MAX 256
#define STEP_BYTES (8 << 20)
#define LOOK_SECONDS 0.02
#define STALL_SECONDS 10 /* the node's next offer starts it again */

struct copy {
    char key[ATTEMPT_KEY_MAX]; /* empty if the slot is free */
    struct entry entry;
    bool is_whole;
    int fd;
};

/* A thread that makes an offer's copies, in the order in which the files arrive. */
struct runner {
    const char *store;
    struct identity user;
    char root[PATH_MAX];
    int count;
    struct copy *copies[COPIES_MAX];
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t finished = PTHREAD_COND_INITIALIZER;
static struct copy copies[COPIES_MAX];

static struct copy *find(const char *key, const struct entry *entry)
{
    for (struct copy *copy = copies; copy < copies + COPIES_MAX; copy++)
        if (text_equal(copy->key, key) &&
            (!entry ||
             (text_equal(copy->entry.path, entry->path) &&
              text_equal(copy->entry.digest, entry->digest) && copy->entry.mode == entry->mode)))
            return copy;
    return NULL;
}

/* Returns its file. */
static int vacate(struct copy *copy)
{
    int fd = copy->fd;
    free(copy->entry.path);
    *copy = (struct copy){0};
    return fd;
}

/* In the nearest folder that exists, so that it has the group and the ACL that it should. */
static int open_unnamed(const struct runner *runner, const struct entry *entry)
{
    char path[PATH_MAX];
    struct error error = {.code = ENOENT};
    struct tree tree = {.user = &runner->user, .root = runner->root};
    TEXT_PUT(path, "%s", entry->path);
    int fd = -1;
    for (char *folder = path; fd < 0 && error.code == ENOENT && !text_equal(folder, ".");)
        fd = tree_open(&tree, folder = dirname(folder), O_TMPFILE | O_WRONLY, entry->mode, &error);
    return fd;
}

/* An upload is renamed when it is whole, so its first name is tried first. */
static int await_source(const char *store, const char *digest)
{
    struct error absent;
    int64_t size;
    int fd;
    double deadline = clock_seconds() + STALL_SECONDS;
    while ((fd = blobs_open_note(store, digest, NOTE_PARTIAL, &size, &absent)) < 0 &&
           (fd = blobs_open(store, digest, &size, &absent)) < 0 && clock_seconds() < deadline)
        clock_sleep(LOOK_SECONDS);
    return fd;
}

static bool follow(const struct runner *runner, const struct entry *entry, int source, int fd)
{
    char digest[DIGEST_SIZE];
    struct error full;
    AUTO(follower_release) struct follower follower = {0};
    ACT_AS(&runner->user); /* so that their quota holds */
    /* The store may share this disk, and the upload needs its room more. */
    if (blobs_check_room(runner->root, 2 * entry->size, &full) < 0)
        return false;
    for (double deadline = clock_seconds() + STALL_SECONDS; follower.position < entry->size;) {
        int64_t start = follower.position;
        if (follower_copy(&follower, source, STEP_BYTES, fd) < 0 || clock_seconds() > deadline)
            return false;
        if (follower.position > start) {
            sync_file_range(fd, start, follower.position - start, SYNC_FILE_RANGE_WRITE);
            deadline = clock_seconds() + STALL_SECONDS;
        }
        if (follower.position < MIN(start + STEP_BYTES, entry->size))
            clock_sleep(LOOK_SECONDS);
    }
    return follower_finish(&follower, source, digest) == 0 && text_equal(digest, entry->digest) &&
           follower.position == entry->size;
}

static int make_copy(const struct runner *runner, const struct entry *entry)
{
    AUTO_CLOSE int fd = open_unnamed(runner, entry);
    AUTO_CLOSE int source = fd < 0 ? -1 : await_source(runner->store, entry->digest);
    return source >= 0 && follow(runner, entry, source, fd) ? fcntl(fd, F_DUPFD_CLOEXEC, 0) : -1;
}

static void *run(void *argument)
{
    AUTO_FREE struct runner *runner = argument;
    bool has_failed = false;
    for (int i = 0; i < runner->count; i++) {
        struct copy *copy = runner->copies[i];
        int fd = has_failed ? -1 : make_copy(runner, &copy->entry);
        HOLD(&lock);
        copy->fd = fd;
        copy->is_whole = true;
        if ((has_failed = fd < 0))
            vacate(copy);
        pthread_cond_broadcast(&finished);
    }
    return NULL;
}

void head_start_begin(const struct attempt_context *context, const struct manifest *outputs)
{
    struct runner *runner = calloc(1, sizeof *runner);
    if (!runner)
        return;
    runner->store = context->controller->blobs;
    runner->user = context->user;
    TEXT_PUT(runner->root, "%s", json_text(context->record, "submit_dir"));
    HOLD(&lock);
    for (size_t i = 0; i < outputs->count; i++) {
        struct entry entry = outputs->entries[i];
        if (entry.is_folder || entry.size < LEAST_BYTES || find(context->attempt->key, &entry) ||
            blobs_claim(runner->store, entry.digest))
            continue;
        struct copy *copy = find("", NULL);
        if (!copy || !(entry.path = strdup(entry.path)))
            break;
        *copy = (struct copy){.entry = entry, .fd = -1};
        TEXT_PUT(copy->key, "%s", context->attempt->key);
        runner->copies[runner->count++] = copy;
    }
    if (runner->count > 0 && thread_start(run, runner))
        return;
    while (runner->count > 0)
        vacate(runner->copies[--runner->count]);
    free(runner);
}

int head_start_take(const char *key, const struct entry *entry)
{
    if (entry->size < LEAST_BYTES)
        return NO_COPY;
    struct copy *copy;
    HOLD(&lock);
    while ((copy = find(key, entry)) && !copy->is_whole)
        pthread_cond_wait(&finished, &lock);
    return copy ? vacate(copy) : NO_COPY;
}

static int take_if_expired(struct controller *controller, struct copy *copy)
{
    struct error over;
    HOLD(&controller->lock);
    HOLD(&lock);
    if (!*copy->key || !copy->is_whole)
        return -1;
    const struct attempt *attempt = attempt_find(controller, copy->key, &over);
    return !attempt || attempt->phase == PHASE_CLOSED ? vacate(copy) : -1;
}

void head_starts_expire(struct controller *controller)
{
    for (struct copy *copy = copies; copy < copies + COPIES_MAX; copy++) {
        int fd = take_if_expired(controller, copy);
        release_descriptor(&fd); /* frees its blocks, which takes a while */
    }
}
