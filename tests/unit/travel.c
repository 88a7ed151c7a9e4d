/* Which of a job's files travel, and what becomes of their links. */
#include "tests/unit/record.h"

#include <fcntl.h>

#include "lib/job/job_paths.h"
#include "lib/stage/travel.h"

#define SEEN_AT "/srv/of-the-controller"

/* A folder ends in a slash, a link has its text after ">", and an inherited file ends in "=". */
static const char *describe(const struct manifest *manifest)
{
    static char text[2048];
    *text = '\0';
    for (size_t i = 0; i < manifest->count; i++) {
        const struct entry *entry = &manifest->entries[i];
        const char *in_test = text_after(entry->link, folder);
        TEXT_APPEND(text, "%s%s%s%s", i ? " " : "", entry->path, entry->is_folder ? "/" : "",
                    entry->is_inherited ? "=" : "");
        if (entry->link)
            TEXT_APPEND(text, ">%s%s", in_test ? "@" : "", in_test ? in_test : entry->link);
    }
    return text;
}

static const char *inputs_of(const char *keys)
{
    AUTO_JSON json_object *record = record_of(keys);
    AUTO_MANIFEST struct manifest inputs = {0};
    return inputs_list(&inputs, record, NULL, &error) < 0 ? error.text : describe(&inputs);
}

TEST(a_pattern_leaves_out_all_but_what_is_named)
{
    run("cd home; mkdir -p .git a/.git a/data data/big; touch .git/x a/x.o a/data/y data/z "
        "data/big/kept data/big/k.o");
    assert_string_equal(
        inputs_of(IN_HOME "'inputs':['.','data/big','a/x.o'],'excludes':['.git','*.o','/data']"),
        "./ a/ a/data/ a/data/y a/x.o data/big/ data/big/kept");
}

TEST(an_excluded_folder_is_not_read)
{
    need_root();
    run("mkdir -m 700 home/shut");
    ACT_AS(&user);
    assert_contains(inputs_of(IN_HOME "'inputs':['.']"), "shut: Permission denied");
    assert_string_equal(inputs_of(IN_HOME "'inputs':['.'],'excludes':['shut']"), "./");
}

TEST(a_link_to_an_input_stays_and_one_that_leads_outside_is_followed)
{
    run("mkdir -p out/d home/d home/no; touch out/d/f home/d/f home/no/f; ln -s f out/d/g; "
        "ln -s home alias; cd home; ln -s d/f near; ln -s $PWD/d full; ln -s ../out/d far; "
        "ln -s no/f excluded; ln -s ../../alias/d/f d/round; ln -s ../../alias/near ../out/d/back");
    assert_string_equal(inputs_of(IN_HOME "'inputs':['.'],'excludes':['no']"),
                        "./ d/ d/f d/round>f excluded far/ far/back>../d/f far/f far/g>f "
                        "full>@/home/d near>d/f");
}

TEST(dangling_links_loops_and_pipes_fail_nothing_unless_they_are_named)
{
    run("cd home; ln -s absent a; ln -s b b; ln -s . c; ln -s .. d; ln -s /dev/null e; mkfifo f");
    assert_string_equal(inputs_of(IN_HOME "'inputs':['.']"),
                        "./ a>absent b>b c>. d>.. e>/dev/null");
    assert_contains(inputs_of(IN_HOME "'inputs':['a']"), "leads to nothing");
    assert_contains(inputs_of(IN_HOME "'inputs':['f']"), "neither a file nor a folder");
    assert_contains(inputs_of(IN_HOME "'inputs':['x/y']"), "x/y: No such file");
}

TEST(a_link_on_the_way_to_a_named_path_becomes_a_folder)
{
    run("cd home; mkdir v2; touch v2/f; ln -s v2 data; ln -s v2 results");
    assert_string_equal(inputs_of(IN_HOME "'inputs':['.','data/f'],'outputs':['results']"),
                        "./ data/ data/f results/ results/f v2/ v2/f");
}

TEST(an_environment_keeps_its_links_into_the_system)
{
    run("cd home; mkdir -p v/bin v/lib; touch v/pyvenv.cfg; ln -s lib v/lib64; "
        "ln -s python3 v/bin/python; ln -s /usr/bin/env v/bin/python3; ln -s /usr/bin/env tool");
    assert_string_equal(inputs_of(IN_HOME "'inputs':['.']"),
                        "./ tool v/ v/bin/ v/bin/python>python3 v/bin/python3>/usr/bin/env v/lib/ "
                        "v/lib64>lib v/pyvenv.cfg");
}

static const char *advice_for(const char *keys)
{
    static char advice[1024];
    AUTO_JSON json_object *record = record_of(keys);
    AUTO_MANIFEST struct manifest inputs = {0};
    assert_int_equal(inputs_list(&inputs, record, NULL, &error), 0);
    return inputs_lack_python(advice, sizeof advice, &inputs, record, NULL) ? advice : "";
}

