#include "agent/work/log_namesake.h"

#include <fcntl.h>
#include <string.h>
#include <sys/param.h>

#include "lib/base/text.h"
#include "lib/job/job_paths.h"

#define PIECE_BYTES (512 << 10)
#define TAIL_BYTES 256

/* Held for one piece, so that it counts once, either here or in the log. */
static pthread_mutex_t moving = PTHREAD_MUTEX_INITIALIZER;

/* How far the log has taken a namesake. It lies in a file beside the log. */
struct cursor {
    int64_t offset;
    char tail[TAIL_BYTES]; /* what precedes the offset, which tells if the file was begun anew */
};

struct namesake {
    int fd;
    int cursor_fd;
    int64_t size;
    int64_t taken;
};

static void namesake_release(struct namesake *namesake)
{
    release_descriptor(&namesake->fd);
    release_descriptor(&namesake->cursor_fd);
}

#define AUTO_NAMESAKE AUTO(namesake_release)

static int keep_if_plain(int fd, int64_t *size)
{
    struct stat status;
    bool is_plain = fd >= 0 && fstat(fd, &status) == 0 && S_ISREG(status.st_mode);
    *size = is_plain ? status.st_size : 0;
    if (!is_plain)
        release_descriptor(&fd);
    return is_plain ? fd : -1;
}

/* A link there could lead the agent into a home that the job does not see. */
static int open_beside_log(const struct local_attempt *attempt, enum stream stream,
                           const char *suffix, int flags, int64_t *size)
{
    char scratch[PATH_MAX];
    char path[PATH_MAX];
    struct error absent;
    const char *scratch_dir = attempt->agent->config.scratch_dir;
    scratch_log_path(path, realpath(scratch_dir, scratch) ? scratch : scratch_dir, attempt->key,
                     stream);
    TEXT_APPEND(path, "%s", suffix);
    return keep_if_plain(identity_open(&attempt->user, path, flags | O_NOFOLLOW, 0600, &absent),
                         size);
}

int log_file_open(const struct local_attempt *attempt, enum stream stream, int flags, int64_t *size)
{
    return open_beside_log(attempt, stream, "", flags, size);
}

static struct cursor cursor_at(int fd, int64_t offset)
{
    struct cursor cursor = {.offset = offset};
    int64_t length = MIN(offset, TAIL_BYTES);
    if (offset < 0 || pread(fd, cursor.tail, (size_t)length, offset - length) != length)
        return (struct cursor){0};
    return cursor;
}

/* A link to the log is no namesake, or the log would feed on itself. */
static bool is_own_file(const struct local_attempt *attempt, int fd)
{
    struct stat namesake;
    for (enum stream stream = 0; fstat(fd, &namesake) == 0 && stream < STREAM_COUNT; stream++) {
        int64_t size;
        struct stat status;
        AUTO_CLOSE int log = log_file_open(attempt, stream, O_RDONLY, &size);
        if (log >= 0 && fstat(log, &status) == 0 && status.st_ino == namesake.st_ino &&
            status.st_dev == namesake.st_dev)
            return false;
    }
    return true;
}

static bool namesake_open(struct namesake *namesake, const struct local_attempt *attempt,
                          const struct tree *work, enum stream stream)
{
    char path[PATH_MAX];
    int64_t size;
    struct error absent;
    *namesake = (struct namesake){.fd = -1, .cursor_fd = -1};
    if (!job_log_path(path, work->record, stream_name(stream)) ||
        (stream == STREAM_STDERR &&
         text_equal(json_text(work->record, "stdout"), json_text(work->record, "stderr"))))
        return false;
    namesake->fd = keep_if_plain(tree_open(work, path, O_RDONLY, 0, &absent), &namesake->size);
    if (namesake->fd < 0 || !is_own_file(attempt, namesake->fd))
        return false;
    namesake->cursor_fd = open_beside_log(attempt, stream, ".taken", O_RDWR | O_CREAT, &size);
    struct cursor stored = {0};
    if (pread(namesake->cursor_fd, &stored, sizeof stored, 0) == sizeof stored) {
        struct cursor present = cursor_at(namesake->fd, stored.offset);
        namesake->taken = memcmp(&present, &stored, sizeof stored) == 0 ? stored.offset : 0;
    }
    return namesake->cursor_fd >= 0;
}

static bool store_cursor(const struct namesake *namesake, int64_t offset)
{
    struct cursor cursor = cursor_at(namesake->fd, offset);
    return pwrite(namesake->cursor_fd, &cursor, sizeof cursor, 0) == sizeof cursor;
}

void namesakes_pass_over(const struct local_attempt *attempt, const struct tree *work)
{
    HOLD(&moving);
    for (enum stream stream = 0; stream < STREAM_COUNT; stream++) {
        AUTO_NAMESAKE struct namesake namesake;
        if (namesake_open(&namesake, attempt, work, stream))
            store_cursor(&namesake, namesake.size);
    }
}

static bool take_piece(const struct local_attempt *attempt, const struct tree *work,
                       enum stream stream)
{
    int64_t log_size;
    HOLD(&moving);
    AUTO_NAMESAKE struct namesake namesake;
    if (!namesake_open(&namesake, attempt, work, stream) || namesake.size <= namesake.taken)
        return false;
    AUTO_CLOSE int log = log_file_open(attempt, stream, O_WRONLY | O_APPEND, &log_size);
    static char piece[PIECE_BYTES]; /* guarded by `moving` */
    ssize_t size = log >= 0 ? pread(namesake.fd, piece, PIECE_BYTES, namesake.taken) : -1;
    ACT_AS(&attempt->user);
    /* On a full disk the cursor must have its room first, or the piece would be added again. */
    if (size <= 0 || !store_cursor(&namesake, namesake.taken))
        return false;
    size = write(log, piece, (size_t)size);
    return size > 0 && store_cursor(&namesake, namesake.taken + size);
}

bool namesakes_take(const struct local_attempt *attempt, const struct tree *work)
{
    bool has_taken = false;
    for (enum stream stream = 0; stream < STREAM_COUNT; stream++)
        has_taken |= take_piece(attempt, work, stream);
    return has_taken;
}

int64_t namesakes_count_with_log(const struct local_attempt *attempt, const struct tree *work)
{
    int64_t total = 0;
    HOLD(&moving);
    for (enum stream stream = 0; stream < STREAM_COUNT; stream++) {
        int64_t size;
        AUTO_CLOSE int log = log_file_open(attempt, stream, O_RDONLY, &size);
        if (log < 0)
            continue;
        AUTO_NAMESAKE struct namesake namesake;
        total += size;
        if (namesake_open(&namesake, attempt, work, stream))
            total += MAX(namesake.size - namesake.taken, 0);
    }
    return total;
}
