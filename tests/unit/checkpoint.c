/* A checkpoint's way from one folder to another, and the merge of several nodes' parts. */
#include "tests/unit/folder.h"

#include <errno.h>
#include <fcntl.h>

#include "lib/stage/blobs.h"
#include "lib/stage/checkpoint.h"
#include "lib/stage/fetch.h"

#define OLD "home/scratch/checkpoint"
#define NEW "home/new"

static const char *full(const char *path)
{
    static char text[PATH_MAX];
    TEXT_PUT(text, "%s/%s", folder, path);
    return text;
}

static void make_old(void)
{
    assert_int_equal(folder_create(OLD "/sub", 0777, &error), 0);
    write_file(OLD "/sub/a", "abc", 0644);
}

/* By way of the store, so that what a manifest does not hold is lost. */
static struct manifest capture(const char *root, const struct manifest *base)
{
    char digest[DIGEST_SIZE];
    AUTO_MANIFEST struct manifest part = {0};
    struct manifest loaded = {0};
    struct tree tree = {.root = full(root)};
    bool failed = checkpoint_capture(&tree, "home/scratch", base, STORE, &part, &error) < 0 ||
                  blobs_add_manifest(STORE, &part, digest, &error) < 0 ||
                  blobs_load_manifest(STORE, digest, &loaded, &error) < 0;
    assert_string_equal(failed ? error.text : "", "");
    return loaded;
}

static void bring_back(const struct manifest *manifest, const struct identity *owner)
{
    struct fetch fetch = {.cache = cache_open("cache", 0), .store = STORE};
    struct tree tree = {.user = owner, .root = full(NEW), .follows_no_links = true};
    bool failed = fetch_tree(&fetch, manifest, &tree, &error) < 0 ||
                  checkpoint_restore(&tree, manifest, &error) < 0;
    cache_close(fetch.cache);
    assert_string_equal(failed ? error.text : "", "");
}

static void assert_link(const char *path, const char *expected)
{
    char text[PATH_MAX] = "";
    assert_true(readlink(path, text, sizeof text - 1) > 0);
    assert_string_equal(text, expected);
}

static void set_time(const char *path, time_t seconds)
{
    struct timespec times[] = {{0}, {seconds, 123456789}};
    assert_int_equal(utimensat(AT_FDCWD, path, times, AT_SYMLINK_NOFOLLOW), 0);
}

static void assert_status(const char *path, mode_t mode, time_t seconds)
{
    struct stat status;
    assert_int_equal(lstat(path, &status), 0);
    assert_int_equal(status.st_mode, mode);
    assert_int_equal(status.st_mtim.tv_sec, seconds);
    assert_int_equal(status.st_mtim.tv_nsec, 123456789);
}

TEST(links_stay_links_and_a_full_path_leads_into_the_new_folder)
{
    make_old();
    assert_int_equal(symlink("scratch", "home/alias"), 0);
    assert_false(symlink("sub/a", OLD "/near") || symlink("absent", OLD "/dangling") ||
                 symlink("self", OLD "/self") || symlink("/usr", OLD "/far") ||
                 symlink("..", OLD "/up") || mkfifo(OLD "/pipe", 0666));
    assert_int_equal(symlink(full(OLD "/sub/a"), OLD "/real"), 0);
    assert_int_equal(symlink(full("home/alias/checkpoint/later"), OLD "/known"), 0);
    assert_int_equal(symlink(full(OLD), OLD "/root"), 0);
    assert_int_equal(symlink(full(OLD "2"), OLD "/neighbour"), 0);
    AUTO_MANIFEST struct manifest part = capture("home/alias/checkpoint", NULL);
    assert_int_equal(manifest_bytes(&part), 3);
    assert_null(manifest_find(&part, "pipe"));
    bring_back(&part, NULL);
    assert_link(NEW "/near", "sub/a");
    assert_link(NEW "/dangling", "absent");
    assert_link(NEW "/self", "self");
    assert_link(NEW "/far", "/usr");
    assert_link(NEW "/up", "..");
    assert_link(NEW "/real", full(NEW "/sub/a"));
    assert_link(NEW "/known", full(NEW "/later"));
    assert_link(NEW "/root", full(NEW));
    assert_link(NEW "/neighbour", full(OLD "2"));
    AUTO_MANIFEST struct manifest again = capture(NEW, &part);
    assert_true(checkpoint_is_unchanged(&again, &part));
}

