#include "lib/stage/fetch.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>

#include "lib/base/clock.h"
#include "lib/base/text.h"
#include "lib/stage/blobs.h"
#include "lib/stage/bundle.h"
#include "lib/stage/download.h"

/* To abandon a request would waste what is in flight, so those of fetch_ahead() are short. */
#define AHEAD_BYTES (16 << 20)
#define LEAST_PAUSE_SECONDS 0.025
#define MOST_PAUSE_SECONDS 0.4

struct tree_fetch {
    struct fetch *fetch;
    struct manifest cached; /* the files that go through the cache */
    struct stock stock;
    bool has_stock;
};

static void tree_fetch_release(struct tree_fetch *run)
{
    manifest_release(&run->cached);
    stock_release(&run->stock);
}

/* ext4 writes out a file that has been cut to nothing when it is closed, even if it was new. */
static int make_empty(int fd)
{
    return lseek(fd, 0, SEEK_END) == 0 ? 0 : ftruncate(fd, 0);
}

static int open_stored(const struct fetch *fetch, const char *digest)
{
    struct error absent;
    int64_t size;
    return fetch->store ? blobs_open(fetch->store, digest, &size, &absent) : -1;
}

static int open_earlier(const struct fetch *fetch, const char *digest)
{
    int fd = open_stored(fetch, digest);
    return fd >= 0 ? fd : cache_peek(fetch->cache, digest);
}

/* Of a tree that is too large only the start is cached, or its end would evict that every time. */
static int choose_cached(struct tree_fetch *run, const struct manifest *manifest,
                         struct error *error)
{
    struct fetch *fetch = run->fetch;
    int64_t room = cache_capacity(fetch->cache);
    for (size_t i = 0; i < manifest->count; i++) {
        const struct entry *entry = &manifest->entries[i];
        if (!entry_is_file(entry) || entry->size == 0 ||
            (fetch->store && blobs_claim(fetch->store, entry->digest)))
            continue;
        if (cache_touch(fetch->cache, entry->digest) < entry->size &&
            (entry->size > room || !fetch->client))
            continue;
        room -= cache_footprint(entry->size);
        fetch->kept_bytes += entry->size;
        if (manifest_add(&run->cached, entry, error) < 0)
            return -1;
    }
    return 0;
}

/* Small files that one request is to bring. */
struct bundle_request {
    struct bundle plan;
    struct loan loans[BUNDLE_FILES_MAX];
    const struct entry *entries[BUNDLE_FILES_MAX];
};

static void request_release(struct bundle_request *request)
{
    for (int i = 0; i < request->plan.count; i++)
        cache_return(&request->loans[i]);
    request->plan = (struct bundle){0};
}

static int send_request(struct bundle_request *request, struct client *client, struct error *error)
{
    AUTO_JSON json_object *digests = json_object_new_array();
    for (int i = 0; i < request->plan.count; i++)
        json_append(digests, json_object_new_string(request->entries[i]->digest));
    AUTO_BUNDLE struct bundle bundle = {0};
    /* What has arrived of a broken one is kept, or a slow link might never get further. */
    int status = request->plan.count > 0 ? download_bundle(client, digests, &bundle, error) : 0;
    const char *rest = bundle.data;
    const char *blob;
    size_t size;
    for (int i = 0; i < request->plan.count && bundle_next(&rest, &bundle.size, &blob, &size);
         i++) {
        AUTO_CLOSE int fd =
            (int64_t)size == request->entries[i]->size ? loan_open(&request->loans[i]) : -1;
        if (fd >= 0 && make_empty(fd) == 0)
            file_write_all(fd, blob, size);
    }
    request_release(request);
    return status;
}

/* A file that another thread is fetching, or that does not arrive, is left to fetch_entry(). */
static int fetch_small_files(const struct tree_fetch *run, struct error *error)
{
    const struct fetch *fetch = run->fetch;
    AUTO(request_release) struct bundle_request request = {0};
    for (size_t i = 0; i < run->cached.count; i++) {
        const struct entry *entry = &run->cached.entries[i];
        struct bundle probe = request.plan;
        if (entry->size > SMALL_FILE_BYTES)
            continue;
        if (!bundle_plan(&probe, entry->size) && send_request(&request, fetch->client, error) < 0)
            return -1;
        struct loan *loan = &request.loans[request.plan.count];
        if (!cache_borrow(loan, fetch->cache, entry->digest, entry->size, NULL))
            continue;
        request.entries[request.plan.count] = entry;
        if (cache_touch(fetch->cache, entry->digest) == entry->size)
            cache_return(loan);
        else
            bundle_plan(&request.plan, entry->size);
    }
    return send_request(&request, fetch->client, error);
}

