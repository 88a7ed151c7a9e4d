/* Where the path of a job's log leads, for users whom the node knows and for others. */
#include "tests/unit/folder.h"

#include <libgen.h>

#include "lib/config/inbox.h"

static void assert_leads(uid_t id, const char *inbox)
{
    char path[PATH_MAX];
    char real[PATH_MAX];
    char top[PATH_MAX];
    inbox_path(path, folder, id, "7", "token", STREAM_STDOUT);
    assert_non_null(realpath(dirname(path), real));
    assert_non_null(realpath(folder, top));
    assert_string_equal(real + strlen(top) + 1, inbox);
}

TEST(a_known_user_has_an_inbox_and_every_other_path_leads_to_the_shared_one)
{
    need_root();
    for (int start = 0; start < 2; start++) {
        assert_int_equal(inbox_create_shared(folder, &error), 0);
        assert_leads(1000, start == 0 ? "inbox" : "inboxes/1000");
        static const uid_t known[] = {1000, 100, 1001, 0, 4294967294};
        for (size_t i = 0; i < COUNT_OF(known); i++)
            assert_int_equal(inbox_create_own(folder, known[i], &error), 0);
        assert_leads(0, "inboxes/0");
        assert_leads(100, "inboxes/100");
        assert_leads(1000, "inboxes/1000");
        assert_leads(4294967294, "inboxes/4294967294");
        static const uid_t others[] = {1, 10, 1002, 10000, 2000, INBOX_SHARED};
        for (size_t i = 0; i < COUNT_OF(others); i++)
            assert_leads(others[i], "inbox");
    }
    struct stat status;
    assert_int_equal(stat("inboxes/1000", &status), 0);
    assert_int_equal(status.st_uid, 1000);
    assert_int_equal(status.st_mode & 07777, 0700);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        IN_FOLDER(a_known_user_has_an_inbox_and_every_other_path_leads_to_the_shared_one),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
