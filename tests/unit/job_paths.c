/* From the paths that directives name to a job's record. */
#include "tests/unit/check.h"

#include "lib/job/job_paths.h"
#include "lib/job/resolve_paths.h"

static struct error error;
static const struct job_folders usual = {.submit_dir = "/home/u/p", .home = "/home/u"};

static json_object *resolve(const char *script, const struct job_folders *folders)
{
    AUTO(directives_release) struct directives directives;
    AUTO_JSON json_object *record = json_object_new_object();
    *error.text = '\0';
    if (directives_parse(&directives, script, &error) < 0 ||
        resolve_paths(record, &directives, folders, &error) < 0)
        return NULL;
    return json_object_get(record);
}

static void assert_list(const json_object *record, const char *key, const char *expected)
{
    char text[512] = "";
    JSON_FOREACH (item, json_child(record, key))
        TEXT_APPEND(text, "%s%s", *text ? " " : "", json_object_get_string(item));
    assert_string_equal(error.text, "");
    assert_string_equal(text, expected);
}

TEST(the_root_is_the_submit_directory_while_that_holds_every_path)
{
    AUTO_JSON json_object *record =
        resolve("#EROS input a ~/p/b /home/u/p//c/ ./~d\n#EROS output .\n"
                "#EROS checkpoint saves\n#EROS live runs",
                &usual);
    assert_list(record, "inputs", "a b c ~d");
    assert_list(record, "outputs", ".");
    assert_list(record, "checkpoints", "saves");
    assert_list(record, "live", "runs");
    assert_null(json_child(record, "root"));
    assert_false(json_flag(record, "implicit_outputs"));
    assert_string_equal(json_text(record, "home"), "/home/u");
}

TEST(the_root_rises_until_it_holds_every_path)
{
    static const char *const cases[][3] = {{"#EROS input . ~/pp", "/home/u", "p pp"},
                                           {"#EROS input a ~", "/home/u", "p/a ."},
                                           {"#EROS input a\n#EROS live /home/v", "/home", "u/p/a"},
                                           {"#EROS input a /data/x", "/", "home/u/p/a data/x"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        AUTO_JSON json_object *record = resolve(cases[i][0], &usual);
        assert_list(record, "inputs", cases[i][2]);
        assert_string_equal(job_root(record), cases[i][1]);
    }
}

TEST(the_folders_are_tidied)
{
    struct job_folders folders = {.submit_dir = "/home/u/q/.././p/", .home = "/home//u/"};
    AUTO_JSON json_object *record = resolve("#EROS input ~/p/a", &folders);
    assert_list(record, "inputs", "a");
    assert_string_equal(job_root(record), "/home/u/p");
}

TEST(without_an_output_line_the_outputs_are_the_outermost_folders)
{
    AUTO_JSON json_object *record = resolve("#EROS input a ~/d/x ~/d ~/d/y ~/dd", &usual);
    assert_list(record, "outputs", "p d dd");
    assert_true(json_flag(record, "implicit_outputs"));
}

TEST(a_pattern_with_a_slash_is_anchored)
{
    AUTO_JSON json_object *near = resolve(
        "#EROS exclude .git *.o logs/ **/tmp ~* /build ./out a/*.pt ~/p/b ~/q/c ~/*/d", &usual);
    assert_list(near, "excludes", ".git *.o logs tmp ~* /build /out /a/*.pt /b /d");
    struct job_folders odd = {.submit_dir = "/home/u/p[1]*", .home = "/home/u"};
    AUTO_JSON json_object *far =
        resolve("#EROS input /data\n#EROS exclude /build /data/raw ~/c", &odd);
    assert_list(far, "excludes", "/home/u/p\\[1]\\*/build /data/raw /home/u/c");
    AUTO_JSON json_object *within = resolve("#EROS exclude a/b", &odd);
    assert_list(within, "excludes", "/a/b");
}

TEST(a_path_that_cannot_travel_is_refused_with_its_line)
{
    static const char *const cases[][2] = {
        {"#EROS input a\n#EROS input /usr/share/x", "line 2: '/usr/share/x' would lie among"},
        {"#EROS output /", "put a symbolic link to it in the project"},
        {"#EROS checkpoint .", "the checkpoint '.' holds all of the submit directory"},
        {"#EROS checkpoint /home", "holds all of the submit directory"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_null(resolve(cases[i][0], &usual));
        assert_contains(error.text, cases[i][1]);
    }
    struct job_folders system = {.submit_dir = "/usr/src/p", .home = "/home/u"};
    assert_null(resolve("#EROS checkpoint ~", &system));
    assert_contains(error.text, "holds all of your home");
    AUTO_JSON json_object *below = resolve("#EROS input a /usr/src/p/b", &system);
    assert_list(below, "inputs", "a b");
    assert_null(resolve("#EROS input ~/a", &(struct job_folders){.submit_dir = "/p"}));
    assert_contains(error.text, "line 1: '~/a' needs your home");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_root_is_the_submit_directory_while_that_holds_every_path),
        cmocka_unit_test(the_root_rises_until_it_holds_every_path),
        cmocka_unit_test(the_folders_are_tidied),
        cmocka_unit_test(without_an_output_line_the_outputs_are_the_outermost_folders),
        cmocka_unit_test(a_pattern_with_a_slash_is_anchored),
        cmocka_unit_test(a_path_that_cannot_travel_is_refused_with_its_line),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