static void index_earlier_files(struct tree_fetch *run)
{
    run->has_stock = true;
    JSON_FOREACH (item, run->fetch->earlier) {
        const char *digest = json_object_get_string(item);
        struct error unreadable;
        AUTO_PIECES struct pieces pieces = {0};
        AUTO_CLOSE int fd = open_earlier(run->fetch, digest);
        if (fd >= 0 && ((run->fetch->store && pieces_load(&pieces, run->fetch->store, digest)) ||
                        pieces_cut(&pieces, fd, &unreadable) == 0))
            stock_add(&run->stock, digest, &pieces);
    }
}

/* Takes what it can from files that are here, and downloads what lies between. */
static int patch(struct tree_fetch *run, const struct entry *entry, struct incoming_file *incoming,
                 struct error *error)
{
    struct client *client = run->fetch->client;
    if (entry->size < PIECES_LEAST_FILE_BYTES || incoming->have >= entry->size ||
        json_count(run->fetch->earlier) == 0)
        return 0;
    AUTO_PIECES struct pieces wanted = {0};
    if (download_pieces(client, entry->digest, &wanted, error) < 0)
        return -1;
    if (wanted.size > 0 && !run->has_stock)
        index_earlier_files(run);
    AUTO_FREE struct span *spans = stock_match(&run->stock, &wanted, entry->size);
    for (const struct span *span = spans; span && incoming->have < entry->size; span++) {
        AUTO_CLOSE int source = span->source ? open_earlier(run->fetch, span->source) : -1;
        if (source >= 0 && incoming_file_take(incoming, source, span->shift, span->end, error) < 0)
            return -1;
        if (download_until(client, entry->digest, span->end, incoming, error) < 0)
            return -1;
        if (incoming->have < span->end)
            break;
    }
    return 0;
}

/* Makes `fd` the blob, and `copy` too unless it is NO_COPY. Returns 1 if it came out wrong. */
static int complete(struct tree_fetch *run, const struct entry *entry, int fd, int copy,
                    bool may_patch, struct error *error)
{
    AUTO_INCOMING_FILE struct incoming_file incoming = incoming_file_open(fd, copy);
    if (copy != NO_COPY && make_empty(copy) < 0)
        return fail_errno(error, "cannot store a download");
    if (!run->fetch->client && incoming.have < entry->size)
        return fail_code(error, ENODATA, "this node has no sound copy");
    if ((may_patch && patch(run, entry, &incoming, error) < 0) ||
        download_until(run->fetch->client, entry->digest, entry->size, &incoming, error) < 0)
        return -1;
    return incoming_file_finish(&incoming, entry->digest, error);
}

static int complete_or_redo(struct tree_fetch *run, const struct entry *entry, int fd, int copy,
                            struct error *error)
{
    int status = complete(run, entry, fd, copy, true, error);
    if (status > 0)
        status = complete(run, entry, fd, copy, false, error);
    if (status > 0)
        status = fail_code(error, EIO, "the download has another digest");
    if (status < 0 && run->fetch->client)
        return download_diagnose(run->fetch->client, entry->digest, error);
    return status;
}

/* Returns 1 if the cache has no room for it. */
static int fetch_through_cache(struct tree_fetch *run, const struct entry *entry, int copy,
                               struct error *error)
{
    const struct fetch *fetch = run->fetch;
    static const atomic_bool never = false;
    const atomic_bool *abandon = fetch->client ? fetch->client->abandon : &never;
    AUTO_LOAN struct loan loan = {0};
    if (!cache_borrow(&loan, fetch->cache, entry->digest, entry->size, abandon))
        return *abandon ? fail_code(error, EAGAIN, "it is no longer wanted") : 1;
    AUTO_CLOSE int fd = loan_open(&loan);
    if (fd < 0)
        return 1;
    if (complete_or_redo(run, entry, fd, copy, error) == 0)
        return 0;
    /* Whichever file had no room, the job needs it more than the cache does. */
    return (error->code == ENOSPC || error->code == EDQUOT) && ftruncate(fd, 0) == 0 ? 1 : -1;
}

static bool is_in_place(const struct entry *entry, int fd)
{
    char digest[DIGEST_SIZE];
    return lseek(fd, 0, SEEK_END) == entry->size &&
           digest_file(digest, fd, entry->size, NO_COPY) >= 0 && text_equal(digest, entry->digest);
}