TEST(an_environment_needs_its_own_python_named)
{
    run("mkdir -p uv/bin home/v/bin; touch uv/bin/python; ln -s $PWD/uv/bin/python home/v/bin; "
        "echo home = $PWD/uv/bin >home/v/pyvenv.cfg");
    assert_contains(advice_for(IN_HOME "'inputs':['.']"), "the environment v was made from");
    assert_contains(advice_for(IN_HOME "'inputs':['.']"), "/uv; unless");
    const char *with_it = IN_HOME "'root':'@','inputs':['home','uv']";
    assert_string_equal(advice_for(with_it), "");
    assert_contains(inputs_of(with_it), "home/v/bin/python>@/uv/bin/python");
    run("echo home = /usr/bin >home/v/pyvenv.cfg");
    assert_string_equal(advice_for(IN_HOME "'inputs':['.']"), "");
}

TEST(folders_to_write_into_travel_and_the_log_does_not)
{
    run("cd home; mkdir logs out saves other; touch logs/log logs/old out/f");
    assert_string_equal(inputs_of(IN_HOME "'root':'@','stdout':'@/home/logs/log',"
                                          "'outputs':['home/out/new'],'live':['home/saves']"),
                        "home/ home/logs/ home/out/ home/saves/");
    assert_string_equal(inputs_of(IN_HOME "'inputs':['logs'],'stderr':'@/home/./logs/log'"),
                        "logs/ logs/old");
}

/* A job's work folder on a node. */
struct node {
    char root[PATH_MAX];
    char skipped[512];
    struct tree tree;
    struct manifest inputs;
    struct travel travel;
};

static void node_release(struct node *node)
{
    json_object_put((json_object *)node->tree.record);
    manifest_release(&node->inputs);
    travel_release(&node->travel);
}

#define AUTO_NODE AUTO(node_release)

/* What the script makes in "home/work" is the job's inputs. */
static void stage(struct node *node, const char *script, const char *keys)
{
    AUTO_FREE char *staging = text_format("mkdir home/work; cd home/work; %s", script);
    AUTO_FREE char *all_keys = text_format("'submit_dir':'" SEEN_AT "',%s", keys);
    AUTO_JSON json_object *whole = record_of("'submit_dir':'@/home/work','inputs':['.']");
    AUTO_MANIFEST struct manifest listed = {0};
    run(staging);
    TEXT_PUT(node->root, "%s/home/work", folder);
    node->tree = (struct tree){NULL,
                               node->root,
                               node->skipped,
                               sizeof node->skipped,
                               .seen_at = SEEN_AT,
                               .record = record_of(all_keys)};
    assert_false(inputs_list(&listed, whole, NULL, &error) ||
                 tree_survey_listed(&node->tree, &listed, NULL, &node->inputs, &error));
    node->travel = (struct travel){&node->tree, node->tree.record, &node->inputs, .has_log = true,
                                   .staged = next_tick()};
}

static const char *outputs_of(struct node *node)
{
    AUTO_MANIFEST struct manifest outputs = {0};
    return outputs_survey(&outputs, &node->travel, &error) < 0 ? error.text : describe(&outputs);
}

TEST(implicit_outputs_are_what_the_job_made_or_changed)
{
    AUTO_NODE struct node node = {0};
    stage(&node,
          "mkdir d; for f in same again sly d/gone; do echo a >$f; touch -d @5 $f; done; "
          "ln -s same kept; ln -s same turned",
          IMPLICIT ",'excludes':['*.tmp'],'stdout':'" SEEN_AT "/log'");
    assert_string_equal(outputs_of(&node), "");
    run("cd home/work; echo a >again; echo b >sly; touch -d @5 sly; rm d/gone; mkfifo d/gone; "
        "mkdir d/__pycache__ e; touch d/__pycache__/x x.tmp log new; ln -sf new turned; "
        "ln -s /usr/share data; ln -s absent dangling");
    assert_string_equal(outputs_of(&node),
                        "again= dangling>absent data>/usr/share e/ new sly turned>new");
    assert_string_equal(node.skipped, "");
    node.travel.has_log = false;
    assert_contains(outputs_of(&node), " log ");
}

TEST(an_input_that_the_job_left_alone_is_not_read)
{
    AUTO_NODE struct node node = {0};
    stage(&node, "echo a >f", IMPLICIT);
    TEXT_PUT(node.inputs.entries[1].digest, DIGEST_OF_ABC);
    assert_string_equal(outputs_of(&node), "");
    struct stat status;
    assert_int_equal(stat("home/work/f", &status), 0);
    node.travel.staged = status.st_ctim;
    assert_string_equal(outputs_of(&node), "f");
}

TEST(a_renamed_folder_is_an_output_though_its_files_look_the_same)
{
    AUTO_NODE struct node node = {0};
    stage(&node,
          "mkdir -p best/d last/d data; echo 1 >best/d/w; echo 2 >last/d/w; echo 3 >data/twin; "
          "echo alone >best/a; echo other >last/a; touch -d @5 */d/w data/twin; "
          "touch -d @7.1 best/a; touch -d @7.2 last/a; echo unique >data/f",
          IMPLICIT);
    run("cd home/work; rm -r best; mv last best; touch data/new");
    assert_string_equal(outputs_of(&node), "best/a best/d/w data/new");
    struct stat status;
    assert_int_equal(stat("home/work/data/f", &status), 0);
    assert_true(travel_is_untouched(&node.travel, "data/f", &status));
}

