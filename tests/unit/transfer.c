/* Offers and fetches between two stores, through the real routes. */
#include "tests/unit/folder.h"

#include <errno.h>
#include <fcntl.h>

#include "lib/base/clock.h"
#include "lib/base/thread.h"
#include "lib/stage/blob_routes.h"
#include "lib/stage/blobs.h"
#include "lib/stage/download.h"
#include "lib/stage/fetch.h"
#include "lib/stage/offer.h"
#include "lib/stage/transfer.h"
#include "tests/unit/loopback.h"

#define FAR_STORE "far/blobs"
#define LARGE_BYTES (24 << 20)
#define STALL_SECONDS 1.0

static const struct tree home = {.root = "home"};
static const atomic_bool never;
static struct client client;
static struct progress progress;
static char earlier[DIGEST_SIZE];
static atomic_int damage_count;
static _Atomic double flush_seconds;
static int64_t sent_bytes;
static int64_t received_bytes;
static bool was_half_done;

static int handle_offer(void *context, struct request *request, struct error *failure)
{
    (void)context;
    AUTO_MANIFEST struct manifest manifest = {0};
    if (offer_list_missing(FAR_STORE, json_text(request->json, "manifest"), &manifest,
                           request->reply, failure) < 0)
        return -1;
    return offer_name_earlier(FAR_STORE, json_text(request->json, "earlier"), request->reply,
                              failure);
}

static int handle_slow_put(void *context, struct request *request, struct error *failure)
{
    if (request->state && request->body_size == 0)
        clock_sleep(flush_seconds);
    return handle_blob_put(context, request, failure);
}

static const struct route routes[] = {
    {"POST", "/offer", ROOT_ONLY, handle_offer},
    {"GET", "/v1/blobs/*/*", ROOT_ONLY, handle_blob_get},
    {"PUT", "/v1/blobs/*/*/*", ROOT_UPLOADS, handle_slow_put},
    {"GET", "/v1/blobs/*/*/*", ROOT_ONLY, handle_blob_range},
    {"POST", "/v1/blobs/*/*/*", ROOT_ONLY, handle_blob_splice},
    {"POST", "/v1/checks/*", ROOT_ONLY, handle_blob_check},
    {"GET", "/v1/pieces/*", ROOT_ONLY, handle_pieces_get},
    {"PUT", "/v1/pieces/*", ROOT_ONLY, handle_pieces_put},
    {"POST", "/v1/bundles", ROOT_ONLY, handle_bundle_get},
    {"PUT", "/v1/bundles", ROOT_ONLY, handle_bundle_put},
    {0},
};

static void count_damage(void *count)
{
    ++*(atomic_int *)count;
}

static void count_bytes(const struct client *by, bool outgoing, size_t size)
{
    (void)by;
    *(outgoing ? &sent_bytes : &received_bytes) += (int64_t)size;
    was_half_done |= progress.total >= LARGE_BYTES && progress.done > LARGE_BYTES / 3 &&
                     progress.done < LARGE_BYTES / 2;
}

static int start_server(void **state __attribute__((unused)))
{
    blob_routes_use(FAR_STORE, count_damage, &damage_count);
    client = client_for_host("127.0.0.1", loopback_serve(routes));
    client.abandon = &never;
    client.on_bytes = count_bytes;
    return 0;
}

static void write_noise(const char *path, off_t offset, size_t size)
{
    AUTO_FREE char *noise = malloc(size);
    AUTO_CLOSE int fd = open(path, O_WRONLY | O_CREAT, 0644);
    arc4random_buf(noise, size);
    assert_int_equal(pwrite(fd, noise, size, offset), size);
}

static void spoil(const char *store, const char *digest)
{
    AUTO_FREE char *path = text_format("%s/%s", store, digest);
    write_noise(path, 0, 16);
}

/* Of "large" and "small", in that order, after the root. */
struct commit {
    struct manifest files;
    char digest[DIGEST_SIZE];
};

#define AUTO_COMMIT AUTO(commit_release)

static void commit_release(struct commit *commit)
{
    manifest_release(&commit->files);
}

static struct commit commit_home(void)
{
    struct commit commit = {0};
    assert_int_equal(tree_capture(&home, ".", STORE, &commit.files, &error), 0);
    assert_int_equal(blobs_add_manifest(STORE, &commit.files, commit.digest, &error), 0);
    return commit;
}

static struct commit commit_new(size_t large_bytes)
{
    assert_int_equal(folder_create(FAR_STORE, 0700, &error), 0);
    *earlier = '\0';
    damage_count = 0;
    write_noise("home/large", 0, large_bytes);
    write_noise("home/small", 0, 100);
    return commit_home();
}

/* These return the error's code, or 0. */
static int offer(const struct commit *commit, const struct tree *tree)
{
    AUTO_JSON json_object *body = json_object_new_object();
    json_set_text(body, "manifest", commit->digest);
    json_set_text(body, "earlier", earlier);
    sent_bytes = 0;
    return transfer_offer(&client, "/offer", body, STORE, tree, &progress, &error) < 0 ? error.code
                                                                                       : 0;
}

static int fetch_copy(const struct commit *commit, struct fetch fetch)
{
    assert_int_equal(folder_remove("copy", &error), 0);
    assert_int_equal(mkdir("copy", 0700), 0);
    fetch.cache = cache_open("cache", 0);
    received_bytes = 0;
    int status = fetch_tree(&fetch, &commit->files, &(struct tree){.root = "copy"}, &error);
    cache_close(fetch.cache);
    return status < 0 ? error.code : 0;
}

