#include "lib/stage/transfer.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/param.h>

#include "lib/base/text.h"
#include "lib/stage/blobs.h"
#include "lib/stage/download.h"
#include "lib/stage/piece_cutter.h"

#define SPLICE_BYTES (64 << 20)    /* progress is seen only between splices */
#define LEAST_STEP_BYTES (8 << 20) /* of a file that is sent while it is cut */

/* The answer to one reply of the receiver's. */
struct delivery {
    struct client *client;
    const char *store;
    const struct tree *tree;
    struct progress *progress;
    int64_t finished_bytes;     /* of the files that have arrived whole */
    const json_object *earlier; /* NULL unless the receiver takes pieces */
    struct stock stock;
    bool has_stock;
    struct bundle bundle;
    int64_t bundled_bytes;
};

static void delivery_release(struct delivery *delivery)
{
    stock_release(&delivery->stock);
    bundle_release(&delivery->bundle);
}

static void count_finished(struct delivery *delivery, int64_t bytes)
{
    delivery->finished_bytes += bytes;
    delivery->progress->done = delivery->finished_bytes;
}

struct file {
    const char *digest;
    const char *path; /* in the tree, or NULL if it is in the store */
    int fd;
    int64_t size;
};

/* Fails with ENODATA if the file is not what the manifest says. */
static int check_own(const struct delivery *delivery, const struct file *file, struct error *error)
{
    char digest[DIGEST_SIZE];
    if (!file->path)
        return blobs_check(delivery->store, file->digest, error);
    if (digest_file(digest, file->fd, file->size, NO_COPY) < 0)
        return fail_code(error, ENODATA, "%s can no longer be read", file->path);
    if (!text_equal(digest, file->digest))
        return fail_code(error, ENODATA, "%s changed while it was being sent", file->path);
    return 0;
}

/* Has the receiver extend its copy from `offset` by the span's bytes. Returns what it then has. */
static int64_t send_span(struct delivery *delivery, const struct file *file, int64_t offset,
                         const struct span *span, struct error *error)
{
    char route[ROUTE_MAX];
    TEXT_PUT(route, "/v1/blobs/%s/%" PRId64 "/%" PRId64, file->digest, file->size, offset);
    if (lseek(file->fd, 0, SEEK_END) < file->size)
        return fail_code(error, EINVAL, "a file shrank while it was being sent");
    AUTO_JSON json_object *splice = span->source ? json_object_new_object() : NULL;
    json_set_text(splice, "source", span->source);
    json_set_integer(splice, "offset", offset + span->shift);
    json_set_integer(splice, "size", MIN(span->end - offset, SPLICE_BYTES));
    struct client *client = delivery->client;
    client->uploaded = &delivery->progress->done;
    AUTO_JSON json_object *reply =
        splice ? client_post(client, route, splice, error)
               : client_upload(client, route, file->fd, offset, span->end - offset, error);
    client->uploaded = NULL;
    if (!reply)
        return -1;
    int64_t have = json_integer(reply, "have");
    delivery->progress->done = delivery->finished_bytes + have;
    return have;
}

/* An empty request asks how much is there already, and fails if there is no room for the rest. */
static int64_t ask_progress(struct delivery *delivery, const struct file *file, struct error *error)
{
    return send_span(delivery, file, 0, &(struct span){0}, error);
}

/* The spans end at `end`. `have` and the result are as send_span() returns them. */
static int64_t send_spans(struct delivery *delivery, const struct file *file, int64_t have,
                          const struct span *spans, int64_t end, struct error *error)
{
    while (have >= 0 && have < end) {
        const struct span *span = spans;
        while (span->end <= have)
            span++;
        have = send_span(delivery, file, have, span, error);
    }
    return have;
}

static int send_whole(struct delivery *delivery, const struct file *file, struct error *error)
{
    struct span all = {.end = file->size};
    int64_t have = ask_progress(delivery, file, error);
    return send_spans(delivery, file, have, &all, file->size, error) < 0 ? -1 : 0;
}

