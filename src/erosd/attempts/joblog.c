#include "erosd/attempts/joblog.h"

#include <fcntl.h>
#include <libgen.h>
#include <stdarg.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>

#include "erosd/attempts/handlers.h"
#include "erosd/attempts/post.h"
#include "lib/base/file.h"
#include "lib/base/log.h"
#include "lib/base/text.h"
#include "lib/stage/turn.h"

#define CANNOT_WRITE "cannot write the job's log"

static int open_file(const struct attempt_context *context, const char *path, int flags,
                     struct error *error)
{
    return identity_open(&context->user, path, O_RDWR | O_CREAT | O_APPEND | flags,
                         (mode_t)json_integer(context->record, "file_mode"), error);
}

/* Its folder may be named after the job's id, or have been moved or removed while the job lived. */
static int open_log(const struct attempt_context *context, const char *path, int flags,
                    struct error *error)
{
    int fd = open_file(context, path, flags, error);
    if (fd >= 0 || error->code != ENOENT)
        return fd;
    char folder[PATH_MAX];
    TEXT_PUT(folder, "%s", path);
    {
        ACT_AS(&context->user);
        if (folder_create(dirname(folder), (mode_t)(0777 & ~context->attempt->umask), error) < 0)
            return -1;
    }
    return open_file(context, path, flags, error);
}

static const char *path_of(const struct attempt_context *context, enum stream stream)
{
    return json_text(context->record, stream_name(stream));
}

/*
 * Array tasks may share a file. With flock(), whoever may read it could hold the job up. Each file
 * has a turn of its own, so one on a filesystem that hangs holds up no other.
 */
static void lock_file(struct turn *turn, int fd)
{
    struct stat file = {0};
    fstat(fd, &file);
    char name[sizeof turn->name];
    TEXT_PUT(name, "log %ju %ju", (uintmax_t)file.st_dev, (uintmax_t)file.st_ino);
    turn_take(turn, name);
}

/*
 * Quotas and reserved blocks apply to whoever writes, not to whoever opened. The node drops what
 * it has sent, so that must outlast a power cut here.
 */
static int write_log(const struct attempt_context *context, int fd, const char *data, size_t size,
                     struct error *error)
{
    ACT_AS(&context->user);
    if (file_write_all(fd, data, size) < 0 || (fdatasync(fd) < 0 && errno != EINVAL))
        return fail_errno(error, CANNOT_WRITE);
    return 0;
}

int joblog_prepare(const struct attempt_context *context, struct error *error)
{
    int flags = json_flag(context->record, "append") ? 0 : O_TRUNC;
    for (enum stream stream = 0; stream < STREAM_COUNT; stream++) {
        AUTO_CLOSE int fd = open_log(context, path_of(context, stream), flags, error);
        if (fd < 0)
            return -1;
    }
    return 0;
}

bool joblog_is_at(const struct attempt_context *context, const char *path)
{
    struct stat file;
    ACT_AS(&context->user);
    bool exists = lstat(path, &file) == 0;
    for (enum stream stream = 0; stream < STREAM_COUNT; stream++) {
        struct stat log;
        if (text_equal(path, path_of(context, stream)) ||
            (exists && stat(path_of(context, stream), &log) == 0 && log.st_ino == file.st_ino &&
             log.st_dev == file.st_dev))
            return true;
    }
    return false;
}

