/* Digests, manifests, the blob store and users' trees. */
#include "tests/unit/folder.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "lib/base/clock.h"
#include "lib/net/claim.h"
#include "lib/stage/blobs.h"
#include "lib/stage/digest_cache.h"
#include "lib/stage/listing.h"
#include "lib/stage/upload.h"

#define DIGEST_OF_ABC "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad"

static const struct tree home = {.user = &user, .root = "home"};

/* "a=1 b=2": files, each with one character for its content. */
static struct manifest files(const char *list)
{
    struct manifest manifest = {0};
    for (size_t at = 0; at < strlen(list); at += 4) {
        struct entry entry = {.path = (char[]){list[at], '\0'}, .digest = {list[at + 2]}};
        assert_int_equal(manifest_add(&manifest, &entry, &error), 0);
    }
    return manifest;
}

static struct upload *start_upload(int64_t offset, const char *data)
{
    struct upload *upload = upload_create(STORE, DIGEST_OF_ABC, 3, offset, &error);
    assert_non_null(upload);
    assert_int_equal(upload_write(upload, data, strlen(data), &error), 0);
    return upload;
}

static int64_t finish(struct upload *upload)
{
    int64_t have = upload_finish(upload, &error);
    upload_destroy(upload);
    return have;
}

static int64_t receive(int64_t offset, const char *data)
{
    return finish(start_upload(offset, data));
}

static int survey(const struct tree *tree, const char *path, const char *store,
                  struct manifest *manifest)
{
    AUTO_MANIFEST struct manifest listed = {0};
    return listing_make(&listed, tree, path, manifest, &error) < 0
               ? -1
               : tree_survey_listed(tree, &listed, store, manifest, &error);
}

static int publish(const struct tree *tree, const struct entry *entry)
{
    AUTO_BATCH struct batch batch = {.user = &user};
    return tree_publish(tree, entry, STORE, &batch, &error) < 0 ? -1 : batch_commit(&batch, &error);
}

TEST(a_claim_names_the_method_the_path_and_the_body)
{
    char claim[CLAIM_SIZE];
    claim_of_request(claim, "PUT", "/v1/x", "abc", 3);
    assert_string_equal(claim, "PUT /v1/x " DIGEST_OF_ABC);
    claim_of_reply(claim, "abc", 200, "abc", 3);
    assert_string_equal(claim, "reply " DIGEST_OF_ABC " 200 " DIGEST_OF_ABC);
}

TEST(an_upload_takes_repeated_and_early_pieces_once)
{
    assert_int_equal(receive(0, "a"), 1);
    assert_int_equal(receive(0, "a"), 1);
    assert_int_equal(receive(2, "c"), 1);
    assert_int_equal(upload_progress(STORE, DIGEST_OF_ABC), 1);
    assert_false(blobs_claim(STORE, DIGEST_OF_ABC));
    assert_int_equal(receive(1, "bc"), 3);
    assert_int_equal(receive(0, "x"), 3);
    assert_file(STORE "/" DIGEST_OF_ABC, "abc");
}

TEST(a_damaged_upload_is_dropped)
{
    assert_fails(receive(0, "abx"), error, "has another digest");
    assert_false(blobs_claim(STORE, DIGEST_OF_ABC));
    assert_int_equal(receive(0, "abc"), 3);
}

TEST(one_senders_good_bytes_do_not_vouch_for_anothers)
{
    struct upload *wrong = start_upload(0, "x");
    struct upload *right = start_upload(0, "abc");
    assert_fails(finish(right), error, "has another digest");
    struct upload *fresh = start_upload(0, "ab");
    assert_int_equal(finish(wrong), 0);
    assert_false(blobs_claim(STORE, DIGEST_OF_ABC));
    assert_fails(upload_write(fresh, "cd", 2, &error), error, "is too long");
    assert_int_equal(finish(fresh), 2);
    assert_int_equal(receive(1, "bc"), 3);
    assert_file(STORE "/" DIGEST_OF_ABC, "abc");
}

TEST(only_a_digest_names_a_blob)
{
    int64_t size;
    assert_fails(blobs_open(STORE, "../home", &size, &error), error, "is not a digest");
}

