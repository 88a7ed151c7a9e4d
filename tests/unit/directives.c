/* From a script's text to its resolved variants. */
#include "tests/unit/check.h"

#include "lib/base/units.h"
#include "lib/base/words.h"
#include "lib/job/directives.h"
#include "lib/job/envelope.h"
#include "lib/job/job_id.h"
#include "lib/job/mark.h"

#define AUTO_DIRECTIVES AUTO(directives_release) struct directives

static struct error error;

static struct directives parse(const char *script)
{
    struct directives directives;
    assert_string_equal(directives_parse(&directives, script, &error) < 0 ? error.text : "", "");
    return directives;
}

static void assert_refused(const char *script, const char *message)
{
    AUTO_DIRECTIVES directives;
    assert_fails(directives_parse(&directives, script, &error), error, message);
}

static void assert_shape(const struct variants *variants, int variant, const char *expected)
{
    AUTO_JSON json_object *shape = shape_to_json(&variants->items[variant].shape);
    char text[512] = "";
    json_object_object_foreach (shape, key, value)
        TEXT_APPEND(text, "%s%s=%s", *text ? " " : "", key, json_object_get_string(value));
    assert_string_equal(text, expected);
}

TEST(every_spelling_of_a_variant_means_the_same)
{
    static const char *const scripts[] = {
        "#!/bin/sh\n#EROS variant a --nodes=2 --cpus-per-task=4 --mem=2G --time=90\n",
        "#!/bin/sh\n#EROS variant a -N2 -c4 --mem=2048 -t1:30:00",
        "#!/bin/sh\n#EROS variant a -N 2 -c 4 --mem 2gb --time 0-1:30 # why\n",
        "#!/bin/sh\r\n\r\n#EROS variant a --nodes=2 -c4 --mem=2G -t90\r\n",
        "#!/bin/sh\n\n# note\n \t#eros\tVariant  a --NODES='2' -c\"4\" --Mem=\"2 GiB\" -t89:01  \n",
    };
    for (size_t i = 0; i < COUNT_OF(scripts); i++) {
        AUTO_DIRECTIVES directives = parse(scripts[i]);
        assert_int_equal(directives.variants->count, 1);
        assert_shape(directives.variants, 0, "nodes=2 cpus_per_task=4 memory_mib=2048 minutes=90");
    }
}

TEST(paths_are_normalised_and_may_be_quoted)
{
    AUTO_DIRECTIVES directives =
        parse("#EROS input ./a//b/ 'c d' e\\ f#1\n#EROS output .\n#EROS promote\n");
    assert_string_equal(json_line(directives.declared[PATHS_INPUT].paths),
                        "[\"a/b\",\"c d\",\"e f#1\"]");
    assert_string_equal(json_line(directives.declared[PATHS_OUTPUT].paths), "[\".\"]");
    assert_true(directives.variants->promote);
    assert_string_equal(directives.variants->items[0].name, "default");
}

TEST(a_name_that_only_looks_like_a_pattern_is_a_name)
{
    AUTO_DIRECTIVES directives = parse("#EROS input 'lr=1,bs=2' a%A1b {x}.csv [1] \uacb0\uacfc 5%");
    assert_string_equal(json_line(directives.declared[PATHS_INPUT].paths),
                        "[\"lr=1,bs=2\",\"a%A1b\",\"{x}.csv\",\"[1]\",\"\uacb0\uacfc\",\"5%\"]");
    assert_string_equal(directives.warning, "");
}

