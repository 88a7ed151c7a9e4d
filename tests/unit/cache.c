/* A node's cache, the pieces of files, and the list of holders. */
#include "tests/unit/check.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "lib/base/file.h"
#include "lib/base/thread.h"
#include "lib/slurm/holders.h"
#include "lib/stage/cache.h"
#include "lib/stage/cache_folder.h"
#include "lib/stage/pieces.h"

#define BLOCK 4096L
#define MEBIBYTE (1L << 20)
#define IN_FOLDER(test) cmocka_unit_test_setup_teardown(test, open_cache, remove_cache)

static struct error error;
static char folder[PATH_MAX];
static struct cache *cache;

static int open_cache(void **state __attribute__((unused)))
{
    TEXT_PUT(folder, "/tmp/eros-cache-XXXXXX");
    return !mkdtemp(folder) || chdir(folder) || !(cache = cache_open("cache", 3 * BLOCK));
}

static int remove_cache(void **state __attribute__((unused)))
{
    cache_close(cache);
    return folder_remove(folder, &error);
}

/* Blobs are called a to f. */
static const char *digest(char name)
{
    static _Thread_local char text[DIGEST_SIZE];
    return memset(text, name, DIGEST_SIZE - 1);
}

static bool fill(struct loan *loan, char name, int64_t size, const atomic_bool *give_up)
{
    if (!cache_borrow(loan, cache, digest(name), size, give_up))
        return false;
    AUTO_CLOSE int fd = loan_open(loan);
    return ftruncate(fd, size) == 0;
}

static bool put(char name, int64_t size)
{
    AUTO_LOAN struct loan loan = {0};
    return fill(&loan, name, size, NULL);
}

static void assert_held(const char *expected)
{
    char names[8] = "";
    for (const char *name = "abcdef"; *name; name++) {
        AUTO_CLOSE int fd = cache_peek(cache, digest(*name));
        if (fd >= 0)
            TEXT_APPEND(names, "%c", *name);
    }
    assert_string_equal(names, expected);
}

TEST(the_least_recently_used_goes_first)
{
    assert_true(put('a', 1) && put('b', BLOCK) && put('c', 1));
    assert_int_equal(cache_horizon(cache), 0);
    assert_int_equal(cache_touch(cache, digest('a')), 1);
    assert_true(put('d', 1));
    assert_held("acd");
    assert_true(put('e', BLOCK + 1));
    assert_held("de");
    assert_true(cache_horizon(cache) > 0);
}

TEST(what_cannot_fit_evicts_nothing)
{
    assert_true(put('a', BLOCK));
    assert_false(put('b', 3 * BLOCK + 1));
    assert_held("a");
}

TEST(what_is_lent_stays_and_has_one_writer)
{
    AUTO_LOAN struct loan loan = {0};
    assert_true(fill(&loan, 'a', 2 * BLOCK, NULL));
    assert_false(put('a', 2 * BLOCK) || put('b', 2 * BLOCK));
    assert_true(put('c', 1) && put('d', 1));
    assert_held("ad");
    cache_return(&loan);
    assert_true(put('b', 3 * BLOCK));
    assert_held("b");
}

static void *fetch_unless_there(void *fetches)
{
    static const atomic_bool never;
    AUTO_LOAN struct loan loan = {0};
    if (!cache_borrow(&loan, cache, digest('a'), BLOCK, &never))
        return NULL;
    AUTO_CLOSE int fd = loan_open(&loan);
    if (lseek(fd, 0, SEEK_END) == 0 && sched_yield() == 0 && ftruncate(fd, BLOCK) == 0)
        ++*(atomic_int *)fetches;
    return fetches;
}

TEST(of_many_that_ask_at_once_one_fetches)
{
    atomic_int fetches = 0;
    pthread_t threads[32];
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        assert_int_equal(pthread_create(&threads[i], NULL, fetch_unless_there, &fetches), 0);
    for (size_t i = 0; i < COUNT_OF(threads); i++) {
        void *served;
        pthread_join(threads[i], &served);
        assert_non_null(served);
    }
    assert_int_equal(fetches, 1);
}

TEST(a_restart_keeps_the_order_and_takes_up_a_smaller_cap)
{
    struct stat status;
    assert_true(put('a', 1) && put('b', 1) && put('c', 1));
    AUTO_CLOSE int fd = cache_peek(cache, digest('b'));
    assert_false(futimens(fd, (struct timespec[]){{1, 0}, {1, 0}}) || chmod("cache", 0755) ||
                 file_replace("cache/stray", "x", 1, 0600, &error));
    cache_close(cache);
    cache = cache_open("cache", 2 * BLOCK);
    assert_held("ac");
    assert_int_equal(stat("cache/stray", &status), -1);
    assert_int_equal(stat("cache", &status), 0);
    assert_int_equal(status.st_mode, S_IFDIR | 0700);
    cache_close(cache);
    cache = cache_open("cache", 0);
    assert_held("");
    assert_false(put('a', 1));
}

/* Leaves it pinned, with a file of this size in it. */
static void put_folder(char name, const char *pin, size_t size)
{
    static const atomic_bool never;
    static const char zeros[4 * BLOCK];
    char path[PATH_MAX];
    AUTO_LOAN struct loan loan = {0};
    assert_true(cache_borrow_folder(&loan, cache, digest(name), &never));
    cache_path(path, cache, digest(name), "data");
    assert_int_equal(file_replace(path, zeros, size, 0600, &error), 0);
    assert_int_equal(loan_pin(&loan, pin, &error), 0);
}

