/* Adding spank/eros to a site's plugstack.conf, and taking it out again. */
#include "check.h"

#include "cli/admin/change.h"
#include "cli/admin/plugstack.h"
#include "lib/base/cleanup.h"
#include "lib/base/file.h"

#define PLUGIN "/lib/slurm-eros/spank_eros.so"
#define STACK "etc/plugstack.conf"
#define DEBIANS "include plugstack.conf.d/*.conf\n"

static char folder[] = "/tmp/eros-plugstack-XXXXXX";
static struct error error;

static void put(const char *path, const char *text)
{
    assert_int_equal(file_replace(path, text, strlen(text), 0644, &error), 0);
}

static const char *text_of(const char *path)
{
    static char text[1024];
    AUTO_FREE char *read = file_read(path, sizeof text, NULL, &error);
    TEXT_PUT(text, "%s", read ? read : "no such file");
    return text;
}

static int enter_folder(void **state)
{
    (void)state;
    return mkdtemp(folder) ? chdir(folder) : -1;
}

static int leave_folder(void **state)
{
    (void)state;
    return folder_remove(folder, &error);
}

static int start_afresh(void **state)
{
    (void)state;
    if (folder_remove("etc", &error) < 0 || folder_create(STACK ".d", 0755, &error) < 0)
        return -1;
    put("etc/slurm.conf", "ClusterName=c\n");
    return 0;
}

/* Returns how many files it changed. */
static int change(bool adding)
{
    AUTO(conf_release) struct conf_files slurm = {0};
    AUTO(plugstack_release) struct plugstack stack = {0};
    if (conf_read(&slurm, "etc/slurm.conf", &error) < 0 ||
        plugstack_read(&stack, &slurm, &error) < 0 ||
        (adding && plugstack_add(&stack, PLUGIN, &error) < 0))
        return -1;
    if (!adding)
        plugstack_remove(&stack);
    int changed = 0;
    for (int i = 0; i < stack.file_count; i++) {
        changed += change_is_made_to(&stack.files[i]);
        assert_int_equal(change_write(&stack.files[i], &error), 0);
    }
    return changed;
}

#define enable() change(true)
#define disable() change(false)

TEST(every_kind_of_file_gains_one_line_and_is_restored)
{
    static const char *const files[] = {"",
                                        DEBIANS,
                                        "required other.so a=1",
                                        "# only this\r\n",
                                        "#optional spank_eros.so\n",
                                        "optional my_spank_eros.so\n",
                                        "include plugstack.conf\ninclude *\n"};
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        put(STACK, files[i]);
        assert_int_equal(disable(), 0);
        assert_int_equal(enable(), 1);
        assert_non_null(text_after(text_of(STACK), files[i]));
        assert_contains(text_of(STACK), *files[i] ? "\noptional " PLUGIN " " : PLUGIN);
        assert_int_equal(enable(), 0);
        assert_int_equal(disable(), 1);
        assert_string_equal(text_of(STACK), files[i]);
    }
}

TEST(a_file_that_we_made_goes_unless_it_has_gained_lines)
{
    assert_int_equal(disable(), 0);
    assert_int_equal(enable(), 1);
    assert_int_equal(disable(), 1);
    assert_string_equal(text_of(STACK), "no such file");

    assert_int_equal(enable(), 1);
    AUTO_FREE char *more = text_format("%soptional other.so\n", text_of(STACK));
    put(STACK, more);
    assert_int_equal(disable(), 1);
    assert_string_equal(text_of(STACK), "optional other.so\n");
}

TEST(a_line_below_ours_stays_on_its_own)
{
    put(STACK, "optional a.so");
    assert_int_equal(enable(), 1);
    AUTO_FREE char *more = text_format("%soptional b.so\n", text_of(STACK));
    put(STACK, more);
    assert_int_equal(disable(), 1);
    assert_string_equal(text_of(STACK), "optional a.so\noptional b.so\n");
}

TEST(a_line_written_by_hand_in_an_included_file_counts)
{
    put(STACK, DEBIANS);
    put(STACK ".d/mine.conf", "optional a.so\n \trequired\tspank_eros.so#ours\n");
    assert_int_equal(enable(), 0);
    assert_int_equal(disable(), 1);
    assert_string_equal(text_of(STACK ".d/mine.conf"), "optional a.so\n");
}

TEST(a_second_line_and_another_installations_are_taken_out)
{
    put(STACK, "optional /old/spank_eros.so\noptional " PLUGIN "\noptional spank_eros.so\n");
    assert_int_equal(enable(), 1);
    assert_string_equal(text_of(STACK), "optional " PLUGIN "\n");
}

TEST(the_file_that_slurm_conf_names_is_used)
{
    AUTO_FREE char *setting = text_format("PlugStackConfig=%s/etc/spank.conf\n", folder);
    put("etc/slurm.conf", setting);
    assert_int_equal(enable(), 1);
    assert_contains(text_of("etc/spank.conf"), PLUGIN);
    assert_string_equal(text_of(STACK), "no such file");
}

TEST(what_is_no_regular_file_is_not_replaced)
{
    put("etc/slurm.conf", "PlugStackConfig=" STACK ".d\n");
    assert_fails(enable(), error, "is no regular file");
    assert_int_equal(disable(), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(every_kind_of_file_gains_one_line_and_is_restored, start_afresh),
        cmocka_unit_test_setup(a_file_that_we_made_goes_unless_it_has_gained_lines, start_afresh),
        cmocka_unit_test_setup(a_line_below_ours_stays_on_its_own, start_afresh),
        cmocka_unit_test_setup(a_line_written_by_hand_in_an_included_file_counts, start_afresh),
        cmocka_unit_test_setup(a_second_line_and_another_installations_are_taken_out, start_afresh),
        cmocka_unit_test_setup(the_file_that_slurm_conf_names_is_used, start_afresh),
        cmocka_unit_test_setup(what_is_no_regular_file_is_not_replaced, start_afresh),
    };
    return cmocka_run_group_tests(tests, enter_folder, leave_folder);
}