TEST(only_changed_pieces_travel_in_either_direction)
{
    AUTO_COMMIT struct commit first = commit_new(LARGE_BYTES);
    assert_int_equal(offer(&first, NULL), 0);
    assert_true(was_half_done);
    assert_int_equal(progress.total, progress.done);
    write_noise("home/large", LARGE_BYTES / 2, 1000);
    AUTO_COMMIT struct commit second = commit_home();
    TEXT_PUT(earlier, "%s", first.digest);
    assert_int_equal(offer(&second, NULL), 0);
    assert_in_range(sent_bytes, 1000, LARGE_BYTES / 4);
    assert_int_equal(blobs_check(FAR_STORE, second.files.entries[1].digest, &error), 0);

    spoil(STORE, second.files.entries[1].digest);
    AUTO_JSON json_object *old = manifest_large_files(&first.files, PIECES_LEAST_FILE_BYTES);
    assert_int_equal(fetch_copy(&second, (struct fetch){&client, .earlier = old, .store = STORE}),
                     0);
    assert_in_range(received_bytes, 1000, LARGE_BYTES / 4);
}

TEST(a_rotten_earlier_file_only_costs_time)
{
    AUTO_COMMIT struct commit first = commit_new(LARGE_BYTES);
    assert_int_equal(offer(&first, NULL), 0);
    spoil(FAR_STORE, first.files.entries[1].digest);
    write_noise("home/large", LARGE_BYTES / 2, 1000);
    AUTO_COMMIT struct commit second = commit_home();
    TEXT_PUT(earlier, "%s", first.digest);
    assert_int_equal(offer(&second, NULL), 0);
}

TEST(a_sender_tells_of_its_own_rot)
{
    for (size_t i = 1; i <= 2; i++) {
        AUTO_COMMIT struct commit commit = commit_new(1 << 20);
        spoil(STORE, commit.files.entries[i].digest);
        assert_int_equal(offer(&commit, NULL), ENODATA);
        assert_false(blobs_claim(STORE, commit.files.entries[i].digest));
        assert_int_equal(offer(&commit, NULL), ENODATA);
        spoil("home", commit.files.entries[i].path);
        assert_int_equal(offer(&commit, &home), ENODATA);
    }
}

TEST(a_source_checks_what_comes_wrong_and_takes_it_again)
{
    AUTO_COMMIT struct commit commit = commit_new(1 << 20);
    for (size_t i = 1; i <= 2; i++) {
        assert_int_equal(offer(&commit, NULL), 0);
        spoil(FAR_STORE, commit.files.entries[i].digest);
        assert_int_equal(fetch_copy(&commit, (struct fetch){.client = &client}), ENODATA);
        assert_int_equal(fetch_copy(&commit, (struct fetch){.client = &client}), ENODATA);
    }
    spoil(FAR_STORE, commit.digest);
    assert_int_equal(download_blob(&client, commit.digest, "copy", &error), -1);
    assert_int_equal(error.code, ENODATA);
    assert_int_equal(damage_count, 5);
    assert_int_equal(offer(&commit, NULL), 0);
    assert_int_equal(fetch_copy(&commit, (struct fetch){.client = &client}), 0);
}

TEST(a_store_alone_fills_a_tree_while_it_is_sound)
{
    AUTO_COMMIT struct commit commit = commit_new(1 << 20);
    assert_int_equal(fetch_copy(&commit, (struct fetch){.store = STORE}), 0);
    spoil(STORE, commit.files.entries[2].digest);
    assert_int_equal(fetch_copy(&commit, (struct fetch){.store = STORE}), ENODATA);
}

TEST(a_sender_waits_for_a_receiver_that_is_at_work)
{
    AUTO_COMMIT struct commit commit = commit_new(1 << 20);
    client.stall_timeout = STALL_SECONDS;
    flush_seconds = 3.5 * STALL_SECONDS;
    int code = offer(&commit, NULL);
    client.stall_timeout = 0;
    flush_seconds = 0;
    assert_int_equal(code, 0);
}

/* Reads for three stalls' time, too slowly to empty the sender's socket, and never answers. */
static void *read_slowly(void *listener)
{
    static char block[1 << 16];
    int fd = accept(*(int *)listener, NULL, NULL);
    for (int i = 0; fd >= 0 && i < 30 && read(fd, block, sizeof block) > 0; i++)
        clock_sleep(STALL_SECONDS / 10);
    *(int *)listener = fd;
    return NULL;
}

TEST(an_upload_stalls_only_when_nothing_arrives)
{
    int port;
    pthread_t reader;
    AUTO_CLOSE int listener = loopback_listen(&port);
    AUTO_CLOSE int connection = listener;
    write_noise("home/large", 0, 3 << 20);
    AUTO_CLOSE int fd = open("home/large", O_RDONLY);
    struct client slow = client_for_host("127.0.0.1", port);
    slow.stall_timeout = STALL_SECONDS;
    double began = clock_seconds();
    assert_int_equal(pthread_create(&reader, NULL, read_slowly, &connection), 0);
    assert_null(client_upload(&slow, "/", fd, 0, 3 << 20, &error));
    assert_true(clock_seconds() - began > 3 * STALL_SECONDS);
    assert_int_equal(error.code, EAGAIN);
    pthread_join(reader, NULL);
    client_release(&slow);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        IN_FOLDER(only_changed_pieces_travel_in_either_direction),
        IN_FOLDER(a_rotten_earlier_file_only_costs_time),
        IN_FOLDER(a_sender_tells_of_its_own_rot),
        IN_FOLDER(a_source_checks_what_comes_wrong_and_takes_it_again),
        IN_FOLDER(a_store_alone_fills_a_tree_while_it_is_sound),
        IN_FOLDER(a_sender_waits_for_a_receiver_that_is_at_work),
        IN_FOLDER(an_upload_stalls_only_when_nothing_arrives),
    };
    return cmocka_run_group_tests(tests, start_server, NULL);
}