TEST(a_doubtful_name_is_kept_with_a_warning)
{
    static const char *const cases[][2] = {
        {"\\", "a backslash does not continue the line"},
        {"run-%j1", "%j and the like are not expanded"},
        {"%A_%a", "%j and the like are not expanded"},
        {"{1..3}.csv", "the output '{1..3}.csv' is taken as one name: wildcards are not"},
        {"\033[2Jwhat?", "'?[2Jwhat?' is taken as one name: wildcards"},
        {"a\u3000b", "it has a wide or hidden space"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        AUTO_FREE char *script = text_format("#EROS output %s", cases[i][0]);
        AUTO_DIRECTIVES directives = parse(script);
        assert_string_equal(
            json_object_get_string(json_at(directives.declared[PATHS_OUTPUT].paths, 0)),
            cases[i][0]);
        assert_contains(directives.warning, cases[i][1]);
    }
}

TEST(a_comma_between_paths_is_refused_and_a_quoted_one_is_kept)
{
    static const char *const lists[] = {"logs, results",
                                        "logs,results",
                                        "logs ,results",
                                        "logs , results",
                                        "logs; results",
                                        "logs;results",
                                        ",",
                                        "logs,",
                                        "'my logs', results",
                                        "\"a\",\"b\""};
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        AUTO_FREE char *outputs = text_format("#EROS output %s", lists[i]);
        assert_refused(outputs, "only spaces separate paths; write '#EROS output A B', or put");
        AUTO_FREE char *inputs = text_format("#EROS input %s", lists[i]);
        assert_refused(inputs, "write '#EROS input A B'");
    }
    assert_refused("#EROS output {a,b}.csv", "wildcards are not expanded");
    AUTO_DIRECTIVES quoted = parse("#EROS output 'a,' \"b;c\" d\\,e f # g, h");
    assert_string_equal(json_line(quoted.declared[PATHS_OUTPUT].paths),
                        "[\"a,\",\"b;c\",\"d,e\",\"f\"]");
    assert_string_equal(quoted.warning, "");
}

TEST(continue_takes_one_count_or_none_and_is_recorded)
{
    static const struct {
        const char *script;
        int continues;
    } cases[] = {{"#EROS promote", 0},
                 {"#EROS continue", 10},
                 {"#eros Continue 1 # why", 1},
                 {"#EROS continue 1000\r\n", 1000}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        AUTO_DIRECTIVES directives = parse(cases[i].script);
        AUTO_JSON json_object *record = variants_to_json(directives.variants);
        AUTO_FREE struct variants *variants = variants_from_json(record, &error);
        assert_int_equal(variants->continues, cases[i].continues);
        assert_int_equal(variants_check_requeue(variants, true, &error), 0);
        assert_int_equal(variants_check_requeue(variants, false, &error) < 0, i > 0);
    }
    static const char *const wrong[] = {"0", "-1", "1001", "2h", "1.5", "yes", "3 times", "''"};
    for (size_t i = 0; i < COUNT_OF(wrong); i++) {
        AUTO_FREE char *script = text_format("#EROS continue %s", wrong[i]);
        assert_refused(script, "give one whole number from 1 to 1000, or none for 10");
    }
    assert_refused("#EROS continue\n#EROS continue 2", "line 2: there is already a continue");
}

TEST(a_job_id_is_written_as_slurm_prints_it)
{
    static const char *const valid[] = {"1", "12", "12_3", "12_0", "67043328_4000000"};
    for (size_t i = 0; i < COUNT_OF(valid); i++)
        assert_true(job_id_is_valid(valid[i]));
    static const char *const wrong[] = {"",         "0",   "012",  "-1",        "+1",     " 1",
                                        "1 ",       "12_", "_3",   "12_03",     "12_3_4", "12.0",
                                        "12_[1-3]", "1,2", "last", "4294967297"};
    for (size_t i = 0; i < COUNT_OF(wrong); i++)
        assert_false(job_id_is_valid(wrong[i]));
}

TEST(only_the_first_lines_of_a_script_are_read)
{
    AUTO_FREE char *script = text_format("%*s#EROS promote", 100000, "");
    memset(script, '\n', 100000);
    AUTO_DIRECTIVES last = parse(script + 1);
    AUTO_DIRECTIVES past = parse(script);
    assert_non_null(last.variants);
    assert_null(past.variants);
}

TEST(comments_and_here_documents_are_not_directives)
{
    AUTO_DIRECTIVES directives =
        parse("#!/bin/sh\n#eros is a host\n# EROS input a\n##EROS input b\n"
              "#EROSION\nsbatch <<EOF\n#EROS input c\nEOF\n");
    assert_null(directives.variants);
}

TEST(a_space_after_the_hash_gets_a_warning_and_prose_gets_none)
{
    static const char *const meant[] = {"# EROS variant a -N2", "#\teros Variant a",
                                        "#  EROS input a\n#EROS output b", " # EROS promote"};
    for (size_t i = 0; i < COUNT_OF(meant); i++) {
        AUTO_DIRECTIVES directives = parse(meant[i]);
        assert_contains(directives.warning, "line 1 is only a comment, for the space after its #");
    }
    AUTO_DIRECTIVES prose = parse("# EROS is the controller\n# eros checkpoint commits it\n# EROS\n"
                                  "##EROS input a\n# #EROS input a\n# EROS inputs follow\n#");
    assert_string_equal(prose.warning, "");
}

