/* Which .eros applies, how it is read, and how a script's own lines combine with it. */
#include "tests/unit/folder.h"

#include "lib/job/job_paths.h"
#include "lib/job/project.h"
#include "lib/job/resolve_paths.h"

#define AUTO_DIRECTIVES AUTO(directives_release) struct directives
#define AUTO_PROJECT AUTO(project_release) struct project
#define STRANGER 61235

static struct directives parse(const char *script, const char *text)
{
    struct directives directives;
    int status = directives_parse_over(&directives, script, "/p", text, &error);
    assert_string_equal(status < 0 ? error.text : "", "");
    return directives;
}

static json_object *record_in(const char *submit_dir, const char *script, const char *text)
{
    AUTO_DIRECTIVES directives = parse(script, text);
    AUTO_JSON json_object *record = json_object_new_object();
    struct job_folders folders = {.submit_dir = submit_dir, .project = "/p"};
    return resolve_paths(record, &directives, &folders, &error) < 0 ? NULL
                                                                    : json_object_get(record);
}

#define assert_key(record, key, expected)                                                          \
    assert_string_equal(json_line(json_child(record, key)), expected)

TEST(the_file_is_read_however_it_was_saved)
{
    static const char *const texts[] = {
        "input a 'b c'\nvariant v -N2\n",
        "\xef\xbb\xbfinput a 'b c'\r\n\r\nvariant v -N2\r\n",
        "input a 'b c'\rvariant v -N2",
        "#EROS input a 'b c'\n  #eros variant v -N2\n",
        "# why\n\n \t\n\u00a0\n\tINPUT\ta # and\nInput \"b c\"\nVariant v -N2 ",
        "#output x\n##EROS output y\ninput a b\\ c\nvariant v -N2",
    };
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        AUTO_DIRECTIVES directives = parse("", texts[i]);
        assert_string_equal(json_line(directives.declared[PATHS_INPUT].paths), "[\"a\",\"b c\"]");
        assert_null(directives.declared[PATHS_OUTPUT].paths);
        assert_int_equal(directives.variants->items[0].shape.nodes, 2);
        assert_string_equal(directives.warning, "");
    }
    AUTO_DIRECTIVES empty = parse("#!/bin/sh\ntrue\n", "");
    assert_string_equal(empty.variants->items[0].name, "default");
}

TEST(an_error_or_a_warning_names_the_file_and_the_line)
{
    static const char *const wrong[][2] = {
        {"\r\n\r\ninptu a", "/p/.eros: line 3: 'inptu' is not a directive"},
        {"input: a", "/p/.eros: line 1: 'input:' is not a directive"},
        {"#EROS\ninput a", "/p/.eros: line 1: '' is not a directive"},
        {"input ../a", "/p/.eros: line 1: '../a' has '..'"},
    };
    for (size_t i = 0; i < COUNT_OF(wrong); i++) {
        AUTO_DIRECTIVES directives;
        assert_fails(directives_parse_over(&directives, "#EROS input b", "/p", wrong[i][0], &error),
                     error, wrong[i][1]);
    }
    static const char *const doubtful[][2] = {
        {"\n# EROS input a", "/p/.eros: line 2 is only a comment"},
        {"#SBATCH --mem=1G", "#SBATCH lines count only in a script"},
        {"output = a", "/p/.eros: the output '=' is taken as one name"},
    };
    for (size_t i = 0; i < COUNT_OF(doubtful); i++) {
        AUTO_DIRECTIVES directives = parse("", doubtful[i][0]);
        assert_contains(directives.warning, doubtful[i][1]);
    }
    assert_null(record_in("/q", "", "input a\ncheckpoint ."));
    assert_contains(error.text, "/p/.eros: line 2: the checkpoint '.' holds all of the project");
}

TEST(of_each_kind_the_lines_of_a_script_replace_those_of_the_file)
{
    const char *text = "variant a\nvariant b\nwait 1h\ncontinue 3\npromote\ninput i\noutput o";
    AUTO_DIRECTIVES own = parse("#EROS variant c\n#EROS wait 2h", text);
    assert_int_equal(own.variants->count, 1);
    assert_string_equal(own.variants->items[0].name, "c");
    assert_int_equal(own.variants->wait, 7200);
    assert_int_equal(own.variants->continues, 3);
    assert_true(own.variants->promote);
    AUTO_DIRECTIVES given = parse("#EROS input j", text);
    assert_int_equal(given.variants->count, 2);
    assert_int_equal(given.variants->wait, 3600);
    assert_string_equal(json_line(given.declared[PATHS_INPUT].paths), "[\"j\"]");
    assert_string_equal(json_line(given.declared[PATHS_OUTPUT].paths), "[\"o\"]");
}