TEST(a_link_to_what_vanishes_with_the_attempt_is_followed)
{
    make_old();
    assert_int_equal(mkdir("home/scratch/work", 0755), 0);
    write_file("home/scratch/work/model", "weights", 0644);
    assert_false(symlink("../work/model", OLD "/model") || symlink("../work", OLD "/work") ||
                 symlink(".", "home/scratch/work/loop") ||
                 symlink("../checkpoint/sub/a", "home/scratch/work/back"));
    AUTO_MANIFEST struct manifest part = capture(OLD, NULL);
    assert_int_equal(folder_remove("home/scratch", &error), 0);
    bring_back(&part, NULL);
    assert_file(NEW "/model", "weights");
    assert_file(NEW "/work/model", "weights");
    assert_link(NEW "/work/back", full(NEW "/sub/a"));
}

TEST(modes_and_times_come_back_exactly_also_at_a_second_try)
{
    need_root();
    make_old();
    assert_false(symlink("a", OLD "/sub/link") || chmod(OLD "/sub/a", 0464) ||
                 chmod(OLD "/sub", 03555) || chmod(OLD, 0750));
    set_time(OLD "/sub/link", 1000);
    set_time(OLD "/sub/a", -2000);
    set_time(OLD "/sub", 3000);
    set_time(OLD, 4000);
    AUTO_MANIFEST struct manifest part = capture(OLD, NULL);
    umask(077);
    bring_back(&part, &user);
    bring_back(&part, &user);
    assert_status(NEW "/sub/link", S_IFLNK | 0777, 1000);
    assert_status(NEW "/sub/a", S_IFREG | 0464, -2000);
    assert_status(NEW "/sub", S_IFDIR | 03555, 3000);
    assert_status(NEW, S_IFDIR | 0750, 4000);
}

TEST(an_unreadable_file_fails_the_capture)
{
    need_root();
    make_old();
    write_file(OLD "/closed", "abc", 0600);
    AUTO_MANIFEST struct manifest part = {0};
    struct tree tree = {.user = &user, .root = OLD};
    assert_fails(checkpoint_capture(&tree, NULL, NULL, STORE, &part, &error), error,
                 "closed: Permission denied");
}

TEST(a_restore_goes_through_no_link)
{
    make_old();
    AUTO_MANIFEST struct manifest part = capture(OLD, NULL);
    assert_false(mkdir(NEW, 0777) || mkdir("other", 0700) || symlink("../../other", NEW "/sub"));
    write_file("other/a", "abc", 0600);
    set_time("other/a", 1000);
    assert_int_equal(checkpoint_restore(&(struct tree){.root = NEW}, &part, &error), -1);
    assert_status("other/a", S_IFREG | 0600, 1000);
}

static bool is_unchanged(const struct manifest *base)
{
    AUTO_MANIFEST struct manifest part = capture(OLD, base);
    return checkpoint_is_unchanged(&part, base);
}

TEST(every_change_counts_but_that_of_a_folders_time)
{
    assert_int_equal(folder_create(OLD, 0777, &error), 0);
    assert_true(is_unchanged(&(struct manifest){0}));
    make_old();
    assert_false(is_unchanged(NULL));
    set_time(OLD "/sub/a", 1000);
    AUTO_MANIFEST struct manifest base = capture(OLD, NULL);
    set_time(OLD "/sub", 5);
    assert_true(is_unchanged(&base));
    assert_int_equal(chmod(OLD "/sub/a", 0600), 0);
    assert_false(is_unchanged(&base));
    assert_int_equal(chmod(OLD "/sub/a", 0644), 0);
    set_time(OLD "/sub/a", 1001);
    AUTO_MANIFEST struct manifest part = capture(OLD, &base);
    assert_true(manifest_find(&part, "sub")->is_inherited);
    assert_false(manifest_find(&part, "sub/a")->is_inherited);
    for (size_t i = 0; i < base.count; i++)
        base.entries[i].has_time = false; /* as in version 1 */
    assert_true(is_unchanged(&base));
    assert_int_equal(unlink(OLD "/sub/a"), 0);
    assert_false(is_unchanged(&base));
}