TEST(a_wrong_line_is_named_with_its_fix)
{
    static const char *const cases[][2] = {
        {"true\n#EROS input a", "line 2: this #EROS line stands after the first command; move it"},
        {"#!/bin/sh\r#EROS input a\r", "the lines end in carriage returns; run mac2unix"},
        {"#EROS", "line 1: '' is not a directive; write variant"},
        {"#EROS --nodes=2", "'--nodes=2' is not a directive"},
        {"#EROS variant --nodes=2", "the variant has no name"},
        {"#EROS variant a,b", "'a,b' cannot name a variant"},
        {"#EROS variant a\n#EROS variant A", "line 2: there is already a variant 'A'"},
        {"#EROS variant a --nodes=0", "--nodes cannot be '0'"},
        {"#EROS variant a --nodes=1-2", "give one whole number"},
        {"#EROS variant a --nodes", "--nodes cannot be ''"},
        {"#EROS variant a ''", "a variant has no option ''"},
        {"#EROS variant a --mem=1,5G", "--mem cannot be '1,5G'"},
        {"#EROS variant a --mem=9999T", "--mem cannot be '9999T'"},
        {"#EROS variant a --time=2h", "give minutes or [DAYS-]HH:MM:SS"},
        {"#EROS variant a -C 'a&'", "--constraint cannot be 'a&'"},
        {"#EROS variant a --vram=7G --gpus-per-node=0", "--vram needs a GPU"},
        {"#EROS variant a --min-bandwidth=100", "give a rate with its unit"},
        {"#EROS variant a --max-latency=5", "give a round trip with its unit"},
        {"#EROS variant a -N1 --max-latency=5ms", "this one has a single node"},
        {"#EROS input", "the input has no path"},
        {"#EROS input ~kim/data", "~ can stand only for your own home"},
        {"#EROS input ''", "a path is empty"},
        {"#EROS input $HOME/data", "name the folder, with ~ for your home"},
        {"#EROS live runs/*", "variables and wildcards are not expanded"},
        {"#EROS exclude !keep", "cannot take back what another pattern leaves out"},
        {"#EROS exclude a/**/b", "** cannot stand for several folders"},
        {"#EROS exclude **/a/b", "** cannot stand for several folders"},
        {"#EROS exclude *.{o,a}", "braces are not expanded"},
        {"#EROS exclude .git, wandb", "only spaces separate paths"},
        {"#EROS exclude ./", "would leave out everything"},
        {"#EROS output a/../../b", "has '..'; give its full path"},
        {"#EROS input $DATA", "variables and wildcards are not expanded"},
        {"#EROS input *.csv", "variables and wildcards are not expanded"},
        {"#EROS input 'a", "a quote is never closed"},
        {"#EROS promote yes", "promote takes no value"},
        {"#EROS\u00a0input a", "has a no-break, wide or hidden space; type a plain one"},
        {"#EROS input a\u00a0", "has a no-break, wide or hidden space"},
        {"#eros\u3000output\u3000a", "has a no-break, wide or hidden space"},
        {"\u00a0 #EROS output a", "it starts with a no-break, wide or hidden space"},
        {"#EROS variant a --constraint=\u201cb\u201d", "starts with a curly quote"},
        {"#EROS variant a \u2013nodes=2", "starts with a dash; type two hyphens"},
        {"#EROS input \u201cmy data\u201d", "starts with a curly quote"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_refused(cases[i][0], cases[i][1]);
}

TEST(the_limits_hold_exactly)
{
    char script[2 * DIRECTIVE_MAX] = "";
    for (int i = 0; i < VARIANTS_MAX; i++)
        TEXT_APPEND(script, "#EROS variant v%d\n", i);
    for (int i = 0; i < DECLARED_PATHS_MAX; i++)
        TEXT_APPEND(script, "#EROS input p%d\n", i);
    AUTO_DIRECTIVES full = parse(script);
    assert_int_equal(full.variants->count, VARIANTS_MAX);
    AUTO_FREE char *more_variants = text_format("%s#EROS variant last", script);
    assert_refused(more_variants, "at most 16 variants");
    AUTO_FREE char *more_paths = text_format("%s#EROS input last", script);
    assert_refused(more_paths, "at most 256 paths");

    TEXT_PUT(script, "#EROS input%*s", DIRECTIVE_MAX - (int)strlen(" input"), "a");
    AUTO_DIRECTIVES longest = parse(script);
    assert_int_equal(json_count(longest.declared[PATHS_INPUT].paths), 1);
    TEXT_APPEND(script, "a");
    assert_refused(script, "longer than 4096 characters");
}

TEST(times_are_read_as_sbatch_reads_them)
{
    static const struct {
        const char *text;
        int minutes;
    } cases[] = {{"5", 5},         {"5:01", 6},       {"2:00:00", 120}, {"1-2", 1560},
                 {"1-0:30", 1470}, {"1-0:0:1", 1441}, {"0", INT_MAX},   {"UNLIMITED", INT_MAX}};
    int minutes;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_true(parse_time_limit(cases[i].text, &minutes));
        assert_int_equal(minutes, cases[i].minutes);
    }
    static const char *const wrong[] = {"",      "1:",  "1:2:3:4",
                                        "1-2-3", "1.5", "99999999999999999999"};
    for (size_t i = 0; i < COUNT_OF(wrong); i++)
        assert_false(parse_time_limit(wrong[i], &minutes));
}

TEST(a_wait_needs_its_unit)
{
    static const char *const scripts[] = {
        "#EROS wait 90m",     "#EROS wait 1h30m",      "#EROS wait 1.5 Hours # why",
        "#EROS wait 1:30:00", "#eros WAIT 0-1:30\r\n", "#EROS wait '1 h 30 min'"};
    for (size_t i = 0; i < COUNT_OF(scripts); i++) {
        AUTO_DIRECTIVES directives = parse(scripts[i]);
        assert_int_equal(directives.variants->wait, 5400);
    }
    static const char *const wrong[] = {"",        "30", "2:00",      "1h30", "0m",
                                        "0:00:00", "8d", "unlimited", "-1",   "1,5h"};
    for (size_t i = 0; i < COUNT_OF(wrong); i++) {
        AUTO_FREE char *script = text_format("#EROS wait %s", wrong[i]);
        assert_refused(script, "give a time with its unit");
    }
    assert_refused("#EROS wait 1h\n#EROS wait 2h", "line 2: there is already a wait");
}

TEST(a_rate_tells_bits_from_bytes)
{
    static const struct {
        const char *text;
        int64_t bits;
    } cases[] = {{"100Mbit", 100000000},    {"100 Mbps", 100000000},   {"100mbps", 100000000},
                 {"100Mb/s", 100000000},    {"100 MBIT/S", 100000000}, {"12MB/s", 96000000},
                 {"12MBps", 96000000},      {"1G", 1000000000},        {"2.5g", 2500000000},
                 {"1KiB/s", 8192},          {"500kbit", 500000},       {"300 bit/s", 300},
                 {"2 mbytes/sec", 16000000}};
    int64_t bits;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_true(parse_rate(cases[i].text, &bits));
        assert_int_equal(bits, cases[i].bits);
    }
    static const char *const wrong[] = {"",     "100", "0Mbit", "12mb/s",  "12MBPS", "1M/s",
                                        "1,5G", "-1G", "1e3M",  "1Mbit/h", "Mbit",   "5000T"};
    for (size_t i = 0; i < COUNT_OF(wrong); i++)
        assert_false(parse_rate(wrong[i], &bits));
}

