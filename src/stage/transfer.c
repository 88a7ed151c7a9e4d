#include "stage/transfer.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/text.h"
#include "stage/blobs.h"

#define SMALL_FILE_BYTES (256 << 10)

/* Appends what `fd` lacks of a blob. If the whole is wrong, it is emptied for another try. */
static int fetch_rest(struct client *client, const char *expected, int64_t size, int fd,
                      struct error *error)
{
    char route[ROUTE_MAX];
    char digest[DIGEST_SIZE];
    AUTO(follower_release) struct follower follower = {0};
    int64_t have = lseek(fd, 0, SEEK_END);
    TEXT_PUT(route, "/v1/blobs/%s/%" PRId64, expected, have);
    if (have < size && client_download(client, route, fd, size - have, &follower, error) < 0)
        return -1;
    if (follower_finish(&follower, fd, digest) < 0)
        return fail_errno(error, "cannot read a download");
    if (strcmp(digest, expected) == 0)
        return 0;
    if (ftruncate(fd, 0) < 0)
        return fail_errno(error, "cannot discard a damaged download");
    return fail_code(error, have > 0 ? EAGAIN : EIO, "the download has another digest");
}

int transfer_fetch_blob(struct client *client, const char *digest, const char *store,
                        struct error *error)
{
    char stored[DIGEST_SIZE];
    if (blobs_claim(store, digest))
        return 0;
    AUTO_CLOSE int fd = open(store, O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
    if (fd < 0)
        return fail_errno(error, "cannot write in %s", store);
    if (fetch_rest(client, digest, INT32_MAX, fd, error) < 0)
        return -1;
    return blobs_add_file(store, fd, INT64_MAX, stored, error) < 0 ? -1 : 0;
}

static int fetch_entry(struct client *client, const struct entry *entry, const struct tree *tree,
                       struct error *error)
{
    if (tree_make_room(tree, entry, error) < 0)
        return -1;
    if (entry->is_folder)
        return 0;
    AUTO_CLOSE int fd =
        tree_open(tree, entry->path, O_RDWR | O_CREAT, entry->mode | S_IRUSR | S_IWUSR, error);
    if (fd < 0)
        return -1;
    return fetch_rest(client, entry->digest, entry->size, fd, error) < 0
               ? fail_in(error, "%s", entry->path)
               : 0;
}

int transfer_fetch_tree(struct client *client, const struct manifest *manifest,
                        const struct tree *tree, struct error *error)
{
    for (size_t i = 0; i < manifest->count; i++)
        if (fetch_entry(client, &manifest->entries[i], tree, error) < 0)
            return -1;
    return 0;
}

static int upload(struct client *client, const char *digest, int fd, int64_t total,
                  struct error *error)
{
    /* A large file starts with an empty request, which asks how much is there already. */
    int64_t size = total > SMALL_FILE_BYTES ? 0 : total;
    int64_t offset = 0;
    do {
        char route[ROUTE_MAX];
        if (lseek(fd, 0, SEEK_END) < total)
            return fail_code(error, EINVAL, "a file shrank while it was being sent");
        TEXT_PUT(route, "/v1/blobs/%s/%" PRId64 "/%" PRId64, digest, total, offset);
        AUTO_JSON json_object *reply = client_upload(client, route, fd, offset, size, error);
        if (!reply)
            return -1;
        offset = json_integer(reply, "have");
        size = total - offset;
    } while (size > 0);
    return 0;
}

static int upload_stored(struct client *client, const char *store, const char *digest,
                         struct error *error)
{
    int64_t size;
    AUTO_CLOSE int fd = blobs_open(store, digest, &size, error);
    return fd < 0 ? -1 : upload(client, digest, fd, size, error);
}

static int upload_entry(struct client *client, const struct entry *entry, const char *store,
                        const struct tree *tree, struct error *error)
{
    if (!tree)
        return upload_stored(client, store, entry->digest, error);
    AUTO_CLOSE int fd = tree_open(tree, entry->path, O_RDONLY, 0, error);
    return fd < 0 ? -1 : upload(client, entry->digest, fd, entry->size, error);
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
        JSON_FOREACH (item, missing) {
            size_t index = (size_t)json_object_get_int64(item);
            if (index < manifest.count
                    ? upload_entry(client, &manifest.entries[index], store, tree, error) < 0
                    : upload_stored(client, store, digest, error) < 0)
                return -1;
        }
    }
}
