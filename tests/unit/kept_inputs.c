/* What the controller keeps of a job's inputs for the next: their digests and their blobs. */
#include "tests/unit/record.h"

#include <sys/statvfs.h>

#include "lib/stage/blobs.h"
#include "lib/stage/digest_cache.h"
#include "lib/stage/travel.h"

TEST(a_remembered_digest_is_listed_only_for_one_who_may_read_the_file)
{
    need_root();
    struct stat status;
    AUTO_JSON json_object *record = record_of(IN_HOME "'inputs':['f']");
    AUTO_MANIFEST struct manifest roots = {0};
    AUTO_MANIFEST struct manifest users = {0};
    write_file("home/f", "xyz", 0600);
    assert_int_equal(stat("home/f", &status), 0);
    digest_cache_remember(&status, DIGEST_OF_ABC);
    assert_false(inputs_list(&roots, record, NULL, &error) ||
                 inputs_list(&users, record, &user, &error));
    assert_string_equal(roots.entries[0].digest, DIGEST_OF_ABC);
    assert_string_equal(users.entries[0].digest, "");
    assert_int_equal(manifest_bytes(&users), 3);
}

TEST(digests_of_a_whole_project_are_remembered_and_saved)
{
    char digest[DIGEST_SIZE];
    struct stat status = {.st_dev = 1};
    for (status.st_ino = 1; status.st_ino <= MANIFEST_ENTRIES_MAX; status.st_ino++)
        digest_cache_remember(&status, DIGEST_OF_ABC);
    assert_int_equal(digest_cache_save("digests", &error), 0);
    run("cp digests damaged; printf x | dd of=damaged bs=1 seek=40 conv=notrunc status=none");
    struct stat changed = {.st_dev = 1, .st_ino = 1, .st_size = 1};
    digest_cache_remember(&changed, DIGEST_OF_ABC);
    digest_cache_load("damaged");
    assert_true(digest_cache_recall(&changed, digest));
    digest_cache_load("digests");
    for (status.st_ino = 1; status.st_ino <= MANIFEST_ENTRIES_MAX; status.st_ino++)
        assert_true(digest_cache_recall(&status, digest) && text_equal(digest, DIGEST_OF_ABC));
}

TEST(inputs_outlast_their_job_until_room_is_lacking)
{
    const char *blob = STORE "/" DIGEST_OF_ABC;
    struct statvfs disk;
    write_file(blob, "abc", 0600);
    assert_true(blobs_claim_input(STORE, DIGEST_OF_ABC));
    blobs_give_way(STORE, NULL);
    blobs_sweep(STORE, NULL, time(NULL) + 24L * 3600);
    assert_int_equal(access(blob, F_OK), 0);

    assert_int_equal(statvfs(STORE, &disk), 0);
    int64_t capacity = (int64_t)(disk.f_blocks * disk.f_frsize);
    assert_fails(blobs_check_room(STORE, capacity - (8 << 20), &error), error, "no room");
    blobs_give_way(STORE, NULL);
    blobs_sweep(STORE, NULL, time(NULL) + 5);
    assert_int_equal(access(blob, F_OK), -1);
}

TEST(the_oldest_inputs_give_way_to_keep_half_of_the_room_free)
{
    char young[DIGEST_SIZE];
    digest_of(young, "", 0);
    AUTO_FREE char *script = text_format("cd " STORE "; truncate -s 1T " DIGEST_OF_ABC
                                         "; touch -d '5 days' " DIGEST_OF_ABC "; touch %s",
                                         young);
    struct statvfs disk;
    if (statvfs(STORE, &disk) < 0 || disk.f_bavail * disk.f_frsize >= 1ULL << 41)
        skip();
    run(script);
    assert_true(blobs_claim_input(STORE, young));
    blobs_give_way(STORE, NULL);
    blobs_sweep(STORE, NULL, time(NULL) + 5);
    assert_false(blobs_claim(STORE, DIGEST_OF_ABC));
    assert_true(blobs_claim(STORE, young));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        IN_FOLDER(a_remembered_digest_is_listed_only_for_one_who_may_read_the_file),
        IN_FOLDER(digests_of_a_whole_project_are_remembered_and_saved),
        IN_FOLDER(inputs_outlast_their_job_until_room_is_lacking),
        IN_FOLDER(the_oldest_inputs_give_way_to_keep_half_of_the_room_free),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