TEST(a_sweep_spares_what_is_named_or_young)
{
    AUTO_JSON json_object *kept = json_object_new_object();
    AUTO_MANIFEST struct manifest manifest = {0};
    char digest[DIGEST_SIZE];
    assert_int_equal(receive(0, "abc"), 3);
    blobs_sweep(STORE, kept, time(NULL) - 5);
    manifest_add(&manifest, &(struct entry){.path = "a", .digest = DIGEST_OF_ABC}, &error);
    assert_int_equal(blobs_add_manifest(STORE, &manifest, digest, &error), 0);
    assert_int_equal(blobs_keep_manifest(kept, STORE, digest, &error), 0);
    blobs_sweep(STORE, kept, time(NULL) + 5);
    assert_true(blobs_claim(STORE, DIGEST_OF_ABC) && blobs_claim(STORE, digest));
    blobs_sweep(STORE, NULL, time(NULL) + 5);
    assert_false(blobs_claim(STORE, DIGEST_OF_ABC) || blobs_claim(STORE, digest));
}

TEST(a_merge_keeps_every_change_and_the_first_part_wins)
{
    AUTO_MANIFEST struct manifest base = files("a=0 b=0 c=0 d=0 e=0");
    AUTO_MANIFEST struct manifest first = files("a=0 b=0 c=1 f=1");
    AUTO_MANIFEST struct manifest second = files("a=0 b=2 c=2 d=0 e=2 g=2");
    AUTO_MANIFEST struct manifest merged = {0};
    assert_int_equal(manifest_merge(&merged, &base, (struct manifest[]){first, second}, 2, &error),
                     0);
    char list[64] = "";
    for (size_t i = 0; i < merged.count; i++)
        TEXT_APPEND(list, "%s=%s ", merged.entries[i].path, merged.entries[i].digest);
    assert_string_equal(list, "a=0 b=2 c=1 e=2 f=1 g=2 ");
}

static int read_manifest(struct manifest *manifest, int version, const char *entry)
{
    AUTO_FREE char *text = text_format("{'version':%d,'entries':[{%s}]}", version, entry);
    AUTO_JSON json_object *object = json_tokener_parse(text);
    return manifest_from_json(manifest, object, &error);
}

TEST(a_manifest_cannot_leave_its_folder_or_set_a_user_id)
{
    AUTO_MANIFEST struct manifest manifest = {0};
    assert_fails(read_manifest(&manifest, 3, "'path':'a'"), error, "not of version 1");
    assert_fails(read_manifest(&manifest, 1, "'path':'/a'"), error, "leaves its folder");
    assert_fails(read_manifest(&manifest, 1, "'path':'a/../..'"), error, "leaves its folder");
    assert_fails(read_manifest(&manifest, 1, "'path':'a','sha256':'../b'"), error,
                 "no valid digest");
    assert_int_equal(
        read_manifest(&manifest, 1, "'path':'a','mode':3565,'sha256':'" DIGEST_OF_ABC "'"), 0);
    assert_int_equal(manifest.entries[0].mode, 0755);
}

TEST(a_manifest_has_a_limit)
{
    AUTO_MANIFEST struct manifest manifest = {0};
    while (manifest_add(&manifest, &(struct entry){.path = "a"}, &error) == 0)
        assert_in_range(manifest.count, 1, 200000);
    assert_contains(error.text, "more than 200000 files; pack them");
}

TEST(a_file_comes_back_as_the_users_own_under_any_name)
{
    need_root();
    AUTO_MANIFEST struct manifest captured = {0};
    AUTO_MANIFEST struct manifest loaded = {0};
    char digest[DIGEST_SIZE];
    write_file("home/\xff\n\"\\", "abc", 0754);
    assert_int_equal(tree_capture(&home, ".", STORE, &captured, &error), 0);
    assert_int_equal(blobs_add_manifest(STORE, &captured, digest, &error), 0);
    assert_int_equal(blobs_load_manifest(STORE, digest, &loaded, &error), 0);
    struct tree copy = {.user = &user, .root = "home/copy"};
    for (size_t i = 0; i < loaded.count; i++)
        assert_int_equal(publish(&copy, &loaded.entries[i]), 0);
    struct stat status;
    assert_int_equal(stat("home/copy/\xff\n\"\\", &status), 0);
    assert_int_equal(status.st_uid, user.uid);
    assert_int_equal(status.st_mode, S_IFREG | 0754);
    assert_file("home/copy/\xff\n\"\\", "abc");
    assert_int_equal(geteuid(), 0);
}