void joblog_note(const struct attempt_context *context, const char *format, ...)
{
    char note[2048];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(note, sizeof note, format, arguments);
    va_end(arguments);
    struct error error;
    AUTO_CLOSE int fd =
        context->record ? open_log(context, path_of(context, STREAM_STDERR), 0, &error) : -1;
    AUTO_TURN struct turn turn;
    lock_file(&turn, fd);
    char last = '\n';
    bool mid_line = fd >= 0 && pread(fd, &last, 1, lseek(fd, 0, SEEK_END) - 1) == 1 && last != '\n';
    AUTO_FREE char *line = text_format("%seros: %s\n", mid_line ? "\n" : "", text_printable(note));
    if (fd < 0 || !line || write_log(context, fd, line, strlen(line), &error) < 0)
        log_line("job %lld has no log for this: %s", (long long)context->attempt->job_id, note);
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

/* A user whose log has become unwritable for good must still get the results. */
static bool is_worth_waiting_for(const struct error *error)
{
    return error->code == ENOSPC || error->code == EDQUOT || error->code == EMFILE ||
           error->code == ENFILE || error->code == ENOMEM || error->code == EAGAIN;
}

/* A piece of a stream, which gets into the user's files once however often it is sent. */
struct piece {
    enum stream stream;
    int64_t offset;
    const char *data;
    size_t size;
    int64_t next;             /* a result: the offset that the node should send next */
    bool is_refused;          /* a result: it cannot be written, so the node is to keep the log */
    char lacked[DIGEST_SIZE]; /* a result: unless the node can send this record of the job */
};

static int post_cursor(const struct attempt_context *context, enum event_kind kind,
                       enum stream stream, struct log_cursor cursor, struct error *error)
{
    struct event event = {.kind = kind, .stream = stream, .cursor = cursor};
    if (attempt_post_to(context->controller, context->attempt->key, &event, error) >= 0)
        return 0;
    error->code = EAGAIN; /* if its attempt was just retired, the next try goes beside the log */
    return -1;
}

static int refuse(struct piece *piece, struct error *error)
{
    piece->is_refused = !is_worth_waiting_for(error);
    return piece->is_refused ? 0 : -1;
}

static struct log_cursor cursor_now(const struct attempt_context *context, enum stream stream)
{
    struct error retired;
    HOLD(&context->controller->lock);
    const struct attempt *attempt =
        attempt_find(context->controller, context->attempt->key, &retired);
    return (attempt ? attempt : context->attempt)->logs[stream];
}

/* Whether the file has been removed, moved or emptied since the last piece was written. */
static bool lacks_earlier_pieces(int fd, const struct log_cursor *cursor)
{
    struct stat status;
    return cursor->position && fstat(fd, &status) == 0 && S_ISREG(status.st_mode) &&
           status.st_size < cursor->position - 1 + cursor->received - cursor->offset;
}

/* Where a new piece will go is stored before it is written, so a repeated one keeps its place. */
static int write_piece(const struct attempt_context *context, int fd, struct piece *piece,
                       struct error *error)
{
    AUTO_TURN struct turn turn;
    lock_file(&turn, fd);
    struct log_cursor cursor = cursor_now(context, piece->stream);
    if (lacks_earlier_pieces(fd, &cursor)) {
        piece->next = 0; /* the node still has them */
        return post_cursor(context, EVENT_LOG_PIECE, piece->stream, (struct log_cursor){0}, error);
    }
    if (piece->size == 0)
        return 0;
    if (piece->offset < cursor.received) {
        piece->next = cursor.received; /* the agent has restarted, or its peer is ahead */
        return 0;
    }
    if (!cursor.position || piece->offset > cursor.offset) {
        cursor = (struct log_cursor){.offset = piece->offset,
                                     .position = lseek(fd, 0, SEEK_END) + 1,
                                     .received = piece->offset,
                                     .size = (int64_t)piece->size};
        digest_of(cursor.digest, piece->data, piece->size);
        if (post_cursor(context, EVENT_LOG_PIECE, piece->stream, cursor, error) < 0)
            return -1;
    } else if (cursor.size > 0 && (int64_t)piece->size > cursor.size) {
        /* The log has grown since the first try, and the cursor speaks only of that one. */
        piece->size = (size_t)cursor.size;
        piece->next = piece->offset + cursor.size;
    }
    size_t written = count_already_written(fd, cursor.position - 1, piece->data, piece->size);
    if (write_log(context, fd, piece->data + written, piece->size - written, error) < 0 &&
        refuse(piece, error) < 0)
        return -1;
    cursor.position = piece->is_refused ? 0 : cursor.position;
    cursor.received = piece->next;
    return post_cursor(context, EVENT_LOG_WRITTEN, piece->stream, cursor, error);
}

static int append(const struct attempt_context *context, struct piece *piece, struct error *error)
{
    AUTO_CLOSE int fd = open_log(context, path_of(context, piece->stream), 0, error);
    if (fd >= 0)
        return write_piece(context, fd, piece, error);
    error_prefix(error, CANNOT_WRITE);
    if (refuse(piece, error) < 0)
        return -1;
    struct log_cursor past = {.offset = piece->next, .received = piece->next};
    return post_cursor(context, EVENT_LOG_WRITTEN, piece->stream, past, error);
}

/* Jobs may share a log, so the name has the job's id. */
static bool name_late_file(char path[PATH_MAX], const struct attempt_context *context,
                           enum stream stream)
{
    char id[24];
    const char *log = path_of(context, stream);
    const char *name = strrchr(log, '/');
    TEXT_PUT(id, "%lld", (long long)context->attempt->job_id);
    bool has_id = name && strstr(name, id);
    return text_put(path, PATH_MAX, "%s%s%s" LATE_LOG_SUFFIX, log, has_id ? "" : ".job-",
                    has_id ? "" : id, (long long)context->attempt->number);
}

/* All that can follow then is Slurm's word on a requeue or a lost node, which came too late. */
static bool log_was_whole_at_completion(const struct attempt *attempt)
{
    return attempt->outcome == OUTCOME_COMPLETED && attempt->members[0].phase == MEMBER_STOPPED &&
           attempt_log_backlog(attempt) == 0;
}

/*
 * How much of a stream the log itself has. erosd may have been killed just after it wrote a piece.
 */
static int64_t bytes_in_log(const struct attempt_context *context, enum stream stream)
{
    const struct log_cursor *cursor = &context->attempt->logs[stream];
    if (!cursor->position || cursor->received > cursor->offset)
        return cursor->received;
    struct error gone;
    char digest[DIGEST_SIZE] = "";
    size_t size = (size_t)cursor->size;
    AUTO_CLOSE int fd = identity_open(&context->user, path_of(context, stream), O_RDONLY, 0, &gone);
    char *found = malloc(size + 1);
    if (fd >= 0 && found && pread(fd, found, size, cursor->position - 1) == cursor->size)
        digest_of(digest, found, size);
    free(found);
    return cursor->received + (text_equal(digest, cursor->digest) ? cursor->size : 0);
}

static int append_late(const struct attempt_context *context, struct piece *piece,
                       struct error *error)
{
    char path[PATH_MAX];
    int64_t start = bytes_in_log(context, piece->stream);
    if (piece->offset < start)
        piece->next = start;
    if (piece->offset < start || piece->size == 0 ||
        log_was_whole_at_completion(context->attempt) ||
        text_after(path_of(context, piece->stream), "/dev/"))
        return 0;
    if ((piece->is_refused = !name_late_file(path, context, piece->stream)))
        return 0;
    AUTO_CLOSE int fd = open_log(context, path, 0, error);
    if (fd < 0)
        return refuse(piece, error);
    if (piece->offset == start && lseek(fd, 0, SEEK_END) == 0 &&
        attempt_log_backlog(context->attempt) == 0)
        joblog_note(context, "the end of attempt %lld's log is missing above; it is in %s",
                    (long long)context->attempt->number, path);
    AUTO_TURN struct turn turn;
    lock_file(&turn, fd);
    int64_t end = start + lseek(fd, 0, SEEK_END);
    if (piece->offset != end) {
        piece->next = end;
        return 0;
    }
    return write_log(context, fd, piece->data, piece->size, error) < 0 ? refuse(piece, error) : 0;
}

static void show_obstacle(const struct attempt_context *context, enum obstacle obstacle,
                          const char *text)
{
    struct error ignored;
    attempt_post_to(context->controller, context->attempt->key,
                    &(struct event){.kind = EVENT_OBSTACLE, .obstacle = obstacle, .text = text},
                    &ignored);
}

static int take_piece(struct controller *controller, const char *key, struct piece *piece,
                      struct error *error)
{
    AUTO_CONTEXT struct attempt_context context = {0};
    if (attempt_context_open(&context, controller, key, error) < 0) {
        if (error->code == ENODATA)
            TEXT_PUT(piece->lacked, "%s", context.attempt->record);
        return refuse(piece, error);
    }
    const struct attempt *attempt = context.attempt;
    if (attempt->phase == PHASE_CLOSED || attempt->phase == PHASE_RETIRED)
        return append_late(&context, piece, error);
    int status = append(&context, piece, error);
    if (status < 0 && (error->code == ENOSPC || error->code == EDQUOT))
        show_obstacle(&context, OBSTACLE_PASSING, error->text);
    else if (status == 0 && attempt->obstacle != OBSTACLE_NONE &&
             attempt->phase != PHASE_COLLECTING)
        show_obstacle(&context, OBSTACLE_NONE, "");
    return status;
}

int handle_log(void *context, struct request *request, struct error *error)
{
    bool is_stderr = text_equal(request->arguments[1], stream_name(STREAM_STDERR));
    struct piece piece = {.stream = is_stderr ? STREAM_STDERR : STREAM_STDOUT,
                          .data = request->body,
                          .size = request->body_size};
    if (route_number(request, 2, &piece.offset, error) < 0)
        return -1;
    piece.next = piece.offset + (int64_t)piece.size;
    if (take_piece(context, request->arguments[0], &piece, error) < 0)
        return -1;
    json_set_integer(request->reply, "next", piece.next);
    json_set_text(request->reply, "lacks", piece.lacked);
    json_set_flag(request->reply, "is_refused", piece.is_refused);
    return 0;
}

int handle_note(void *context, struct request *request, struct error *error)
{
    AUTO_CONTEXT struct attempt_context job = {0};
    if (attempt_context_open(&job, context, request->arguments[0], error) < 0)
        return -1;
    if (attempt_is_over(job.attempt))
        return fail_code(error, ESTALE, "this attempt is over");
    joblog_note(&job, "%s: %s", json_text(request->json, "node"), json_text(request->json, "text"));
    return 0;
}
