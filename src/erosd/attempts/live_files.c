#include "erosd/attempts/live_files.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/param.h>

#include "erosd/attempts/file_task.h"
#include "erosd/attempts/handlers.h"
#include "erosd/attempts/joblog.h"
#include "lib/base/path.h"
#include "lib/base/text.h"
#include "lib/job/job_paths.h"
#include "lib/stage/blobs.h"
#include "lib/stage/travel.h"
#include "lib/stage/turn.h"

#define SUFFIXES_MAX 3
#define EARLIER_RANKS_TRIED 16 /* an earlier attempt may have had more nodes than this one */

/* Negative, so that it is no output's mark. */
static int64_t mark_of(const struct attempt *attempt, int64_t number, int64_t rank)
{
    char facts[64];
    TEXT_PUT(facts, "%lld %lld %lld", (long long)attempt->job_id, (long long)number,
             (long long)rank);
    return -1 - (int64_t)(text_hash(text_hash(TEXT_HASH_START, attempt->token), facts) >> 2);
}

/* A file at home. */
struct home_file {
    char full[PATH_MAX];
    struct stat status;
    int64_t attempt; /* that sent it live, or 0 */
    int64_t rank;
};

static void look_at(struct home_file *file, const struct attempt_context *context, const char *path)
{
    const struct attempt *attempt = context->attempt;
    int ranks = MAX(attempt->member_count, EARLIER_RANKS_TRIED);
    ACT_AS(&context->user);
    bool exists = job_path_full(file->full, context->record, path) &&
                  lstat(file->full, &file->status) == 0 && S_ISREG(file->status.st_mode);
    for (file->attempt = exists ? attempt->number : 0; file->attempt > 0; file->attempt--)
        for (file->rank = 0; file->rank < ranks; file->rank++)
            if (mark_is_on(&file->status, file->full, mark_of(attempt, file->attempt, file->rank)))
                return;
}

static bool digest_start(char digest[DIGEST_SIZE], const struct attempt_context *context,
                         const struct home_file *file, int64_t size)
{
    struct error unreadable;
    AUTO_CLOSE int fd = identity_open(&context->user, file->full, O_RDONLY, 0, &unreadable);
    return fd >= 0 && digest_file(digest, fd, size, NO_COPY) == size;
}

static bool set_aside(const struct attempt_context *context, const struct home_file *file,
                      const char *path)
{
    char aside[PATH_MAX];
    char shown[PATH_MAX];
    long long number = file->attempt;
    {
        ACT_AS(&context->user);
        if (!TEXT_PUT(aside, "%s" LATE_LOG_SUFFIX, file->full, number) ||
            rename(file->full, aside) < 0)
            return false;
    }
    job_path_shown(shown, context->record, path);
    joblog_note(context, "%s has been begun anew; attempt %lld's is %s" LATE_LOG_SUFFIX, shown,
                number, shown, number);
    return true;
}

/* Whether the shorter of the two is the start of the longer. */
static bool agrees_with(const struct attempt_context *context, const struct home_file *file,
                        const struct entry *entry)
{
    char at_home[DIGEST_SIZE];
    char output[DIGEST_SIZE];
    int64_t size;
    struct error absent;
    AUTO_CLOSE int blob = blobs_open(context->controller->blobs, entry->digest, &size, &absent);
    size = MIN(entry->size, file->status.st_size);
    return blob >= 0 && digest_start(at_home, context, file, size) &&
           digest_file(output, blob, size, NO_COPY) == size && text_equal(at_home, output);
}

/* A node that was the second to send a name live may be the first to deliver it. */
static void remove_own_copy(const struct attempt_context *context, const char *node,
                            const char *path)
{
    char suffixed[PATH_MAX];
    struct home_file copy = {0};
    if (TEXT_PUT(suffixed, "%s.%s", path, node))
        look_at(&copy, context, suffixed);
    ACT_AS(&context->user);
    if (copy.attempt == context->attempt->results_of)
        unlink(copy.full);
}