TEST(a_damaged_blob_leaves_the_old_file)
{
    need_root();
    write_file(STORE "/" DIGEST_OF_ABC, "abx", 0600);
    write_file("home/a", "old", 0666);
    struct entry entry = {.path = "a", .mode = 0644, .digest = DIGEST_OF_ABC};
    assert_fails(publish(&home, &entry), error, "stored copy of a is damaged");
    assert_file("home/a", "old");
}

TEST(what_is_no_readable_file_is_an_error_or_a_note)
{
    need_root();
    AUTO_MANIFEST struct manifest manifest = {0};
    write_file("home/open", "abc", 0644);
    write_file("home/closed", "abc", 0640);
    AUTO_CLOSE int fd = open("home/open", O_RDONLY);
    AUTO_FREE char *descriptor = text_format("/proc/self/fd/%d", fd);
    assert_false(mkfifo("home/pipe", 0666) || symlink(".", "home/loop") ||
                 symlink(descriptor, "home/ours"));
    assert_fails(tree_capture(&home, "closed", STORE, &manifest, &error), error, "Permission");
    assert_fails(tree_capture(&home, "pipe", STORE, &manifest, &error), error, "neither a file");
    assert_int_equal(tree_capture(&home, "ours", STORE, &manifest, &error), -1);

    char skipped[512] = "";
    struct tree lenient = {&user, "home", skipped, .skipped_size = sizeof skipped};
    assert_int_equal(survey(&lenient, ".", NULL, &manifest), 0);
    assert_int_equal(manifest.count, 2);
    assert_string_equal(manifest_find(&manifest, "open")->digest, DIGEST_OF_ABC);
    assert_contains(skipped, "loop: a symbolic link leads back");
    assert_contains(skipped, "closed: Permission denied");
}

TEST(only_what_cannot_be_read_counts_as_unreadable)
{
    need_root();
    AUTO_MANIFEST struct manifest manifest = {0};
    char skipped[512] = "";
    bool has_unreadable = false;
    struct tree tree = {&user, "home", skipped, sizeof skipped, .has_unreadable = &has_unreadable};
    assert_false(mkfifo("home/pipe", 0666) || symlink(".", "home/loop") ||
                 symlink("absent", "home/dangling") || symlink("self", "home/self"));
    assert_int_equal(survey(&tree, ".", NULL, &manifest), 0);
    assert_int_equal(survey(&tree, "absent", NULL, &manifest), 0);
    assert_false(has_unreadable);
    write_file("home/file", "abc", 0600);
    assert_false(mkdir("home/folder", 0700) || symlink("folder/a", "home/link"));
    for (const char **path = (const char *[]){"file", "folder", "link", NULL}; *path; path++) {
        has_unreadable = false;
        assert_int_equal(survey(&tree, *path, NULL, &manifest), 0);
        assert_true(has_unreadable);
    }
}

TEST(a_user_removes_folders_that_shut_them_out)
{
    need_root();
    ACT_AS(&user);
    assert_int_equal(folder_create("home/a/b/c", 0700, &error), 0);
    write_file("home/a/b/c/d", "abc", 0);
    assert_false(chmod("home/a/b/c", 0500) || chmod("home/a/b", 0400) || chmod("home/a", 0));
    assert_int_equal(folder_remove("home/a", &error), 0);
    assert_int_equal(access("home/a", F_OK), -1);
}

TEST(a_rotten_blob_is_set_aside_by_whoever_finds_it)
{
    AUTO_MANIFEST struct manifest manifest = {0};
    assert_int_equal(receive(0, "abc"), 3);
    assert_int_equal(blobs_check(STORE, DIGEST_OF_ABC, &error), 0);
    write_file(STORE "/" DIGEST_OF_ABC, "{}", 0600);
    assert_fails(blobs_load_manifest(STORE, DIGEST_OF_ABC, &manifest, &error), error, "is damaged");
    assert_int_equal(error.code, ENODATA);
    assert_file("damaged/" DIGEST_OF_ABC, "{}");
    assert_fails(blobs_check(STORE, DIGEST_OF_ABC, &error), error, "is missing");
    assert_int_equal(error.code, ENODATA);
}

