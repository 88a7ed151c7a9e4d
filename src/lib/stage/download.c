#include "lib/stage/download.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

#include "lib/base/text.h"
#include "lib/stage/blobs.h"

struct incoming_file incoming_file_open(int fd, int copy)
{
    return (struct incoming_file){.fd = fd, .copy = copy, .have = lseek(fd, 0, SEEK_END)};
}

void incoming_file_release(struct incoming_file *incoming)
{
    follower_release(&incoming->follower);
}

static int append(struct incoming_file *incoming, const char *data, size_t size,
                  struct error *error)
{
    if (file_write_all(incoming->fd, data, size) < 0 ||
        (!incoming->is_unchecked &&
         follower_copy(&incoming->follower, incoming->fd, CATCH_UP_FACTOR * (int64_t)size,
                       incoming->copy) < 0))
        return fail_errno(error, "cannot store a download");
    incoming->have += (int64_t)size;
    return 0;
}

int incoming_file_take(struct incoming_file *incoming, int source, int64_t shift, int64_t end,
                       struct error *error)
{
    char block[1 << 17];
    while (incoming->have < end) {
        ssize_t got = pread(source, block, (size_t)MIN(end - incoming->have, (int64_t)sizeof block),
                            incoming->have + shift);
        if (got <= 0)
            break;
        if (append(incoming, block, (size_t)got, error) < 0)
            return -1;
    }
    return 0;
}

struct range {
    struct incoming_file *incoming;
    int64_t end;
};

static int receive_range(void *context, const char *data, size_t size, struct error *error)
{
    const struct range *range = context;
    if ((int64_t)size > range->end - range->incoming->have)
        return fail_code(error, EAGAIN, "a download is longer than was asked for");
    return append(range->incoming, data, size, error);
}

int download_until(struct client *client, const char *digest, int64_t end,
                   struct incoming_file *incoming, struct error *error)
{
    char route[ROUTE_MAX];
    if (incoming->have >= end)
        return 0;
    TEXT_PUT(route, "/v1/blobs/%s/%" PRId64 "/%" PRId64, digest, incoming->have,
             end - incoming->have);
    return client_stream(client, "GET", route, NULL, receive_range, &(struct range){incoming, end},
                         error);
}

int incoming_file_finish(struct incoming_file *incoming, const char *digest, struct error *error)
{
    char found[DIGEST_SIZE];
    if (follower_copy(&incoming->follower, incoming->fd, INT64_MAX, incoming->copy) < 0 ||
        follower_finish(&incoming->follower, incoming->fd, found) < 0)
        return fail_errno(error, "cannot store a download");
    if (text_equal(found, digest))
        return 0;
    if (ftruncate(incoming->fd, 0) < 0)
        return fail_errno(error, "cannot discard a damaged download");
    return 1;
}

struct buffer {
    FILE *stream;
    size_t room;
};

static int receive_in_memory(void *context, const char *data, size_t size, struct error *error)
{
    struct buffer *buffer = context;
    if (size > buffer->room)
        return fail_code(error, EAGAIN, "a download is longer than it may be");
    buffer->room -= size;
    return fwrite(data, 1, size, buffer->stream) == size ? 0 : fail_memory(error);
}

/* The caller frees `*data`, also after a failure. */
static int download_to_memory(struct client *client, const char *route, const char *body,
                              size_t limit, char **data, size_t *size, struct error *error)
{
    AUTO_FCLOSE FILE *stream = open_memstream(data, size);
    if (!stream)
        return fail_memory(error);
    return client_stream(client, body ? "POST" : "GET", route, body, receive_in_memory,
                         &(struct buffer){stream, limit}, error);
}

int download_diagnose(struct client *client, const char *digest, struct error *error)
{
    char route[ROUTE_MAX];
    struct error unanswered;
    if (error->code != EINVAL && error->code != EIO)
        return -1;
    TEXT_PUT(route, "/v1/checks/%s", digest);
    BE_PATIENT(client);
    AUTO_JSON json_object *reply = client_post(client, route, NULL, &unanswered);
    if (json_flag(reply, "is_damaged"))
        return fail_code(error, ENODATA, "the stored copy is damaged or missing (blob %s)", digest);
    if (!reply && unanswered.code == EAGAIN)
        *error = unanswered;
    return -1;
}

static int download_blob_once(struct client *client, const char *digest, const char *store,
                              struct error *error)
{
    char route[ROUTE_MAX];
    char found[DIGEST_SIZE];
    TEXT_PUT(route, "/v1/blobs/%s/0", digest);
    AUTO_FREE char *data = NULL;
    size_t size;
    if (download_to_memory(client, route, NULL, JSON_BLOB_MAX, &data, &size, error) < 0)
        return -1;
    digest_of(found, data, size);
    if (!text_equal(found, digest))
        return fail_code(error, EIO, "the download has another digest");
    AUTO_BATCH struct batch batch = {0};
    return blobs_add_bytes(store, data, size, &batch, error) < 0 ? -1 : batch_commit(&batch, error);
}

int download_blob(struct client *client, const char *digest, const char *store, struct error *error)
{
    if (blobs_claim(store, digest) || download_blob_once(client, digest, store, error) == 0 ||
        (error->code == EIO && download_blob_once(client, digest, store, error) == 0))
        return 0;
    return download_diagnose(client, digest, error);
}

int download_bundle(struct client *client, json_object *digests, struct bundle *bundle,
                    struct error *error)
{
    return download_to_memory(client, "/v1/bundles", json_line(digests), BUNDLE_BYTES_MAX,
                              &bundle->data, &bundle->size, error);
}

static int get_pieces(struct client *client, const char *route, struct pieces *pieces,
                      struct error *error)
{
    int status = download_to_memory(client, route, NULL, PIECES_BYTES_MAX, &pieces->data,
                                    &pieces->size, error);
    return status < 0 && error->code != EINVAL ? -1 : 0;
}

int download_pieces(struct client *client, const char *digest, struct pieces *pieces,
                    struct error *error)
{
    char route[ROUTE_MAX];
    TEXT_PUT(route, "/v1/pieces/%s", digest);
    return get_pieces(client, route, pieces, error);
}

int download_list_pieces(struct client *client, const char *digest, struct pieces *pieces,
                         struct error *error)
{
    char route[ROUTE_MAX];
    TEXT_PUT(route, "/v1/list-pieces/%s", digest);
    return get_pieces(client, route, pieces, error);
}
