#include "lib/stage/transfer.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/param.h>

#include "lib/base/text.h"
#include "lib/stage/blobs.h"
#include "lib/stage/download.h"

#define SPLICE_BYTES (256 << 20) /* erosd says nothing while it copies, which must be no stall */

/* The answer to one reply of erosd's. */
struct delivery {
    struct client *client;
    const char *store;
    const struct tree *tree;
    const json_object *earlier; /* NULL unless erosd takes pieces */
    struct stock stock;
    bool has_stock;
    struct bundle bundle;
};

static void delivery_release(struct delivery *delivery)
{
    stock_release(&delivery->stock);
    bundle_release(&delivery->bundle);
}

struct file {
    const char *digest;
    int fd;
    int64_t size;
};

/* Has erosd extend its copy from `offset` by the span's bytes. Returns how much it then has. */
static int64_t send_span(struct client *client, const struct file *file, int64_t offset,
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
    AUTO_JSON json_object *reply =
        splice ? client_post(client, route, splice, error)
               : client_upload(client, route, file->fd, offset, span->end - offset, error);
    return reply ? json_integer(reply, "have") : -1;
}

/* An empty request asks how much is there already, and fails if there is no room for the rest. */
static int64_t ask_progress(struct client *client, const struct file *file, struct error *error)
{
    return send_span(client, file, 0, &(struct span){0}, error);
}

/* `have` may be the -1 of a failure. */
static int send_spans(struct client *client, const struct file *file, int64_t have,
                      const struct span *spans, struct error *error)
{
    while (have >= 0 && have < file->size) {
        const struct span *span = spans;
        while (span->end <= have)
            span++;
        have = send_span(client, file, have, span, error);
    }
    return have < 0 ? -1 : 0;
}

static int send_whole(struct client *client, const struct file *file, struct error *error)
{
    return send_spans(client, file, ask_progress(client, file, error),
                      &(struct span){.end = file->size}, error);
}

static int take_stock(struct delivery *delivery, struct error *error)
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

/* erosd keeps the list of pieces for the next version, and for nodes that have an earlier one. */
static int send_changes(struct delivery *delivery, const struct file *file, struct error *error)
{
    char route[ROUTE_MAX];
    AUTO_PIECES struct pieces pieces = {0};
    int64_t have = ask_progress(delivery->client, file, error);
    if (have < 0 || (!delivery->has_stock && take_stock(delivery, error) < 0) ||
        pieces_cut(&pieces, file->fd, error) < 0)
        return -1;
    TEXT_PUT(route, "/v1/pieces/%s", file->digest);
    AUTO_JSON json_object *reply =
        client_send(delivery->client, "PUT", route, pieces.data, pieces.size, error);
    if (!reply)
        return -1;
    AUTO_FREE struct span *spans = stock_match(&delivery->stock, &pieces, file->size);
    if (spans && send_spans(delivery->client, file, have, spans, error) == 0)
        return 0;
    /* An earlier file may be gone or damaged. */
    return !spans || error->code == EINVAL ? send_whole(delivery->client, file, error) : -1;
}

static int send_bundle(struct delivery *delivery, struct error *error)
{
    struct bundle *bundle = &delivery->bundle;
    if (bundle->count == 0)
        return 0;
    AUTO_JSON json_object *reply =
        client_send(delivery->client, "PUT", "/v1/bundles", bundle->data, bundle->size, error);
    bundle_release(bundle);
    return reply ? 0 : -1;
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
    return text_equal(digest, file->digest)
               ? 0
               : fail_code(error, EINVAL, "a file changed while it was being sent");
}

/* Without an entry, it is the manifest that is sent. */
static int send_blob(struct delivery *delivery, const char *digest, const struct entry *entry,
                     struct error *error)
{
    int64_t size = entry ? entry->size : 0;
    AUTO_CLOSE int fd = entry && delivery->tree
                            ? tree_open(delivery->tree, entry->path, O_RDONLY, 0, error)
                            : blobs_open(delivery->store, digest, &size, error);
    if (fd < 0)
        return -1;
    struct file file = {digest, fd, size};
    if (size <= SMALL_FILE_BYTES)
        return add_to_bundle(delivery, &file, error);
    return delivery->earlier && entry && size >= PIECES_LEAST_FILE_BYTES
               ? send_changes(delivery, &file, error)
               : send_whole(delivery->client, &file, error);
}

int transfer_offer(struct client *client, const char *route, json_object *offer, const char *store,
                   const struct tree *tree, struct error *error)
{
    const char *digest = json_text(offer, "manifest");
    AUTO_MANIFEST struct manifest manifest = {0};
    if (blobs_load_manifest(store, digest, &manifest, error) < 0)
        return -1;
    for (;;) {
        AUTO_JSON json_object *reply = client_post(client, route, offer, error);
        if (!reply)
            return -1;
        json_object *missing = json_child(reply, "missing");
        if (json_count(missing) == 0)
            return 0;
        AUTO(delivery_release)
        struct delivery delivery = {.client = client,
                                    .store = store,
                                    .tree = tree,
                                    .earlier = json_child(reply, "earlier")};
        JSON_FOREACH (item, missing) {
            size_t index = (size_t)json_object_get_int64(item);
            const struct entry *entry = index < manifest.count ? &manifest.entries[index] : NULL;
            if (send_blob(&delivery, entry ? entry->digest : digest, entry, error) < 0)
                return -1;
        }
        if (send_bundle(&delivery, error) < 0)
            return -1;
    }
}