TEST(a_large_blob_is_checked_as_it_is_published)
{
    need_root();
    AUTO_MANIFEST struct manifest manifest = {0};
    write_file("home/a", "abc", 0644);
    assert_int_equal(truncate("home/a", BATCH_BYTES + 5), 0);
    assert_int_equal(tree_capture(&home, "a", STORE, &manifest, &error), 0);
    struct tree copy = {.user = &user, .root = "home/copy"};
    AUTO_MANIFEST struct manifest published = {0};
    assert_int_equal(publish(&copy, manifest.entries), 0);
    assert_int_equal(survey(&copy, "a", NULL, &published), 0);
    assert_true(manifest_holds(&published, manifest.entries));
    AUTO_FREE char *blob = text_format(STORE "/%s", manifest.entries[0].digest);
    assert_int_equal(truncate(blob, BATCH_BYTES + 4), 0);
    assert_fails(publish(&copy, manifest.entries), error, "stored copy of a is damaged");
    assert_int_equal(error.code, ENODATA);
}

TEST(a_tree_has_a_greatest_depth)
{
    need_root();
    AUTO_MANIFEST struct manifest manifest = {0};
    char path[PATH_MAX] = "home";
    for (int i = 0; i <= TREE_DEPTH_MAX; i++) {
        assert_int_equal(survey(&home, ".", NULL, &manifest), 0);
        TEXT_APPEND(path, "/d");
        assert_int_equal(mkdir(path, 0755), 0);
    }
    assert_fails(survey(&home, ".", NULL, &manifest), error, "64 folders deep");
}

/* Each level has two links to the next, so a few inodes make a tree of any size. */
static void make_doubling_tree(int levels, int name_length)
{
    for (int level = 0; level <= levels; level++) {
        AUTO_FREE char *here = text_format("home/%d", level);
        AUTO_FREE char *next = text_format("../%d", level + 1);
        assert_int_equal(mkdir(here, 0755), 0);
        for (int twin = 0; level < levels && twin < 2; twin++) {
            AUTO_FREE char *name = text_format("%s/%0*d", here, name_length, twin);
            assert_int_equal(symlink(next, name), 0);
        }
    }
}

TEST(the_paths_of_a_tree_have_a_limit_together)
{
    need_root();
    AUTO_MANIFEST struct manifest manifest = {0};
    make_doubling_tree(15, 250);
    assert_fails(survey(&home, "0", NULL, &manifest), error, "over 32 MiB together");
}

TEST(what_is_left_out_counts_towards_the_limit_on_files)
{
    need_root();
    AUTO_MANIFEST struct manifest manifest = {0};
    make_doubling_tree(7, 1);
    for (int i = 0; i < 2000; i++) {
        AUTO_FREE char *name = text_format("home/7/%d", i);
        assert_int_equal(symlink("absent", name), 0);
    }
    char skipped[64] = "";
    struct tree lenient = {&user, "home", skipped, .skipped_size = sizeof skipped};
    assert_fails(survey(&lenient, "0", NULL, &manifest), error, "more than 200000");
}

TEST(a_link_shows_no_folder_that_the_daemon_has_open)
{
    need_root();
    AUTO_MANIFEST struct manifest manifest = {0};
    assert_false(mkdir(STORE "/open", 0755) || mkdir(STORE "/open/secret", 0755));
    AUTO_CLOSE int fd = open(STORE "/open", O_RDONLY);
    AUTO_FREE char *descriptor = text_format("/proc/self/fd/%d", fd);
    assert_int_equal(symlink(descriptor, "home/ours"), 0);
    assert_int_equal(survey(&home, "ours", NULL, &manifest), -1);
    assert_int_equal(manifest.count, 0);
}

static int leased;

static void give_up_lease(int signal __attribute__((unused)))
{
    close(leased);
}