static int index_earlier_files(struct delivery *delivery, struct error *error)
{
    delivery->has_stock = true;
    JSON_FOREACH (item, delivery->earlier) {
        const char *digest = json_object_get_string(item);
        AUTO_PIECES struct pieces pieces = {0};
        if (download_pieces(delivery->client, digest, &pieces, error) < 0)
            return -1;
        stock_add(&delivery->stock, digest, &pieces);
    }
    return 0;
}

/* Sends as far as the file has been cut. Steps grow, since each matches the list from its start. */
static int64_t send_step(struct delivery *delivery, const struct file *file,
                         struct piece_cutter *cutter, int64_t have, struct error *error)
{
    struct pieces so_far;
    int64_t covered =
        piece_cutter_await(cutter, have + MAX(LEAST_STEP_BYTES, have / 64), &so_far, error);
    if (covered < 0)
        return -1;
    int64_t end = MIN(covered, file->size);
    AUTO_FREE struct span *spans = stock_match(&delivery->stock, &so_far, end);
    return spans ? send_spans(delivery, file, have, spans, end, error) : fail_memory(error);
}

/* Both sides keep the list, for the next version and for nodes that have an earlier one. */
static int store_pieces(struct delivery *delivery, const struct file *file,
                        struct piece_cutter *cutter, struct error *error)
{
    char route[ROUTE_MAX];
    struct pieces pieces;
    struct error unsaved;
    if (piece_cutter_await(cutter, INT64_MAX, &pieces, error) < 0)
        return -1;
    TEXT_PUT(route, "/v1/pieces/%s", file->digest);
    AUTO_JSON json_object *reply =
        client_send(delivery->client, "PUT", route, pieces.data, pieces.size, error);
    if (!file->path && cutter->has_thread)
        pieces_save(&pieces, delivery->store, file->digest, &unsaved);
    return reply ? 0 : -1;
}

static int send_changes(struct delivery *delivery, const struct file *file,
                        struct piece_cutter *cutter, struct error *error)
{
    if (!delivery->has_stock && index_earlier_files(delivery, error) < 0)
        return -1;
    if (delivery->stock.count == 0)
        return send_whole(delivery, file, error);
    int64_t have = ask_progress(delivery, file, error);
    while (have >= 0 && have < file->size)
        have = send_step(delivery, file, cutter, have, error);
    return have < 0 ? -1 : 0;
}

static int send_large(struct delivery *delivery, const struct file *file, bool in_pieces,
                      struct error *error)
{
    AUTO_PIECE_CUTTER struct piece_cutter cutter = {0};
    if (in_pieces)
        piece_cutter_start(&cutter, file->fd, delivery->store, file->digest);
    int status = in_pieces ? send_changes(delivery, file, &cutter, error)
                           : send_whole(delivery, file, error);
    /* If this file is sound, an earlier one or the receiver's start of this one was not. */
    if (status < 0 && (error->code == EINVAL || error->code == EIO))
        status = check_own(delivery, file, error) < 0 ? -1 : send_whole(delivery, file, error);
    if (status < 0 || (in_pieces && store_pieces(delivery, file, &cutter, error) < 0))
        return -1;
    count_finished(delivery, file->size);
    return 0;
}

static int send_bundle(struct delivery *delivery, struct error *error)
{
    struct bundle *bundle = &delivery->bundle;
    if (bundle->count == 0)
        return 0;
    AUTO_JSON json_object *reply =
        client_send(delivery->client, "PUT", "/v1/bundles", bundle->data, bundle->size, error);
    if (!reply)
        return -1;
    bundle_release(bundle);
    count_finished(delivery, delivery->bundled_bytes);
    delivery->bundled_bytes = 0;
    return 0;
}

