/* `eros fetch` against a mock of erosd, which answers each request for a list with the next one. */
#include "tests/unit/folder.h"

#include <errno.h>

#include "cli/fetch/fetch.h"
#include "lib/stage/blobs.h"
#include "lib/stage/checkpoint.h"
#include "tests/unit/loopback.h"

#define HOME "'is_home':true,'is_in_reach':true"
#define COMING "'is_in_reach':true"
#define AWAY "'is_in_reach':false"
#define PART "{'node':'%s','manifest':'%s'}"
#define ITEM(kind, time, place)                                                                    \
    "{'kind':'" kind "','time':" #time "," place ",'holders':['hb5u'],'parts':[" PART "]}"

static const atomic_bool never;
static struct client client;
static char lists[4][2048];
static atomic_int list_count;
static atomic_int lists_sent;
static atomic_int files_sent;
static atomic_int checks;
static char stale_file[DIGEST_SIZE];
static const char *mended_content;

static int handle_list(void *context, struct request *request, struct error *problem)
{
    (void)context;
    if (!text_equal(request->arguments[0], "12_3"))
        return fail_code(problem, ENOENT, "there is no such job");
    int index = lists_sent++;
    json_set(request->reply, "items",
             json_tokener_parse(lists[index < list_count ? index : list_count - 1]));
    return 0;
}

static int handle_get(void *context, struct request *request, struct error *problem)
{
    (void)context;
    const char *digest = request->arguments[2];
    if (text_equal(digest, stale_file))
        return fail_code(problem, ESTALE, "it is no longer kept");
    files_sent += !text_equal(digest, request->arguments[1]);
    request->reply_fd = blobs_open(STORE, digest, &request->reply_size, problem);
    return request->reply_fd < 0 ? -1 : 0;
}

static int handle_check(void *context, struct request *request, struct error *problem)
{
    (void)context;
    checks++;
    AUTO_FREE char *path = text_format(STORE "/%s", request->arguments[2]);
    return mended_content
               ? file_replace(path, mended_content, strlen(mended_content), 0600, problem)
               : 0;
}

static int start_server(void **state __attribute__((unused)))
{
    static const struct route routes[] = {{"POST", "/v1/kept/*", ANY_USER, handle_list},
                                          {"GET", "/v1/kept/*/*/*", ANY_USER, handle_get},
                                          {"POST", "/v1/kept/*/*/*", ANY_USER, handle_check},
                                          {0}};
    client = client_for_host("127.0.0.1", loopback_serve(routes));
    client.abandon = &never;
    return 0;
}

#define ADD_LIST(format, ...)                                                                      \
    text_put(lists[list_count++], sizeof *lists, "[" format "]", __VA_ARGS__)

/* Commits the home, in which "step" has this content. */
static void commit(char digest[DIGEST_SIZE], const char *step)
{
    AUTO_MANIFEST struct manifest part = {0};
    if (step)
        write_file("home/step", step, 0644);
    assert_int_equal(
        checkpoint_capture(&(struct tree){.root = "home"}, NULL, NULL, STORE, &part, &error), 0);
    assert_int_equal(blobs_add_manifest(STORE, &part, digest, &error), 0);
    list_count = 0;
}

static int fetch(enum wish wish, const char *into)
{
    lists_sent = files_sent = checks = 0;
    return fetch_kept(&(struct kept_job){&client, "12_3"}, wish, into, &error);
}

static mode_t mode_of(const char *path)
{
    struct stat status;
    assert_int_equal(lstat(path, &status), 0);
    return status.st_mode;
}

TEST(a_checkpoint_arrives_as_it_was_written_and_replaces_nothing)
{
    char old[DIGEST_SIZE];
    char new[DIGEST_SIZE];
    AUTO_FREE char *target = text_format("%s/home/step", folder);
    assert_false(symlink(target, "home/latest") || mkdir("home/sub", 0750) || chmod("home", 0700));
    write_file("home/sub/twin", "2", 0440);
    commit(old, "1");
    commit(new, "2");
    ADD_LIST(ITEM("checkpoint", 20, HOME) "," ITEM("checkpoint", 10, HOME), "a", new, "a", old);
    assert_int_equal(folder_remove("home", &error), 0);
    assert_int_equal(fetch(WISH_NEWEST, "deep/out"), 0);
    assert_int_equal(files_sent, 1);
    assert_file("deep/out/latest", "2");
    assert_file("deep/out/sub/twin", "2");
    assert_int_equal(mode_of("deep/out/sub/twin"), S_IFREG | 0440);
    assert_int_equal(mode_of("deep/out"), S_IFDIR | 0700);
    assert_int_equal(fetch(WISH_NEWEST, "deep/out"), 0);
    assert_int_equal(files_sent, 0);

    assert_int_equal(folder_remove("deep/out/sub", &error), 0);
    assert_fails(fetch(WISH_PREVIOUS, "deep/out"), error, "deep/out/step would be replaced");
    assert_int_equal(access("deep/out/sub", F_OK), -1);
    assert_int_equal(symlink("..", "deep/out/sub"), 0);
    assert_fails(fetch(WISH_NEWEST, "deep/out"), error, "deep/out/sub would be replaced");
    assert_int_equal(fetch(WISH_PREVIOUS, "."), 0);
    assert_file("latest", "1");
    assert_int_equal(mode_of("."), S_IFDIR | 0755);
}

