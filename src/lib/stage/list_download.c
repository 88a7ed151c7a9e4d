#include "lib/stage/list_download.h"

#include <string.h>
#include <sys/mman.h>

#include "lib/base/text.h"
#include "lib/stage/blobs.h"
#include "lib/stage/download.h"

#define LEAST_BYTES (64 << 10)
/* Each costs a round trip, and past these the whole arrives sooner. */
#define REQUESTS_MAX 32

static int count_requests(const struct span *spans, int64_t size)
{
    int count = 0;
    for (int64_t end = 0; end < size; end = spans++->end)
        count += !spans->source;
    return count;
}

/* Fills `fd` and returns true, or leaves the manifest to be fetched whole. */
static bool put_together(struct client *client, const char *digest, int earlier, int fd)
{
    struct error error;
    AUTO_PIECES struct pieces wanted = {0};
    AUTO_PIECES struct pieces had = {0};
    AUTO_STOCK struct stock stock = {0};
    if (download_list_pieces(client, digest, &wanted, &error) < 0 ||
        pieces_cut_list(&had, earlier, &error) < 0)
        return false;
    stock_add(&stock, "earlier", &had);
    int64_t size = pieces_covered(&wanted);
    AUTO_FREE struct span *spans = stock_match(&stock, &wanted, size);
    if (!spans || size > JSON_BLOB_MAX || count_requests(spans, size) > REQUESTS_MAX)
        return false;
    AUTO_INCOMING_FILE struct incoming_file incoming = incoming_file_open(fd, NO_COPY);
    for (const struct span *span = spans; incoming.have < size; span++)
        if ((span->source &&
             incoming_file_take(&incoming, earlier, span->shift, span->end, &error) < 0) ||
            download_until(client, digest, span->end, &incoming, &error) < 0 ||
            incoming.have < span->end)
            return false;
    return incoming_file_finish(&incoming, digest, &error) == 0;
}

static void patch_into_store(struct client *client, const char *digest, const char *store,
                             int earlier)
{
    struct error error;
    char found[DIGEST_SIZE] = "";
    AUTO_BATCH struct batch batch = {0};
    AUTO_CLOSE int fd = memfd_create("manifest", MFD_CLOEXEC);
    if (fd >= 0 && put_together(client, digest, earlier, fd) &&
        blobs_add_file(store, fd, lseek(fd, 0, SEEK_END), found, &batch, NULL, &error) >= 0)
        batch_commit(&batch, &error);
}

int download_list(struct client *client, const char *digest, const char *store, struct cache *cache,
                  const char *series, struct error *error)
{
    if (blobs_claim(store, digest))
        return 0;
    char name[DIGEST_SIZE];
    char path[PATH_MAX];
    digest_of(name, series, strlen(series));
    AUTO_CLOSE int earlier = cache_peek(cache, name);
    if (earlier >= 0)
        patch_into_store(client, digest, store, earlier);
    if (download_blob(client, digest, store, error) < 0 ||
        blobs_path(path, store, digest, error) < 0)
        return -1;
    size_t size;
    struct error not_kept;
    AUTO_FREE char *text = file_read(path, JSON_BLOB_MAX, &size, &not_kept);
    if (text && size >= LEAST_BYTES)
        cache_note(cache, name, text, size);
    return 0;
}