static int add_to_bundle(struct delivery *delivery, const struct file *file, struct error *error)
{
    char digest[DIGEST_SIZE] = "";
    struct bundle probe = delivery->bundle;
    /* A bundle leaves in one burst, which on a node that throttles must be short. */
    bool is_full = !bundle_plan(&probe, file->size) ||
                   (delivery->client->piece_bytes && probe.size > SMALL_FILE_BYTES);
    if (is_full && send_bundle(delivery, error) < 0)
        return -1;
    const char *data = bundle_add(&delivery->bundle, file->fd, file->size);
    if (data)
        digest_of(digest, data, (size_t)file->size);
    delivery->bundled_bytes += file->size;
    if (text_equal(digest, file->digest))
        return 0;
    if (check_own(delivery, file, error) < 0)
        return -1;
    return fail_code(error, EAGAIN, "cannot read the blob %s", file->digest);
}

static int open_entry(const struct delivery *delivery, const struct entry *entry,
                      struct error *error)
{
    int64_t size;
    if (!delivery->tree)
        return blobs_require(delivery->store, entry->digest, &size, error);
    int fd = tree_open(delivery->tree, entry->path, O_RDONLY, 0, error);
    if (fd < 0 && (error->code == ENOENT || error->code == ENOTDIR))
        error->code = ENODATA;
    return fd;
}

static int send_file(struct delivery *delivery, const struct file *file, bool may_cut,
                     struct error *error)
{
    if (file->size <= SMALL_FILE_BYTES)
        return add_to_bundle(delivery, file, error);
    return send_large(delivery, file, may_cut && file->size >= PIECES_LEAST_FILE_BYTES, error);
}

static int send_entry(struct delivery *delivery, const struct entry *entry, struct error *error)
{
    AUTO_CLOSE int fd = open_entry(delivery, entry, error);
    struct file file = {entry->digest, delivery->tree ? entry->path : NULL, fd, entry->size};
    return fd < 0 ? -1 : send_file(delivery, &file, delivery->earlier, error);
}

static int send_manifest(struct delivery *delivery, const char *digest, struct error *error)
{
    int64_t size = 0;
    AUTO_CLOSE int fd = blobs_require(delivery->store, digest, &size, error);
    delivery->progress->total += size;
    return fd < 0 ? -1 : send_file(delivery, &(struct file){digest, NULL, fd, size}, false, error);
}

/* NULL stands for the manifest itself. */
static const struct entry *entry_asked_for(const struct manifest *manifest, json_object *item)
{
    size_t index = (size_t)json_object_get_int64(item);
    if (index >= manifest->count || !entry_is_file(&manifest->entries[index]))
        return NULL;
    return &manifest->entries[index];
}

static int deliver(struct delivery *delivery, const char *digest, const struct manifest *manifest,
                   const json_object *missing, struct error *error)
{
    int64_t total = 0;
    JSON_FOREACH (item, missing) {
        const struct entry *entry = entry_asked_for(manifest, item);
        total += entry ? entry->size : 0;
    }
    delivery->progress->done = 0;
    delivery->progress->total = total;
    JSON_FOREACH (item, missing) {
        const struct entry *entry = entry_asked_for(manifest, item);
        int status =
            entry ? send_entry(delivery, entry, error) : send_manifest(delivery, digest, error);
        if (status < 0)
            return -1;
    }
    return send_bundle(delivery, error);
}

int transfer_offer(struct client *client, const char *route, json_object *offer, const char *store,
                   const struct tree *tree, struct progress *progress, struct error *error)
{
    const char *digest = json_text(offer, "manifest");
    struct progress unwatched = {0};
    AUTO_MANIFEST struct manifest manifest = {0};
    if (blobs_load_manifest(store, digest, &manifest, error) < 0)
        return -1;
    BE_PATIENT(client);
    for (;;) {
        AUTO_JSON json_object *reply = client_post(client, route, offer, error);
        json_object *missing = json_child(reply, "missing");
        AUTO(delivery_release)
        struct delivery delivery = {.client = client,
                                    .store = store,
                                    .tree = tree,
                                    .progress = progress ? progress : &unwatched,
                                    .earlier = json_child(reply, "earlier")};
        if (!reply || deliver(&delivery, digest, &manifest, missing, error) < 0)
            return -1;
        if (json_count(missing) == 0)
            return 0;
    }
}