/* Words such as "a/b=1". The content is / for a folder and @ for a link; : for = is inherited. */
static struct manifest part_of(const char *words)
{
    struct manifest part = {0};
    char path[16];
    char mark;
    char content;
    for (int length; sscanf(words, " %15[^=:]%c%c%n", path, &mark, &content, &length) == 3;
         words += length) {
        struct entry entry = {path, content == '/', .digest = {content},
                              .link = content == '@' ? "target" : NULL,
                              .is_inherited = mark == ':'};
        assert_int_equal(manifest_add(&part, &entry, &error), 0);
    }
    manifest_sort(&part);
    return part;
}

static void assert_merge(const char *first, const char *second, const char *expected)
{
    AUTO_MANIFEST struct manifest earlier = part_of(first);
    AUTO_MANIFEST struct manifest later = part_of(second ? second : "");
    AUTO_MANIFEST struct manifest merged = {0};
    assert_int_equal(
        checkpoint_merge(&merged, (struct manifest[]){earlier, later}, second ? 2 : 1, &error), 0);
    char words[128] = "";
    for (const struct entry *entry = merged.entries; entry < merged.entries + merged.count; entry++)
        TEXT_APPEND(words, "%s%s%c%s", *words ? " " : "", entry->path,
                    entry->is_inherited ? ':' : '=', entry->digest);
    assert_string_equal(words, expected);
}

TEST(a_merge_needs_no_base)
{
    assert_merge("a:0 b=1 c=@", NULL, "a=0 b=1 c=@");
    assert_merge("a:0 b:0 c=1 f=1", "a:0 b=2 c=2 d:0 e=2 g=2", "a=0 b=2 c=1 e=2 f=1 g=2");
    assert_merge("", "d:/ d/new=2 d/old:0", "d=/ d/new=2");
}

TEST(only_a_change_that_has_lost_counts_as_overruled)
{
    AUTO_MANIFEST struct manifest merged = part_of("a=1 b=1 c=1");
    AUTO_MANIFEST struct manifest agreeing = part_of("a:0 b=1");
    AUTO_MANIFEST struct manifest differing = part_of("a:0 b=1 c=2");
    assert_null(checkpoint_find_overruled(&merged, &agreeing));
    assert_string_equal(checkpoint_find_overruled(&merged, &differing)->path, "c");
}

TEST(a_merge_puts_nothing_below_a_file_or_a_link)
{
    assert_merge("d=@", "d:/ d.txt=2 d/e=/ d/e/f=2", "d=@ d.txt=2");
    assert_merge("d:/ d/new=1 d/old:0", "d=2", "d=/ d/new=1");
    assert_merge("d:/ d/old:0", "d=2", "d=2");
}

TEST(a_note_is_stored_with_its_manifest)
{
    char digest[DIGEST_SIZE];
    AUTO_MANIFEST struct manifest loaded = {0};
    assert_int_equal(blobs_add_manifest(STORE, &(struct manifest){.note = "a\n"}, digest, &error),
                     0);
    assert_int_equal(blobs_load_manifest(STORE, digest, &loaded, &error), 0);
    assert_string_equal(loaded.note, "a\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        IN_FOLDER(links_stay_links_and_a_full_path_leads_into_the_new_folder),
        IN_FOLDER(a_link_to_what_vanishes_with_the_attempt_is_followed),
        IN_FOLDER(modes_and_times_come_back_exactly_also_at_a_second_try),
        IN_FOLDER(an_unreadable_file_fails_the_capture),
        IN_FOLDER(a_restore_goes_through_no_link),
        IN_FOLDER(every_change_counts_but_that_of_a_folders_time),
        IN_FOLDER(a_merge_needs_no_base),
        IN_FOLDER(only_a_change_that_has_lost_counts_as_overruled),
        IN_FOLDER(a_merge_puts_nothing_below_a_file_or_a_link),
        IN_FOLDER(a_note_is_stored_with_its_manifest),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