/* Returns 1 if the store has no sound copy. */
static int copy_stored(const struct fetch *fetch, const struct entry *entry, int fd,
                       struct error *error)
{
    char digest[DIGEST_SIZE] = "";
    struct error rot;
    AUTO_CLOSE int blob = open_stored(fetch, entry->digest);
    if (blob < 0)
        return 1;
    AUTO(follower_release) struct follower follower = {0};
    if ((make_empty(fd) < 0 || follower_copy(&follower, blob, INT64_MAX, fd) < 0 ||
         follower_finish(&follower, blob, digest) < 0) &&
        errno != EIO)
        return fail_errno(error, "cannot copy it from %s", fetch->store);
    if (text_equal(digest, entry->digest))
        return 0;
    blobs_check(fetch->store, entry->digest, &rot);
    return make_empty(fd) < 0 ? fail_errno(error, "cannot discard a damaged copy") : 1;
}

/* checkpoint_restore() may have made it read-only since an earlier call. */
static bool is_in_place_read_only(const struct entry *entry, const struct tree *tree)
{
    struct error closed;
    AUTO_CLOSE int fd = tree_open(tree, entry->path, O_RDONLY, 0, &closed);
    return fd >= 0 && is_in_place(entry, fd);
}

static int fetch_entry(struct tree_fetch *run, const struct entry *entry, const struct tree *tree,
                       struct error *error)
{
    if (!entry_is_file(entry))
        return entry->is_folder ? tree_make_room(tree, entry, error) : 0;
    int flags = O_RDWR | O_CREAT | O_APPEND;
    mode_t mode = entry->mode | S_IRUSR | S_IWUSR;
    AUTO_CLOSE int fd = tree_open(tree, entry->path, flags, mode, error);
    if (fd < 0 && error->code == EACCES && is_in_place_read_only(entry, tree))
        return 0;
    if (fd < 0 && (error->code != ENOENT || tree_make_room(tree, entry, error) < 0 ||
                   (fd = tree_open(tree, entry->path, flags, mode, error)) < 0))
        return -1;
    if (is_in_place(entry, fd))
        return 0;
    int status = copy_stored(run->fetch, entry, fd, error);
    if (status > 0 && manifest_find(&run->cached, entry->path))
        status = fetch_through_cache(run, entry, fd, error);
    if (status > 0)
        status = complete_or_redo(run, entry, fd, NO_COPY, error);
    return status < 0 ? fail_in(error, "%s", entry->path) : 0;
}

int fetch_tree(struct fetch *fetch, const struct manifest *manifest, const struct tree *tree,
               struct error *error)
{
    AUTO(tree_fetch_release) struct tree_fetch run = {.fetch = fetch};
    if (choose_cached(&run, manifest, error) < 0 ||
        (fetch->client && fetch_small_files(&run, error) < 0))
        return -1;
    for (size_t i = 0; i < manifest->count; i++)
        if (fetch_entry(&run, &manifest->entries[i], tree, error) < 0)
            return -1;
    return 0;
}

static int fetch_one_ahead(const struct fetch *fetch, const struct entry *entry,
                           const atomic_bool *is_over, struct error *error)
{
    AUTO_LOAN struct loan loan = {0};
    if (!cache_borrow(&loan, fetch->cache, entry->digest, entry->size, is_over))
        return 0;
    AUTO_CLOSE int fd = loan_open(&loan);
    AUTO_INCOMING_FILE struct incoming_file incoming = incoming_file_open(fd, NO_COPY);
    incoming.is_unchecked = true;
    double pause = LEAST_PAUSE_SECONDS;
    while (fd >= 0 && incoming.have < entry->size && !*is_over && !*fetch->client->abandon) {
        int64_t end = MIN(incoming.have + AHEAD_BYTES, entry->size);
        /* erosd refuses until it has begun with this file. */
        if (download_until(fetch->client, entry->digest, end, &incoming, error) < 0 &&
            error->code != EINVAL)
            return -1;
        if (incoming.have < end)
            clock_sleep(pause);
        pause = incoming.have < end ? MIN(2 * pause, MOST_PAUSE_SECONDS) : LEAST_PAUSE_SECONDS;
    }
    return 0;
}

int fetch_ahead(struct fetch *fetch, const struct manifest *manifest, const atomic_bool *is_over,
                struct error *error)
{
    AUTO(tree_fetch_release) struct tree_fetch run = {.fetch = fetch};
    if (choose_cached(&run, manifest, error) < 0)
        return -1;
    for (size_t i = 0; i < run.cached.count && !*is_over; i++)
        if (run.cached.entries[i].size > SMALL_FILE_BYTES &&
            fetch_one_ahead(fetch, &run.cached.entries[i], is_over, error) < 0)
            return -1;
    return 0;
}