TEST(quantities_are_printed_short)
{
    char text[QUANTITY_SIZE];
    assert_string_equal(rate_text(text, 94123456), "94.1 Mbit/s");
    assert_string_equal(rate_text(text, 999999999), "1 Gbit/s");
    assert_string_equal(size_text(text, 23300), "23.3 kB");
    assert_string_equal(latency_text(text, 1200), "1.2 ms");
    assert_string_equal(duration_text(text, 0), "0s");
    assert_string_equal(duration_text(text, 4830), "1h20m");
    assert_string_equal(duration_text(text, 86400), "1d");
}

TEST(links_and_the_wait_are_recorded_with_the_job)
{
    AUTO_DIRECTIVES directives =
        parse("#EROS variant a -N2 --min-bandwidth '12 MB/s' --MAX-LATENCY=1.1ms\n#EROS wait 2h");
    assert_int_equal(variants_note_submission(directives.variants, "n[1-3]", false, &error), 0);
    AUTO_JSON json_object *record = variants_to_json(directives.variants);
    AUTO_FREE struct variants *variants = variants_from_json(record, &error);
    assert_shape(variants, 0, "nodes=2 min_bandwidth_kbit=96000 max_latency_us=1100");
    assert_int_equal(variants->wait, 7200);
    assert_string_equal(variants->excluded, "n[1-3]");
    assert_fails(variants_note_submission(variants, NULL, true, &error), error,
                 "--deadline cannot");
    AUTO_FREE char *endless = text_format("%256s", "n");
    assert_fails(variants_note_submission(variants, endless, false, &error), error,
                 "255 characters");
}