enum conflict live_make_way(const struct attempt_context *context,
                            const struct destination *destination, const char *node,
                            const struct entry *entry)
{
    struct home_file file = {0};
    if (entry_is_file(entry) && json_count(json_child(context->record, "live")) > 0)
        look_at(&file, context, entry->path);
    if (!file.attempt)
        return conflict_find(destination, entry);
    if (file.attempt == context->attempt->results_of) {
        remove_own_copy(context, node, entry->path);
        return CONFLICT_NONE;
    }
    /* A checkpoint has brought back an older state of the file, and the job has left it so. */
    if (agrees_with(context, &file, entry))
        return entry->size < file.status.st_size ? CONFLICT_SAME : CONFLICT_NONE;
    return set_aside(context, &file, entry->path) ? CONFLICT_NONE : CONFLICT_EDITED;
}

struct piece {
    const struct attempt_context *context;
    struct tree tree;
    const struct member *member;
    char path[PATH_MAX];
    mode_t mode;
    int64_t offset;
    const char *data;
    size_t size;
    struct home_file file;
};

static int64_t rank_of(const struct piece *piece)
{
    return piece->member - piece->context->attempt->members;
}

static bool is_own(const struct piece *piece)
{
    return piece->file.attempt == piece->context->attempt->number &&
           piece->file.rank == rank_of(piece);
}

static bool is_users(const struct piece *piece)
{
    const struct attempt_context *context = piece->context;
    struct destination destination = {&piece->tree, &(struct manifest){0}, pinned_at(context),
                                      context->record, .is_late = true};
    struct entry unlike_any = {(char *)piece->path, .size = -1};
    /* A link that may have travelled as its file must stay, for the output to go through it. */
    struct travel outward = {.tree = &piece->tree, .record = context->record};
    if (S_ISLNK(piece->file.status.st_mode) && travel_covers(&outward, piece->path))
        return true;
    return !piece->file.attempt && conflict_find(&destination, &unlike_any) != CONFLICT_NONE;
}

/* The suffixes are those that an output would get. A name with one may be taken as well. */
static int choose_name(struct piece *piece, struct error *error)
{
    const struct attempt_context *context = piece->context;
    const struct attempt *attempt = context->attempt;
    for (int suffixes = 0; suffixes <= SUFFIXES_MAX; suffixes++) {
        bool fits;
        look_at(&piece->file, context, piece->path);
        if (joblog_is_at(context, piece->file.full) ||
            (piece->file.attempt == attempt->number && !is_own(piece)))
            fits = TEXT_APPEND(piece->path, ".%s", piece->member->name);
        else if (is_users(piece))
            fits = TEXT_APPEND(piece->path, ".job-%lld", (long long)attempt->job_id);
        else
            return 0;
        if (!fits)
            return fail(error, "the path is too long");
        piece->file = (struct home_file){0};
    }
    return fail(error, "its name is taken, also with suffixes");
}

static bool erases_earlier_lines(const struct piece *piece)
{
    char at_home[DIGEST_SIZE];
    char sent[DIGEST_SIZE];
    const struct home_file *file = &piece->file;
    if (!file->attempt || file->attempt == piece->context->attempt->number)
        return false;
    if (file->status.st_size > (int64_t)piece->size)
        return true;
    digest_of(sent, piece->data, (size_t)file->status.st_size);
    return !digest_start(at_home, piece->context, file, file->status.st_size) ||
           !text_equal(at_home, sent);
}

/* False if the disk has not kept the mark. */
static bool mark(const struct piece *piece, const char *full)
{
    const struct attempt *attempt = piece->context->attempt;
    int64_t own = mark_of(attempt, attempt->number, rank_of(piece));
    struct stat status;
    mark_put(full, piece->file.full, own);
    return lstat(full, &status) == 0 && mark_is_on(&status, piece->file.full, own);
}