TEST(the_dotfiles_of_the_home_are_outputs_only_if_named)
{
    AUTO_NODE struct node node = {0};
    stage(&node, "mkdir u",
          IMPLICIT ",'home':'/link','real_home':'" SEEN_AT "/u','inputs':['u/.given'],"
                   "'checkpoints':['u/.saves']");
    run("cd home/work; mkdir u/.ssh u/p; touch .a u/.bashrc u/.ssh/b u/p/.c u/.given u/.saves");
    assert_string_equal(outputs_of(&node), ".a u/.given u/.saves u/p/ u/p/.c");
    json_set_flag((json_object *)node.tree.record, "implicit_outputs", false);
    assert_contains(outputs_of(&node), "u/.bashrc");
}

TEST(links_among_outputs_are_followed_as_the_job_saw_them)
{
    AUTO_NODE struct node node = {0};
    stage(&node, "true", "'outputs':['out','best','copy']");
    run("cd home/work; mkdir -p out/step-100; printf abc >weights; ln -s out/step-100 best; "
        "ln -s weights copy; cd out; ln -s step-100 latest; ln -s " SEEN_AT "/out/step-100 full; "
        "ln -s $PWD/step-100 scratch; ln -s " SEEN_AT "/weights model; ln -s ../typo lost");
    assert_string_equal(outputs_of(&node),
                        "best>out/step-100 copy out/ out/full>" SEEN_AT "/out/step-100 "
                        "out/latest>step-100 out/model out/scratch>step-100 out/step-100/");
    assert_contains(node.skipped, "out/lost: a symbolic link leads to nothing");
    char text[4] = "";
    AUTO_CLOSE int fd = tree_open(&node.tree, "out/model", O_RDONLY, 0, &error);
    assert_int_equal(read(fd, text, 3), 3);
    assert_string_equal(text, "abc");
}

TEST(the_rest_is_what_the_job_wrote_beside_its_outputs)
{
    need_root();
    AUTO_NODE struct node node = {0};
    AUTO_MANIFEST struct manifest outputs = {0};
    AUTO_MANIFEST struct manifest rest = {0};
    stage(&node, "echo a >same; echo a >changed", "'outputs':['output']");
    node.tree.user = &user;
    run("cd home/work; echo new | tee output changed >roots; chmod 600 roots; mkdir shut; "
        "printf abc >shut/in; chown -R 61234 shut; chmod 0 shut/in shut; ln -s changed link");
    assert_false(outputs_survey(&outputs, &node.travel, &error) ||
                 outputs_survey_rest(&rest, &node.travel, &outputs, &error));
    assert_string_equal(describe(&rest), "changed shut/in");
    assert_string_equal(manifest_find(&rest, "shut/in")->digest, DIGEST_OF_ABC);
    AUTO_CLOSE int fd = tree_open(&node.tree, "shut/in", O_RDONLY, 0, &error);
    assert_true(fd >= 0);
}

TEST(a_few_of_the_rest_are_named_and_the_others_counted)
{
    char text[256];
    AUTO_NODE struct node node = {0};
    stage(&node, "touch given", "'outputs':['out'],'live':['tb'],'excludes':['tmp']");
    run("cd home/work; mkdir out tb tmp __pycache__; touch out/f tb/f tmp/f __pycache__/f");
    outputs_name_rest(text, sizeof text, &node.travel);
    assert_string_equal(text, "");
    run("cd home/work; touch a b c d e");
    outputs_name_rest(text, sizeof text, &node.travel);
    assert_string_equal(text, "a, b, c and 2 more");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        IN_FOLDER(a_pattern_leaves_out_all_but_what_is_named),
        IN_FOLDER(an_excluded_folder_is_not_read),
        IN_FOLDER(a_link_to_an_input_stays_and_one_that_leads_outside_is_followed),
        IN_FOLDER(dangling_links_loops_and_pipes_fail_nothing_unless_they_are_named),
        IN_FOLDER(a_link_on_the_way_to_a_named_path_becomes_a_folder),
        IN_FOLDER(an_environment_keeps_its_links_into_the_system),
        IN_FOLDER(an_environment_needs_its_own_python_named),
        IN_FOLDER(folders_to_write_into_travel_and_the_log_does_not),
        IN_FOLDER(implicit_outputs_are_what_the_job_made_or_changed),
        IN_FOLDER(an_input_that_the_job_left_alone_is_not_read),
        IN_FOLDER(a_renamed_folder_is_an_output_though_its_files_look_the_same),
        IN_FOLDER(the_dotfiles_of_the_home_are_outputs_only_if_named),
        IN_FOLDER(links_among_outputs_are_followed_as_the_job_saw_them),
        IN_FOLDER(the_rest_is_what_the_job_wrote_beside_its_outputs),
        IN_FOLDER(a_few_of_the_rest_are_named_and_the_others_counted),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