TEST(a_file_is_opened_once_its_lease_is_given_up)
{
    need_root();
    write_file("home/a", "abc", 0666);
    signal(SIGIO, give_up_lease);
    leased = open("home/a", O_RDONLY);
    assert_int_equal(fcntl(leased, F_SETLEASE, F_RDLCK), 0);
    AUTO_CLOSE int fd = tree_open(&home, "a", O_WRONLY, 0, &error);
    assert_string_equal(fd < 0 ? error.text : "", "");
}

TEST(an_upload_takes_bytes_from_another_blob)
{
    char source[DIGEST_SIZE];
    AUTO_BATCH struct batch batch = {0};
    digest_of(source, "xbcx", 4);
    assert_false(blobs_add_bytes(STORE, "xbcx", 4, &batch, &error) || batch_commit(&batch, &error));
    struct upload *upload = start_upload(0, "a");
    assert_fails(upload_splice(upload, source, 3, 2, &error), error, "has no such bytes");
    assert_fails(upload_splice(upload, source, -1, 2, &error), error, "has no such bytes");
    assert_int_equal(upload_splice(upload, source, 1, 2, &error), 0);
    assert_int_equal(finish(upload), 3);
    assert_file(STORE "/" DIGEST_OF_ABC, "abc");
}

TEST(a_batch_shows_nothing_until_it_is_committed)
{
    struct batch batch = {0};
    assert_int_equal(blobs_add_bytes(STORE, "abc", 3, &batch, &error), 0);
    assert_false(blobs_claim(STORE, DIGEST_OF_ABC));
    batch_discard(&batch);
    assert_false(rmdir(STORE) || mkdir(STORE, 0700));
    assert_int_equal(blobs_add_bytes(STORE, "abc", 3, &batch, &error), 0);
    for (int i = 1; i < BATCH_FILES_MAX; i++)
        assert_int_equal(blobs_add_bytes(STORE, &i, sizeof i, &batch, &error), 0);
    assert_file(STORE "/" DIGEST_OF_ABC, "abc");
}

static bool count_down(void *left)
{
    return (*(int *)left)-- <= 0;
}

TEST(reading_can_be_stopped_within_a_file_and_leaves_nothing_behind)
{
    need_root();
    write_file("home/large", "", 0644);
    assert_int_equal(truncate("home/large", 20 << 20), 0);
    int checks_left = 1;
    struct tree tree = home;
    tree.stop_check = &(struct stop_check){count_down, &checks_left};
    AUTO_MANIFEST struct manifest stopped = {0};
    assert_int_equal(survey(&tree, "large", STORE, &stopped), -1);
    assert_int_equal(error.code, ECANCELED);
    checks_left = 1;
    assert_int_equal(tree_capture(&tree, "large", STORE, &stopped, &error), -1);
    assert_int_equal(error.code, ECANCELED);
    assert_int_equal(rmdir(STORE), 0);
    assert_int_equal(mkdir(STORE, 0700), 0);

    checks_left = INT_MAX;
    AUTO_MANIFEST struct manifest whole = {0};
    assert_int_equal(tree_capture(&tree, "large", STORE, &whole, &error), 0);
    assert_int_equal(manifest_find(&whole, "large")->size, 20 << 20);
    assert_int_equal(blobs_check(STORE, manifest_find(&whole, "large")->digest, &error), 0);
}

TEST(a_file_that_changes_after_the_survey_is_taken_as_it_is)
{
    need_root();
    AUTO_MANIFEST struct manifest surveyed = {0};
    AUTO_MANIFEST struct manifest captured = {0};
    write_file("home/changes", "old one", 0644);
    write_file("home/goes", "old", 0644);
    assert_int_equal(survey(&home, ".", STORE, &surveyed), 0);
    write_file("home/changes", "abc", 0644);
    unlink("home/goes");
    assert_int_equal(tree_capture_surveyed(&home, &surveyed, STORE, &captured, &error), 0);
    assert_null(manifest_find(&captured, "goes"));
    assert_int_equal(manifest_find(&captured, "changes")->size, 3);
    assert_string_equal(manifest_find(&captured, "changes")->digest, DIGEST_OF_ABC);
    assert_file(STORE "/" DIGEST_OF_ABC, "abc");
}

#define LARGE_BYTES (1 << 20)