static int replace(const struct piece *piece, struct error *error)
{
    struct entry entry = {(char *)piece->path, .mode = piece->mode};
    if (erases_earlier_lines(piece) && !set_aside(piece->context, &piece->file, piece->path))
        return fail(error, "cannot rename the copy from attempt %lld",
                    (long long)piece->file.attempt);
    if (tree_make_room(&piece->tree, &entry, error) < 0)
        return -1;
    ACT_AS(piece->tree.user);
    AUTO(draft_discard) struct draft draft = {0};
    if (draft_open(&draft, piece->file.full, piece->mode | S_IRUSR | S_IWUSR, error) < 0 ||
        draft_write(&draft, piece->data, piece->size, error) < 0)
        return -1;
    /* It would pass for the user's own, and the rest of the file would go elsewhere. */
    if (!mark(piece, draft.temporary))
        return fail(error, "its disk at home keeps no exact times, so it comes at the end");
    return draft_commit(&draft, error);
}

static int append(const struct piece *piece, struct error *error)
{
    AUTO_CLOSE int fd = tree_open(&piece->tree, piece->path, O_WRONLY | O_APPEND, 0, error);
    if (fd < 0)
        return -1;
    ACT_AS(piece->tree.user);
    int status = file_write_all(fd, piece->data, piece->size);
    if (status < 0)
        error_set_errno(error, "cannot write %s", piece->file.full);
    /* NFS would date the file anew as it is closed. */
    fdatasync(fd);
    mark(piece, piece->file.full);
    return status;
}

static int read_piece(struct piece *piece, const struct request *request, struct error *error)
{
    const struct attempt_context *context = piece->context;
    const char *end = request->body_size ? memchr(request->body, '\n', request->body_size) : NULL;
    AUTO_JSON json_object *head =
        end ? json_parse(request->body, (size_t)(end - request->body), error) : NULL;
    piece->member = attempt_member(context->attempt, json_text(head, "node"));
    if (!head || !piece->member || !path_normalise(piece->path, json_text(head, "path")) ||
        !job_list_covers(context->record, "live", piece->path))
        return fail(error, "that is no live file of this attempt");
    piece->tree = (struct tree){.user = &context->user, .root = job_root(context->record)};
    piece->mode = (mode_t)json_integer(head, "mode") & ACCESSPERMS;
    piece->offset = json_integer(head, "offset");
    piece->data = end + 1;
    piece->size = request->body_size - (size_t)(piece->data - request->body);
    return 0;
}

/* A later attempt begins only once this one is over, and so cannot have started its script. */
static bool may_write(const struct attempt_context *context)
{
    struct error over;
    HOLD(&context->controller->lock);
    const struct attempt *attempt = attempt_find(context->controller, context->attempt->key, &over);
    return attempt && !attempt->has_successor && !attempt->is_delivered &&
           attempt->phase >= PHASE_RUNNING && attempt->phase <= PHASE_COLLECTING;
}

static int take_piece(struct piece *piece, const struct request *request, struct error *error)
{
    char name[DIGEST_SIZE];
    if (read_piece(piece, request, error) < 0)
        return -1;
    digest_of(name, piece->path, strlen(piece->path));
    AUTO_TURN struct turn turn;
    turn_take(&turn, name);
    if (!may_write(piece->context))
        return fail_code(error, ESTALE, "this attempt is over");
    if (choose_name(piece, error) < 0)
        return -1;
    if (piece->offset == 0)
        return replace(piece, error);
    bool is_lost = !is_own(piece) || piece->file.status.st_size != piece->offset;
    json_set_flag(request->reply, "is_lost", is_lost);
    return is_lost ? 0 : append(piece, error);
}

int handle_live(void *context, struct request *request, struct error *error)
{
    AUTO_CONTEXT struct attempt_context job = {0};
    if (attempt_context_open(&job, context, request->arguments[0], error) < 0)
        return -1;
    struct piece piece = {.context = &job};
    if (take_piece(&piece, request, error) == 0)
        return 0;
    if (error->code != ESTALE)
        error->code = EINVAL; /* the user is to hear of it */
    return -1;
}
