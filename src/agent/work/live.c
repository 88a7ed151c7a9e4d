#include "agent/work/live.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/param.h>

#include "agent/meter/traffic.h"
#include "agent/work/log.h"
#include "agent/work/work_tree.h"
#include "lib/base/clock.h"
#include "lib/base/text.h"
#include "lib/job/job_paths.h"
#include "lib/net/live_piece.h"
#include "lib/stage/file_sample.h"
#include "lib/stage/listing.h"

#define REST_SECONDS 5
#define REST_FOR_EACH_SECOND_OF_SENDING 3 /* which leaves the line to checkpoints and the log */
#define MOST_REST_SECONDS 300
#define UNSENT_MIB_MAX 64

struct sender {
    struct local_attempt *attempt;
    struct work_tree folder;
    struct client erosd;
    json_object *sent; /* for each path: "size", "sample", and the "version" if all has gone */
    struct error told;
};

/* Returns 1 if erosd needs the file from its start. */
static int send_piece(struct sender *sender, const struct entry *entry, int fd, int64_t offset,
                      size_t size, struct error *error)
{
    AUTO_JSON json_object *head = json_object_new_object();
    json_set_text(head, "path", entry->path);
    json_set_text(head, "node", sender->attempt->agent->node->name);
    json_set_integer(head, "mode", entry->mode);
    json_set_integer(head, "offset", offset);
    const char *line = json_line(head);
    size_t start = strlen(line) + 1;
    AUTO_FREE char *body = malloc(start + size);
    if (!body)
        return fail_memory(error);
    text_put(body, start, "%s", line);
    body[start - 1] = '\n';
    if (pread(fd, body + start, size, offset) != (ssize_t)size)
        return fail_code(error, ENODATA, "it has shrunk");
    char route[ROUTE_MAX];
    TEXT_PUT(route, LIVE_ROUTE, sender->attempt->key);
    AUTO_JSON json_object *reply =
        client_send(&sender->erosd, "PUT", route, body, start + size, error);
    return reply ? json_flag(reply, "is_lost") : -1;
}

static int send_from(struct sender *sender, const struct entry *entry, int fd, int64_t offset,
                     int64_t end, struct error *error)
{
    if (end - offset > UNSENT_MIB_MAX << 20)
        return fail_code(error, EFBIG, "over %d MiB of it are new", UNSENT_MIB_MAX);
    do {
        char sample[DIGEST_SIZE];
        int64_t size = MIN(end - offset, LIVE_PIECE_BYTES);
        file_sample(sample, fd, offset + size);
        int status = send_piece(sender, entry, fd, offset, (size_t)size, error);
        if (status != 0)
            return status;
        json_object *sent = json_add_object(sender->sent, entry->path);
        json_set_integer(sent, "size", offset += size);
        json_set_text(sent, "sample", sample);
    } while (offset < end);
    return 0;
}

static int send_file(struct sender *sender, const struct entry *entry, struct error *error)
{
    char version[96];
    struct stat status;
    AUTO_CLOSE int fd = tree_open(&sender->folder.tree, entry->path, O_RDONLY, 0, error);
    if (fd < 0 || fstat(fd, &status) < 0 || !S_ISREG(status.st_mode) ||
        time_is_before(status.st_ctim, work_tree_staged_at(sender->attempt)))
        return 0;
    TEXT_PUT(version, "%ju %jd %jd.%ld", (uintmax_t)status.st_ino, (intmax_t)status.st_size,
             (intmax_t)status.st_ctim.tv_sec, status.st_ctim.tv_nsec);
    const json_object *sent = json_child(sender->sent, entry->path);
    if (text_equal(json_text(sent, "version"), version))
        return 0;
    int64_t offset = json_integer(sent, "size");
    bool has_start = file_sample_matches(fd, offset, json_text(sent, "sample"));
    bool has_grown = has_start && status.st_size > offset;
    int result = send_from(sender, entry, fd, has_grown ? offset : 0, status.st_size, error);
    if (result > 0) {
        json_object_object_del(sender->sent, entry->path);
        result = send_from(sender, entry, fd, 0, status.st_size, error);
    }
    if (result == 0)
        json_set_text(json_child(sender->sent, entry->path), "version", version);
    return result < 0 && error->code != ENODATA ? -1 : 0;
}

/* False if erosd is out of reach. What keeps one file from going does not hold up the others. */
static bool send_changes(struct sender *sender)
{
    char shown[PATH_MAX];
    char skipped[REASON_SIZE] = ""; /* the outputs' listing tells of these, and of a limit */
    struct error error;
    struct tree tree = sender->folder.tree;
    tree.skipped = skipped;
    tree.skipped_size = sizeof skipped;
    AUTO_MANIFEST struct manifest listed = {0};
    AUTO_TRAVEL struct travel travel = {&tree, sender->folder.record,
                                        .inputs = &(struct manifest){0}, .is_live = true};
    listing_make_travelling(&listed, &travel, &error);
    bool has_failed = false;
    for (const struct entry *entry = listed.entries; entry < listed.entries + listed.count;
         entry++) {
        if (!entry_is_file(entry) || send_file(sender, entry, &error) == 0)
            continue;
        if (error.code == EAGAIN || error.code == ESTALE)
            return false;
        error_prefix(&error, "%s cannot come home while the job runs",
                     job_path_shown(shown, sender->folder.record, entry->path));
        if (!has_failed)
            tell_user(sender->attempt, &sender->told, &error);
        has_failed = true;
    }
    return true;
}

static void *run(void *argument)
{
    struct local_attempt *attempt = argument;
    AUTO_JSON json_object *details = local_attempt_details(attempt);
    struct sender sender = {attempt, .erosd = agent_client(attempt->agent),
                            .sent = json_object_new_object()};
    sender.erosd.abandon = &attempt->is_past_last_send;
    work_tree_open(&sender.folder, attempt, details);
    bool runs = json_count(json_child(sender.folder.record, "live")) > 0;
    if (runs)
        traffic_meter(&sender.erosd, attempt, TRANSFER_OUTPUTS);
    for (double took = 0; runs;) {
        double rest = MIN(REST_FOR_EACH_SECOND_OF_SENDING * took, MOST_REST_SECONDS);
        runs = local_attempt_sleep(attempt, MAX(rest, REST_SECONDS));
        double began_at = clock_seconds();
        took = send_changes(&sender) ? clock_seconds() - began_at : 0;
    }
    client_release(&sender.erosd);
    json_object_put(sender.sent);
    work_tree_release(&sender.folder);
    local_attempt_unfollow(attempt);
    return NULL;
}

void live_tend(struct local_attempt *attempt)
{
    HOLD(&attempt->agent->lock);
    if (!attempt->has_live_sender)
        attempt->has_live_sender = local_attempt_follow(attempt, run);
}