TEST(a_folder_stays_until_its_last_pin_is_gone_also_over_a_restart)
{
    put_folder('a', "first", 1);
    put_folder('a', "second", 1);
    cache_close(cache);
    cache = cache_open("cache", 3 * BLOCK);
    assert_true(put('b', BLOCK) && put('c', BLOCK) && put('d', BLOCK));
    assert_held("acd");
    assert_false(put('e', 3 * BLOCK));
    cache_unpin(cache, "first", false);
    cache_drop(cache, digest('a'));
    assert_held("acd");
    cache_unpin(cache, "second", false);
    assert_true(put('e', 3 * BLOCK));
    assert_held("e");
}

TEST(a_folder_that_a_job_has_filled_counts_with_what_it_holds)
{
    assert_true(put('b', BLOCK));
    put_folder('a', "pin", 4 * BLOCK);
    cache_give_way(cache);
    assert_held("ab");
    cache_unpin(cache, "pin", true);
    cache_give_way(cache);
    assert_held("");
    assert_int_equal(rmdir("cache.old"), -1);
    cache_folders_remove("cache.old");
    assert_int_equal(rmdir("cache.old"), 0);
}

TEST(a_link_is_not_taken_for_the_folder)
{
    cache_close(cache);
    assert_false(mkdir("other", 0755) || symlink("other", "link") ||
                 file_replace("other/file", "x", 1, 0600, &error));
    cache = cache_open("link", 3 * BLOCK);
    assert_false(put('a', 1));
    assert_int_equal(access("other/file", F_OK), 0);
}

static void cut(struct pieces *pieces, const char *data, int64_t size)
{
    AUTO_CLOSE int fd = memfd_create("file", 0);
    assert_false(file_write_all(fd, data, (size_t)size) || pieces_cut(pieces, fd, &error));
}

/* Checks that the spans give the new file. Returns their number, and the bytes that are to be sent.
 */
static int match(const char *old, int64_t old_size, const char *new, int64_t size, int64_t *sent)
{
    AUTO_PIECES struct pieces had = {0};
    AUTO_PIECES struct pieces wanted = {0};
    AUTO_STOCK struct stock stock = {0};
    cut(&had, old, old_size);
    cut(&wanted, new, size);
    stock_add(&stock, "old", &had);
    AUTO_FREE struct span *spans = stock_match(&stock, &wanted, size);
    int count = 0;
    for (int64_t at = *sent = 0; at < size; at = spans[count++].end) {
        const struct span *span = &spans[count];
        assert_in_range(span->end, at + 1, size);
        if (span->source)
            assert_memory_equal(new + at, old + at + span->shift, span->end - at);
        else
            *sent += span->end - at;
    }
    return count;
}

TEST(an_insertion_and_a_change_cost_only_the_pieces_around_them)
{
    int64_t size = 24 * MEBIBYTE;
    int64_t sent;
    AUTO_FREE char *old = calloc(1, (size_t)size);
    AUTO_FREE char *new = calloc(1, (size_t)size + 3);
    assert_int_equal(match(old, size, new, size, &sent), 1);
    assert_int_equal(sent, 0);
    unsigned short seed[3] = {1, 2, 3};
    for (int64_t i = 0; i < size; i++)
        old[i] = (char)(nrand48(seed) >> 20);
    assert_int_equal(match(old, size, new, size, &sent), 1);
    assert_int_equal(sent, size);
    memcpy(new + 3, old, (size_t)size);
    new[size / 2] ^= 1;
    assert_int_equal(match(old, size, new, size + 3, &sent), 4);
    assert_in_range(sent, 4, 2 * MEBIBYTE);
}

static void note(const char *node, const char *key, int64_t began, int64_t horizon)
{
    assert_int_equal(holders_note(".", &(struct holding){node, key, began, horizon}, &error), 0);
}

static const char *holders_of(const char *key)
{
    static char list[HOLDERS_LIST_SIZE];
    AUTO_JSON json_object *holders = holders_load(".");
    return holders_list(list, holders, key);
}

TEST(holders_are_named_until_they_have_evicted_the_inputs)
{
    assert_string_equal(holders_of("k"), "");
    note("b", "k", 10, 0);
    note("a", "k", 10, 0);
    note("b", "k", 20, 0);
    assert_string_equal(holders_of("k"), "b,a");
    assert_string_equal(holders_of(""), "");
    note("a", "", 30, 15);
    note("b", "", 30, 15);
    assert_string_equal(holders_of("k"), "b");
    for (char key[2] = {1}; key[0] < 'k'; key[0]++) {
        note("a", key, 40, 0);
        note("a", (char[]){key[0], key[0], '\0'}, 40, 0);
    }
    assert_string_equal(holders_of("k"), "");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        IN_FOLDER(the_least_recently_used_goes_first),
        IN_FOLDER(what_cannot_fit_evicts_nothing),
        IN_FOLDER(what_is_lent_stays_and_has_one_writer),
        IN_FOLDER(of_many_that_ask_at_once_one_fetches),
        IN_FOLDER(a_restart_keeps_the_order_and_takes_up_a_smaller_cap),
        IN_FOLDER(a_folder_stays_until_its_last_pin_is_gone_also_over_a_restart),
        IN_FOLDER(a_folder_that_a_job_has_filled_counts_with_what_it_holds),
        IN_FOLDER(a_link_is_not_taken_for_the_folder),
        IN_FOLDER(an_insertion_and_a_change_cost_only_the_pieces_around_them),
        IN_FOLDER(holders_are_named_until_they_have_evicted_the_inputs),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
