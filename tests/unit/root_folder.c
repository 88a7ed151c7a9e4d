/* Which folders a daemon may work in as root. */
#include "tests/unit/folder.h"

#include "lib/base/root_folder.h"

static const char *full(const char *name)
{
    static char path[PATH_MAX];
    TEXT_PUT(path, "%s/%s", folder, name);
    return path;
}

static void assert_safe(const char *name)
{
    assert_string_equal(root_folder_check(full(name), &error) == 0 ? "" : error.text, "");
}

static void assert_refused(const char *name, const char *culprit)
{
    assert_fails(root_folder_check(full(name), &error), error, full(culprit));
    assert_int_not_equal(strstr(error.text, full(culprit))[strlen(full(culprit))], '/');
}

static void make(const char *name, mode_t mode, uid_t owner)
{
    assert_int_equal(mkdir(name, 0) || chmod(name, mode) || chown(name, owner, 0), 0);
}

TEST(only_root_may_own_or_write_to_the_folder)
{
    need_root();
    make("own", 0755, 0);
    make("group", 0775, 0);
    make("sticky", 01777, 0);
    make("users", 0755, user.uid);
    assert_safe("own");
    assert_safe("own/./missing/too");
    assert_refused("group", "group");
    assert_refused("sticky/", "sticky");
    assert_refused("sticky/.", "sticky");
    assert_refused("users", "users");
}

TEST(a_parent_must_be_as_safe_or_sticky)
{
    need_root();
    make("home/own", 0755, 0);
    make("users", 0755, user.uid);
    make("users/own", 0755, 0);
    make("sticky", 01777, 0);
    make("sticky/own", 0755, 0);
    assert_refused("home/own", "home");
    assert_refused("users/own", "users");
    assert_refused("home/../sticky/own", "home");
    assert_refused("sticky/own/..", "sticky");
    assert_safe("sticky/own");
}

TEST(a_link_counts_and_so_does_where_it_leads)
{
    need_root();
    make("own", 0755, 0);
    make("sticky", 01777, 0);
    assert_int_equal(symlink(full("own"), "absolute") || symlink("../own", "sticky/roots") ||
                         symlink("../own", "sticky/users") || lchown("sticky/users", user.uid, 0) ||
                         symlink("../own", "home/link") || symlink("home/link", "through") ||
                         symlink("sticky", "open") || symlink("loop", "loop"),
                     0);
    assert_safe("absolute");
    assert_safe("sticky/roots/below");
    assert_refused("sticky/users", "sticky/users");
    assert_refused("through", "home");
    assert_refused("open", "sticky");
    assert_refused("loop", "loop");
}

TEST(nothing_is_created_where_it_is_refused)
{
    need_root();
    assert_fails(root_folder_create(full("home/state"), 0755, &error), error, "users can write");
    assert_int_equal(access("home/state", F_OK), -1);
    assert_int_equal(root_folder_create(full("new/state"), 0755, &error), 0);
    assert_int_equal(access("new/state/", F_OK), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        IN_FOLDER(only_root_may_own_or_write_to_the_folder),
        IN_FOLDER(a_parent_must_be_as_safe_or_sticky),
        IN_FOLDER(a_link_counts_and_so_does_where_it_leads),
        IN_FOLDER(nothing_is_created_where_it_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
