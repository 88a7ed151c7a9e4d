#include "agent/work/work_log.h"

#include <fcntl.h>
#include <string.h>
#include <sys/param.h>

#include "lib/base/text.h"
#include "lib/job/job_paths.h"

#define PIECE_BYTES (512 << 10)
#define TAIL_BYTES 256
#define CURSOR_SUFFIX ".taken"

/* Held for one piece, so that it counts once, either here or in the log. */
static pthread_mutex_t moving = PTHREAD_MUTEX_INITIALIZER;

/*
 * How far the log has taken a work log. It lies in a file beside the log, from the staging on. The
 * two are not flushed together, so after a reboot nothing more is taken, lest it come twice.
 */
struct cursor {
    char boot_id[BOOT_ID_SIZE];
    int64_t offset;
    char tail[TAIL_BYTES]; /* what precedes the offset, which tells if the file was begun anew */
};

struct work_log {
    int fd;
    int cursor_fd;
    int64_t size;
    int64_t taken;
};

static void work_log_release(struct work_log *work_log)
{
    release_descriptor(&work_log->fd);
    release_descriptor(&work_log->cursor_fd);
}

#define AUTO_WORK_LOG AUTO(work_log_release)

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
    scratch_log_path(path, agent_real_scratch(scratch, attempt->agent), attempt->key, stream);
    TEXT_APPEND(path, "%s", suffix);
    return keep_if_plain(identity_open(&attempt->user, path, flags | O_NOFOLLOW, 0600, &absent),
                         size);
}

int log_file_open(const struct local_attempt *attempt, enum stream stream, int flags, int64_t *size)
{
    return open_beside_log(attempt, stream, "", flags, size);
}

static void read_tail(char tail[TAIL_BYTES], int fd, int64_t offset)
{
    int64_t length = MAX(MIN(offset, TAIL_BYTES), 0);
    memset(tail, 0, TAIL_BYTES);
    if (pread(fd, tail, (size_t)length, offset - length) != length)
        memset(tail, 0, TAIL_BYTES);
}

/* A link to the log is no work log, or the log would feed on itself. */
static bool is_own_file(const struct local_attempt *attempt, int fd)
{
    struct stat work_log;
    for (enum stream stream = 0; fstat(fd, &work_log) == 0 && stream < STREAM_COUNT; stream++) {
        int64_t size;
        struct stat status;
        AUTO_CLOSE int log = log_file_open(attempt, stream, O_RDONLY, &size);
        if (log >= 0 && fstat(log, &status) == 0 && status.st_ino == work_log.st_ino &&
            status.st_dev == work_log.st_dev)
            return false;
    }
    return true;
}

/* False if the stream can have none. The file itself may be absent. */
static bool work_log_open(struct work_log *work_log, const struct tree *work, enum stream stream)
{
    char path[PATH_MAX];
    struct error absent;
    *work_log = (struct work_log){.fd = -1, .cursor_fd = -1};
    if (!job_log_path(path, work->record, stream_name(stream)) ||
        (stream == STREAM_STDERR &&
         text_equal(json_text(work->record, "stdout"), json_text(work->record, "stderr"))))
        return false;
    work_log->fd = keep_if_plain(tree_open(work, path, O_RDONLY, 0, &absent), &work_log->size);
    return true;
}

/* True if the work log has bytes that the log has yet to take. */
static bool work_log_find_news(struct work_log *work_log, const struct local_attempt *attempt,
                               const struct tree *work, enum stream stream)
{
    int64_t size;
    struct cursor cursor;
    char tail[TAIL_BYTES];
    if (!work_log_open(work_log, work, stream) || work_log->fd < 0 ||
        !is_own_file(attempt, work_log->fd))
        return false;
    work_log->cursor_fd = open_beside_log(attempt, stream, CURSOR_SUFFIX, O_RDWR, &size);
    if (pread(work_log->cursor_fd, &cursor, sizeof cursor, 0) != sizeof cursor ||
        strncmp(cursor.boot_id, attempt->agent->boot_id, sizeof cursor.boot_id) != 0)
        return false;
    read_tail(tail, work_log->fd, cursor.offset);
    bool is_same = cursor.offset >= 0 && cursor.offset <= work_log->size &&
                   memcmp(tail, cursor.tail, sizeof tail) == 0;
    work_log->taken = is_same ? cursor.offset : 0;
    return work_log->size > work_log->taken;
}

static bool store_cursor(const struct work_log *work_log, const struct local_attempt *attempt,
                         int64_t offset)
{
    struct cursor cursor;
    memset(&cursor, 0, sizeof cursor);
    cursor.offset = offset;
    TEXT_PUT(cursor.boot_id, "%s", attempt->agent->boot_id);
    read_tail(cursor.tail, work_log->fd, offset);
    return pwrite(work_log->cursor_fd, &cursor, sizeof cursor, 0) == sizeof cursor;
}

void work_logs_begin(const struct local_attempt *attempt, const struct tree *work)
{
    HOLD(&moving);
    for (enum stream stream = 0; stream < STREAM_COUNT; stream++) {
        int64_t size;
        AUTO_WORK_LOG struct work_log work_log;
        if (!work_log_open(&work_log, work, stream))
            continue;
        work_log.cursor_fd =
            open_beside_log(attempt, stream, CURSOR_SUFFIX, O_RDWR | O_CREAT, &size);
        store_cursor(&work_log, attempt, work_log.size);
    }
}

static bool take_piece(const struct local_attempt *attempt, const struct tree *work,
                       enum stream stream)
{
    int64_t log_size;
    HOLD(&moving);
    AUTO_WORK_LOG struct work_log work_log;
    if (!work_log_find_news(&work_log, attempt, work, stream))
        return false;
    AUTO_CLOSE int log = log_file_open(attempt, stream, O_WRONLY | O_APPEND, &log_size);
    static char piece[PIECE_BYTES]; /* guarded by `moving` */
    ssize_t size = log >= 0 ? pread(work_log.fd, piece, PIECE_BYTES, work_log.taken) : -1;
    ACT_AS(&attempt->user);
    if (size > 0)
        size = write(log, piece, (size_t)size);
    return size > 0 && store_cursor(&work_log, attempt, work_log.taken + size);
}

bool work_logs_take(const struct local_attempt *attempt, const struct tree *work)
{
    bool has_taken = false;
    for (enum stream stream = 0; stream < STREAM_COUNT; stream++)
        has_taken |= take_piece(attempt, work, stream);
    return has_taken;
}

int64_t work_logs_total_size(const struct local_attempt *attempt, const struct tree *work)
{
    int64_t total = 0;
    HOLD(&moving);
    for (enum stream stream = 0; stream < STREAM_COUNT; stream++) {
        int64_t size;
        AUTO_CLOSE int log = log_file_open(attempt, stream, O_RDONLY, &size);
        if (log < 0)
            continue;
        AUTO_WORK_LOG struct work_log work_log;
        total += size;
        if (work_log_find_news(&work_log, attempt, work, stream))
            total += work_log.size - work_log.taken;
    }
    return total;
}