TEST(a_variant_overrides_the_job_and_takes_the_rest_from_it)
{
    AUTO_DIRECTIVES directives =
        parse("#EROS variant a -N2 --mem=3G -C x --gpus-per-node=2\n#EROS variant b -t5\n");
    struct shape base = shape_unset();
    base.memory_per_cpu_mib = 100;
    base.minutes = 30;
    assert_int_equal(shape_set_option(&base, "--gpus-per-node", "big:1", &error), 0);
    assert_int_equal(shape_set_option(&base, "-C", "y", &error), 0);
    variants_resolve(directives.variants, &base);
    assert_shape(directives.variants, 0,
                 "nodes=2 max_nodes=2 gpus_per_node=2 memory_mib=3072 minutes=30 constraint=x");
    assert_shape(directives.variants, 1,
                 "nodes=1 max_nodes=1 gpus_per_node=1 memory_per_cpu_mib=100 minutes=5 "
                 "asked_as=header gpu_type=big constraint=y");
}

TEST(counts_for_the_whole_job_scale_with_the_nodes)
{
    AUTO_DIRECTIVES directives = parse("#EROS variant a -N2\n#EROS variant b -N1\n");
    struct shape base = shape_unset();
    base.tasks = base.gpus_per_job = 4;
    base.cpus_per_gpu = 3;
    base.memory_per_gpu_mib = 1000;
    variants_resolve(directives.variants, &base);
    assert_shape(directives.variants, 0,
                 "nodes=2 max_nodes=2 tasks=4 cpus_per_task=3 gpus_per_node=2 memory_mib=2000 "
                 "asked_as=gpus,header,cpus-per-gpu,mem-per-gpu");
    assert_shape(directives.variants, 1,
                 "nodes=1 max_nodes=1 tasks=2 cpus_per_task=3 gpus_per_node=2 memory_mib=2000 "
                 "asked_as=gpus,header,cpus-per-gpu,mem-per-gpu");
}

TEST(tasks_follow_the_gpus_that_they_are_counted_by)
{
    AUTO_DIRECTIVES directives =
        parse("#EROS variant a -N2\n#EROS variant b -N1 --gpus-per-node=3\n"
              "#EROS variant c -N1 --gpus-per-node=0\n");
    struct shape base = shape_unset();
    base.tasks = 4;
    base.tasks_per_gpu = 2;
    variants_resolve(directives.variants, &base);
    assert_shape(directives.variants, 0,
                 "nodes=2 max_nodes=2 tasks=4 gpus_per_node=1 asked_as=header,ntasks-per-gpu");
    assert_shape(directives.variants, 1,
                 "nodes=1 max_nodes=1 tasks=6 gpus_per_node=3 asked_as=ntasks-per-gpu");
    assert_shape(directives.variants, 2, "nodes=1 max_nodes=1 tasks=2 gpus_per_node=0");
}

static struct shape spread(struct shape base, int most_gpus)
{
    AUTO_DIRECTIVES directives = parse("#EROS promote\n");
    variants_resolve(directives.variants, &base);
    shape_spread(&directives.variants->items[0].shape, most_gpus);
    return directives.variants->items[0].shape;
}

TEST(gpus_for_the_whole_job_go_on_as_few_nodes_as_hold_them)
{
    struct shape base = shape_unset();
    base.gpus_per_job = 4;
    base.memory_per_gpu_mib = 1000;
    assert_int_equal(spread(base, 8).nodes, 1);
    struct shape shape = spread(base, 3);
    assert_int_equal(shape.nodes, 2);
    assert_int_equal(shape.memory_mib, 2000);
    assert_int_equal(shape_shares(&shape).gpus_per_job, 4);
    base.tasks = 1;
    assert_int_equal(spread(base, 3).nodes, 1);
    base.tasks = UNSET;
    base.nodes = 1;
    assert_int_equal(spread(base, 3).nodes, 1);

    base = shape_unset();
    base.tasks = 3;
    base.gpus_per_task = 2;
    shape = spread(base, 3);
    assert_int_equal(shape.nodes, 3);
    assert_int_equal(shape_shares(&shape).gpus_per_task, 2);
}