TEST(of_a_job_that_commits_it_takes_the_first_that_is_new_enough)
{
    char digests[3][DIGEST_SIZE];
    commit(digests[0], "0");
    commit(digests[1], "1");
    commit(digests[2], "2");
    ADD_LIST(ITEM("checkpoint", 10, COMING) "," ITEM("checkpoint", 10, HOME), "a", digests[1], "a",
             digests[0]);
    ADD_LIST(ITEM("checkpoint", 20, COMING) "," ITEM("checkpoint", 10, HOME), "a", digests[2], "a",
             digests[1]);
    assert_int_equal(fetch(WISH_NEWEST, "out"), 0);
    assert_file("out/step", "1");
}

TEST(what_is_out_of_reach_is_passed_over_or_named)
{
    char old[DIGEST_SIZE];
    char new[DIGEST_SIZE];
    commit(old, "1");
    commit(new, "2");
    ADD_LIST(ITEM("checkpoint", 20, AWAY), "a", new);
    assert_fails(fetch(WISH_NEWEST, "out"), error, "is on hb5u, out of reach");
    assert_fails(fetch(WISH_PREVIOUS, "out"), error, "no previous checkpoint of job 12_3");
    assert_fails(fetch_kept(&(struct kept_job){&client, "7"}, WISH_NEWEST, "out", &error), error,
                 "no such job");
    assert_int_equal(access("out", F_OK), -1);
    list_count = 0;
    ADD_LIST(ITEM("checkpoint", 20, COMING) "," ITEM("checkpoint", 10, HOME), "a", new, "a", old);
    ADD_LIST(ITEM("checkpoint", 20, AWAY) "," ITEM("checkpoint", 10, HOME), "a", new, "a", old);
    assert_int_equal(fetch(WISH_NEWEST, "out"), 0);
    assert_file("out/step", "1");
}

TEST(a_checkpoint_that_is_overtaken_leaves_only_what_the_next_one_shares)
{
    char old[DIGEST_SIZE];
    char new[DIGEST_SIZE];
    write_file("home/common", "both", 0644);
    write_file("home/only", "old", 0644);
    commit(old, "1");
    assert_int_equal(unlink("home/only"), 0);
    commit(new, "2");
    digest_of(stale_file, "1", 1);
    ADD_LIST(ITEM("checkpoint", 10, HOME), "a", old);
    ADD_LIST(ITEM("checkpoint", 20, HOME), "a", new);
    int status = fetch(WISH_NEWEST, "out");
    *stale_file = '\0';
    assert_int_equal(status, 0);
    assert_int_equal(files_sent, 3);
    assert_file("out/step", "2");
    assert_false(unlink("out/common") || unlink("out/step") || rmdir("out"));
}

TEST(wrong_bytes_are_reported_and_never_kept)
{
    char digest[DIGEST_SIZE];
    char file[DIGEST_SIZE];
    commit(digest, "1");
    digest_of(file, "1", 1);
    AUTO_FREE char *blob = text_format(STORE "/%s", file);
    write_file(blob, "x", 0600);
    ADD_LIST(ITEM("checkpoint", 10, HOME), "a", digest);
    assert_fails(fetch(WISH_NEWEST, "out"), error, "step: it came with another digest");
    assert_int_equal(access("out", F_OK), -1);
    assert_int_equal(unlink(blob), 0);
    mended_content = "1";
    assert_int_equal(fetch(WISH_NEWEST, "out"), 0);
    assert_int_equal(checks, 1);
    assert_file("out/step", "1");
}

TEST(undelivered_files_of_several_parts_are_kept_apart)
{
    char digests[3][DIGEST_SIZE];
    write_file("home/same", "same", 0644);
    assert_int_equal(symlink("same", "home/latest"), 0);
    commit(digests[0], "0");
    assert_false(unlink("home/latest") || symlink("step", "home/latest"));
    commit(digests[1], "1");
    assert_false(unlink("home/step") || mkdir("home/step", 0755));
    write_file("home/step/in", "2", 0644);
    commit(digests[2], NULL);
    ADD_LIST(ITEM("undelivered", 3, HOME) "," ITEM("log", 2, HOME) "," ITEM(
                 "undelivered", 1, HOME) "," ITEM("log", 1, AWAY),
             "a", digests[0], "b", digests[1], "b", digests[2], "c", digests[0]);
    assert_int_equal(fetch(WISH_UNDELIVERED, "out"), 1);
    assert_file("out/step", "0");
    assert_file("out/step.b", "1");
    assert_file("out/step.b.2/in", "2");
    assert_file("out/same", "same");
    assert_file("out/latest", "same");
    assert_file("out/latest.b", "0");
    assert_int_equal(access("out/same.b", F_OK), -1);
    AUTO_JSON json_object *list = kept_list(&(struct kept_job){&client, "12_3"}, &error);
    kept_print(list);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        IN_FOLDER(a_checkpoint_arrives_as_it_was_written_and_replaces_nothing),
        IN_FOLDER(of_a_job_that_commits_it_takes_the_first_that_is_new_enough),
        IN_FOLDER(what_is_out_of_reach_is_passed_over_or_named),
        IN_FOLDER(a_checkpoint_that_is_overtaken_leaves_only_what_the_next_one_shares),
        IN_FOLDER(wrong_bytes_are_reported_and_never_kept),
        IN_FOLDER(undelivered_files_of_several_parts_are_kept_apart),
    };
    return cmocka_run_group_tests(tests, start_server, NULL);
}