TEST(each_path_is_relative_to_where_its_line_stands)
{
    AUTO_JSON json_object *below = record_in("/p/runs", "#EROS live log", "input a\nexclude ./b");
    assert_string_equal(job_root(below), "/p");
    assert_string_equal(json_text(below, "project"), "/p");
    assert_key(below, "inputs", "[\"a\"]");
    assert_key(below, "live", "[\"runs/log\"]");
    assert_key(below, "excludes", "[\"/b\"]");
    assert_key(below, "outputs", "[\".\",\"runs\"]");
    AUTO_JSON json_object *beside = record_in("/q", "", "");
    assert_key(beside, "outputs", "[\"q\",\"p\"]");
}

static void make_folder(const char *path, uid_t owner, mode_t mode)
{
    assert_int_equal(mkdir(path, mode) || chown(path, owner, owner), 0);
}

static void make_file(const char *path, const char *text, uid_t owner, mode_t mode)
{
    write_file(path, text, mode);
    assert_int_equal(chown(path, owner, owner), 0);
}

/* As the user, from a folder of the test's. */
static int find(struct project *project, const char *submit_dir, const char *current_dir)
{
    AUTO_FREE char *submit = text_format("%s/%s", folder, submit_dir);
    AUTO_FREE char *current = text_format("%s/%s", folder, current_dir);
    assert_int_equal(setresuid(user.uid, user.uid, 0), 0);
    int status = project_find(project, submit, current, &error);
    assert_int_equal(setresuid(0, 0, 0), 0);
    return status;
}

static void assert_found(const char *from, const char *text, const char *warning)
{
    AUTO_PROJECT project = {0};
    assert_int_equal(find(&project, from, from), 0);
    assert_string_equal(project.text ? project.text : "(none)", text);
    assert_contains(project.warning, warning);
    assert_int_equal(!*project.warning, !*warning);
}

static void assert_unusable(const char *from, const char *message)
{
    AUTO_PROJECT project = {0};
    assert_fails(find(&project, from, from), error, message);
}

TEST(the_nearest_file_of_the_user_applies)
{
    need_root();
    make_folder("home/p", user.uid, 0755);
    make_folder("home/p/runs", user.uid, 0755);
    make_folder("home/p/runs/.eros", user.uid, 0755);
    assert_found("home/p/runs", "(none)", "");
    make_file("home/.eros", "root's, in a folder for all", 0, 0644);
    assert_found("home/p/runs", "root's, in a folder for all", "");
    make_file("home/p/.eros", "own", user.uid, 0600);
    assert_found("home/p/runs/not/yet/made", "own", "");

    AUTO_PROJECT project = {0};
    assert_int_equal(find(&project, "store", "home/p"), 0);
    assert_string_equal(project.folder + strlen(folder), "/home/p");
}

TEST(a_file_that_someone_else_has_a_hand_in_is_not_obeyed)
{
    need_root();
    make_file(".eros", "root's", 0, 0644);
    assert_found("home", "(none)", "its folder is not yours");
    make_file("home/.eros", "above", user.uid, 0644);
    make_folder("home/p", user.uid, 0777);
    make_file("home/p/.eros", "planted", STRANGER, 0644);
    assert_found("home/p", "above", "/home/p/.eros is ignored, because it belongs to another user");
    make_file("home/p/.eros", "open", 0, 0666);
    assert_found("home/p", "above", "other users can write to it");
    make_file("home/p/.eros", "open", user.uid, 0664);
    assert_unusable("home/p", "/home/p/.eros; run 'chmod go-w' on it");

    make_file("home/theirs", "planted", STRANGER, 0644);
    assert_int_equal(unlink("home/p/.eros") || symlink("../theirs", "home/p/.eros"), 0);
    assert_found("home/p", "above", "it leads to another user's file");
}

TEST(a_file_that_cannot_be_used_says_why)
{
    need_root();
    assert_int_equal(file_replace("home/.eros", "\xff\xfei\0n\0", 6, 0644, &error), 0);
    assert_unusable("home", "has NUL bytes, as UTF-16 does; save it as UTF-8");
    AUTO_FREE char *long_text = text_format("%*s", PROJECT_TEXT_MAX + 1, "");
    write_file("home/.eros", long_text + 1, 0644);
    assert_found("home", long_text + 1, "");
    write_file("home/.eros", long_text, 0644);
    assert_unusable("home", "is larger than 65536 bytes");
    assert_int_equal(unlink("home/.eros") || mkfifo("home/.eros", 0644), 0);
    assert_unusable("home", "is not a plain file");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_file_is_read_however_it_was_saved),
        cmocka_unit_test(an_error_or_a_warning_names_the_file_and_the_line),
        cmocka_unit_test(of_each_kind_the_lines_of_a_script_replace_those_of_the_file),
        cmocka_unit_test(each_path_is_relative_to_where_its_line_stands),
        IN_FOLDER(the_nearest_file_of_the_user_applies),
        IN_FOLDER(a_file_that_someone_else_has_a_hand_in_is_not_obeyed),
        IN_FOLDER(a_file_that_cannot_be_used_says_why),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
