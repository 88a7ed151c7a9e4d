#include "erosd/attempts/joblog.h"

#include <fcntl.h>
#include <stdarg.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>

#include "lib/base/file.h"
#include "lib/base/log.h"
#include "lib/base/text.h"

#define CANNOT_WRITE "cannot write the job's log"

static int open_log(const struct attempt_context *context, enum stream stream, int flags,
                    struct error *error)
{
    return identity_open(&context->user, json_text(context->record, stream_name(stream)),
                         O_RDWR | O_CREAT | O_APPEND | flags,
                         (mode_t)json_integer(context->record, "file_mode"), error);
}

/* Quotas and reserved blocks apply to whoever writes, not to whoever opened. */
static int write_log(const struct attempt_context *context, int fd, const char *data, size_t size,
                     struct error *error)
{
    ACT_AS(&context->user);
    return file_write_all(fd, data, size) < 0 ? fail_errno(error, CANNOT_WRITE) : 0;
}

int joblog_prepare(const struct attempt_context *context, struct error *error)
{
    bool fresh = context->attempt->number == 1 && !json_flag(context->record, "append");
    for (enum stream stream = 0; stream < STREAM_COUNT; stream++) {
        AUTO_CLOSE int fd = open_log(context, stream, fresh ? O_TRUNC : 0, error);
        if (fd < 0)
            return -1;
    }
    return 0;
}

void joblog_note(const struct attempt_context *context, const char *format, ...)
{
    char note[2048];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(note, sizeof note, format, arguments);
    va_end(arguments);
    struct error error;
    AUTO_CLOSE int fd = open_log(context, STREAM_STDERR, 0, &error);
    char last = '\n';
    bool mid_line = fd >= 0 && pread(fd, &last, 1, lseek(fd, 0, SEEK_END) - 1) == 1 && last != '\n';
    AUTO_FREE char *line = text_format("%seros: %s\n", mid_line ? "\n" : "", text_printable(note));
    if (fd < 0 || !line || write_log(context, fd, line, strlen(line), &error) < 0)
        log_line("job %lld has no log for this: %s", (long long)context->attempt->job_id, note);
}

/* Notes where a new piece will go before it is written. A repeated piece keeps its place. */
static int move_cursor(const struct attempt_context *context, enum stream stream, int64_t offset,
                       int64_t file_size, struct log_cursor *cursor, struct error *error)
{
    HOLD(&context->controller->lock);
    struct attempt *attempt = attempt_find(context->controller, context->attempt->key, error);
    if (!attempt || attempt->phase == PHASE_CLOSED)
        return fail_code(error, ESTALE, "this attempt is over");
    struct log_cursor *kept = &attempt->logs[stream];
    bool is_new = !kept->used || offset > kept->offset;
    if (is_new)
        *kept = (struct log_cursor){offset, file_size, true};
    *cursor = *kept;
    return is_new || attempt->unsaved ? attempt_save_quietly(context->controller, attempt, error)
                                      : 0;
}

static size_t count_already_written(int fd, int64_t position, const char *data, size_t size)
{
    char block[16384];
    size_t matched = 0;
    for (ssize_t got; matched < size; matched += (size_t)got) {
        got = pread(fd, block, MIN(sizeof block, size - matched), position + (int64_t)matched);
        if (got <= 0)
            break;
        for (ssize_t i = 0; i < got; i++)
            if (block[i] != data[matched + (size_t)i])
                return matched + (size_t)i;
    }
    return matched;
}

/* Array tasks may share a file. With flock(), whoever may read it could hold the job up. */
static pthread_mutex_t *lock_of(const struct stat *file)
{
    static pthread_mutex_t locks[64]; /* zeroed is unlocked */
    return &locks[file->st_ino % COUNT_OF(locks)];
}

/* A user whose log has become unwritable for good must still get the results. */
static bool is_worth_waiting_for(const struct error *error)
{
    return error->code == ENOSPC || error->code == EDQUOT || error->code == EMFILE ||
           error->code == ENFILE || error->code == ENOMEM || error->code == EAGAIN;
}

static int64_t append(const struct attempt_context *context, enum stream stream, int64_t offset,
                      const char *data, size_t size, struct error *error)
{
    int64_t next = offset + (int64_t)size;
    AUTO_CLOSE int fd = open_log(context, stream, 0, error);
    if (fd < 0)
        return is_worth_waiting_for(error) ? fail_in(error, CANNOT_WRITE) : next;
    struct stat status;
    if (fstat(fd, &status) < 0)
        return fail_errno(error, CANNOT_WRITE);
    HOLD(lock_of(&status));
    struct log_cursor cursor;
    if (move_cursor(context, stream, offset, lseek(fd, 0, SEEK_END), &cursor, error) < 0)
        return -1;
    if (offset < cursor.offset)
        return cursor.offset; /* the agent has restarted */
    size_t written = count_already_written(fd, cursor.position, data, size);
    if (write_log(context, fd, data + written, size - written, error) < 0 &&
        is_worth_waiting_for(error))
        return -1;
    return next;
}

static void show_obstacle(const struct attempt_context *context, const char *text)
{
    struct error over;
    HOLD(&context->controller->lock);
    struct attempt *attempt = attempt_find(context->controller, context->attempt->key, &over);
    if (attempt && attempt->phase < PHASE_PUBLISHING)
        TEXT_PUT(attempt->undelivered, "%s", text);
}

int64_t joblog_append(const struct attempt_context *context, enum stream stream, int64_t offset,
                      const char *data, size_t size, struct error *error)
{
    int64_t next = append(context, stream, offset, data, size, error);
    if (next < 0 && (error->code == ENOSPC || error->code == EDQUOT))
        show_obstacle(context, error->text);
    else if (next >= 0 && text_after(context->attempt->undelivered, CANNOT_WRITE))
        show_obstacle(context, "");
    return next;
}