static bool settles(const char *path, struct stat *status)
{
    AUTO_CLOSE int fd = open(path, O_RDONLY);
    assert_int_equal(fstat(fd, status), 0);
    for (double deadline = clock_seconds() + 1.5; clock_seconds() < deadline; clock_sleep(0.02))
        if (digest_cache_is_settled(fd, status))
            return true;
    return false;
}

static const char *surveyed_digest(const char *path)
{
    static char digest[DIGEST_SIZE];
    AUTO_MANIFEST struct manifest manifest = {0};
    if (survey(&home, path, NULL, &manifest) < 0)
        return error.text;
    TEXT_PUT(digest, "%s", manifest.entries[0].digest);
    return digest;
}

TEST(a_file_is_read_again_only_if_it_may_have_changed)
{
    need_root();
    struct stat status;
    char digest[DIGEST_SIZE];
    write_file("home/a", "", 0644);
    assert_int_equal(truncate("home/a", LARGE_BYTES), 0);
    if (!settles("home/a", &status))
        skip(); /* /tmp is of a kind that is never trusted */
    digest_cache_remember(&status, DIGEST_OF_ABC);
    assert_string_equal(surveyed_digest("a"), DIGEST_OF_ABC);

    int fd = open("home/a", O_RDWR);
    char *mapped = mmap(NULL, LARGE_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    close(fd);
    mapped[0] = 1;
    assert_false(settles("home/a", &status));
    surveyed_digest("a");
    mapped[0] = 2; /* the page is dirty already, so the file's times stay */
    digest_of(digest, mapped, LARGE_BYTES);
    munmap(mapped, LARGE_BYTES);
    assert_string_equal(surveyed_digest("a"), digest);

    fd = open("home/a", O_RDWR);
    assert_int_equal(write(fd, "x", 1), 1);
    assert_false(futimens(fd, (struct timespec[]){status.st_atim, status.st_mtim}) || close(fd));
    assert_true(settles("home/a", &status));
    assert_string_not_equal(surveyed_digest("a"), digest);

    assert_int_equal(chmod("home/a", 0600), 0);
    assert_true(settles("home/a", &status));
    digest_cache_remember(&status, DIGEST_OF_ABC);
    assert_contains(surveyed_digest("a"), "Permission denied");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        IN_FOLDER(a_claim_names_the_method_the_path_and_the_body),
        IN_FOLDER(an_upload_takes_repeated_and_early_pieces_once),
        IN_FOLDER(a_damaged_upload_is_dropped),
        IN_FOLDER(one_senders_good_bytes_do_not_vouch_for_anothers),
        IN_FOLDER(only_a_digest_names_a_blob),
        IN_FOLDER(a_sweep_spares_what_is_named_or_young),
        IN_FOLDER(a_merge_keeps_every_change_and_the_first_part_wins),
        IN_FOLDER(a_manifest_cannot_leave_its_folder_or_set_a_user_id),
        IN_FOLDER(a_manifest_has_a_limit),
        IN_FOLDER(a_file_comes_back_as_the_users_own_under_any_name),
        IN_FOLDER(a_damaged_blob_leaves_the_old_file),
        IN_FOLDER(what_is_no_readable_file_is_an_error_or_a_note),
        IN_FOLDER(only_what_cannot_be_read_counts_as_unreadable),
        IN_FOLDER(a_user_removes_folders_that_shut_them_out),
        IN_FOLDER(a_rotten_blob_is_set_aside_by_whoever_finds_it),
        IN_FOLDER(a_large_blob_is_checked_as_it_is_published),
        IN_FOLDER(a_tree_has_a_greatest_depth),
        IN_FOLDER(the_paths_of_a_tree_have_a_limit_together),
        IN_FOLDER(what_is_left_out_counts_towards_the_limit_on_files),
        IN_FOLDER(a_link_shows_no_folder_that_the_daemon_has_open),
        IN_FOLDER(a_file_is_opened_once_its_lease_is_given_up),
        IN_FOLDER(an_upload_takes_bytes_from_another_blob),
        IN_FOLDER(a_batch_shows_nothing_until_it_is_committed),
        IN_FOLDER(reading_can_be_stopped_within_a_file_and_leaves_nothing_behind),
        IN_FOLDER(a_file_that_changes_after_the_survey_is_taken_as_it_is),
        IN_FOLDER(a_file_is_read_again_only_if_it_may_have_changed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