TEST(narrowing_keeps_the_order_of_the_script)
{
    AUTO_DIRECTIVES directives = parse("#EROS variant a\n#EROS variant b\n#EROS variant c\n");
    struct variants *variants = directives.variants;
    assert_fails(variants_narrow(variants, "a,d", &error), error, "names 'd', but");
    assert_int_equal(variants_narrow(variants, "", &error), 0);
    assert_int_equal(variants->count, 3);
    assert_int_equal(variants_narrow(variants, "C, a,", &error), 0);
    assert_int_equal(variants->count, 2);
    assert_int_equal(variants_find(variants, "a"), 0);
    assert_int_equal(variants_find(variants, "c"), 1);
}

TEST(an_envelope_gives_back_the_script_and_its_variants)
{
    const char *script = "#!/bin/sh\n#EROS variant a --vram=7G -C 'x|y'\n#EROS promote\n\xff";
    AUTO_DIRECTIVES directives = parse(script);
    AUTO_JSON json_object *record = variants_to_json(directives.variants);
    json_set_text(record, "submit_dir", "/a\nb");
    AUTO_FREE char *stored = envelope_wrap("/launch", record, script);
    assert_string_equal(envelope_script(stored), script);
    AUTO_JSON json_object *read = envelope_record(stored, &error);
    assert_string_equal(json_text(read, "submit_dir"), "/a\nb");
    AUTO_FREE struct variants *variants = variants_from_json(read, &error);
    assert_true(variants->promote);
    assert_shape(variants, 0, "vram_mib=7168 constraint=x|y");

    assert_null(envelope_record(script, &error));
    AUTO_JSON json_object *first = envelope_record("#!/l\n#eros-record {\"version\":1}\n", &error);
    assert_non_null(first);
    assert_null(envelope_record("#!/launch\n#eros-record {\"version\":3}\n", &error));
    assert_contains(error.text, "has version 3; this release reads up to version 2");
}

TEST(the_mark_shares_a_comment_with_the_administrator)
{
    char variant[VARIANT_NAME_MAX];
    assert_false(mark_read(NULL, variant));
    assert_false(mark_read("not-eros:waiting", variant));
    AUTO_FREE char *waiting = mark_write("ticket 7", "");
    assert_string_equal(waiting, "eros:waiting ticket 7");
    assert_true(mark_read(waiting, variant));
    assert_string_equal(variant, "");
    AUTO_FREE char *planned = mark_write("a eros:waiting b", "pair");
    assert_string_equal(planned, "a eros:variant=pair b");
    assert_true(mark_read(planned, variant));
    assert_string_equal(variant, "pair");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_spelling_of_a_variant_means_the_same),
        cmocka_unit_test(paths_are_normalised_and_may_be_quoted),
        cmocka_unit_test(a_name_that_only_looks_like_a_pattern_is_a_name),
        cmocka_unit_test(a_doubtful_name_is_kept_with_a_warning),
        cmocka_unit_test(a_comma_between_paths_is_refused_and_a_quoted_one_is_kept),
        cmocka_unit_test(continue_takes_one_count_or_none_and_is_recorded),
        cmocka_unit_test(a_job_id_is_written_as_slurm_prints_it),
        cmocka_unit_test(only_the_first_lines_of_a_script_are_read),
        cmocka_unit_test(comments_and_here_documents_are_not_directives),
        cmocka_unit_test(a_space_after_the_hash_gets_a_warning_and_prose_gets_none),
        cmocka_unit_test(a_wrong_line_is_named_with_its_fix),
        cmocka_unit_test(the_limits_hold_exactly),
        cmocka_unit_test(times_are_read_as_sbatch_reads_them),
        cmocka_unit_test(a_wait_needs_its_unit),
        cmocka_unit_test(a_rate_tells_bits_from_bytes),
        cmocka_unit_test(quantities_are_printed_short),
        cmocka_unit_test(links_and_the_wait_are_recorded_with_the_job),
        cmocka_unit_test(a_variant_overrides_the_job_and_takes_the_rest_from_it),
        cmocka_unit_test(counts_for_the_whole_job_scale_with_the_nodes),
        cmocka_unit_test(tasks_follow_the_gpus_that_they_are_counted_by),
        cmocka_unit_test(gpus_for_the_whole_job_go_on_as_few_nodes_as_hold_them),
        cmocka_unit_test(narrowing_keeps_the_order_of_the_script),
        cmocka_unit_test(an_envelope_gives_back_the_script_and_its_variants),
        cmocka_unit_test(the_mark_shares_a_comment_with_the_administrator),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
