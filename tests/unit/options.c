#include "lib/base/options.h"

#include <errno.h>
#include <limits.h>

#include "lib/base/cleanup.h"
#include "lib/base/units.h"
#include "tests/unit/check.h"

static struct values {
    bool yes;
    const char *out;
    int count, seconds;
    double rate;
    char hours[24];
} got;
static char *words[16];
static struct error error;

/* Splits `text` at its spaces, and parses it as the arguments of a subcommand. */
static int parse(const struct usage *usage, const char *text)
{
    static char line[256];
    int count = 0;
    TEXT_PUT(line, "try %s", text);
    for (char *word = strtok(line, " "); word; word = strtok(NULL, " "))
        words[count++] = word;
    words[count] = NULL;
    got = (struct values){.count = 3, .rate = -1};
    const struct option_spec specs[] = {
        OPTION_SHORT_FLAG("yes", 'y', &got.yes, "agree"),
        OPTION_TEXT("out", "DIR", &got.out, "for the\nresults"),
        OPTION_INTEGER("count", &got.count, 1, 9, "of rounds"),
        OPTION_REAL("rate", "R", &got.rate, 0, 1, "if any"),
        OPTION_PARSED("since", "TIME", &got.seconds, parse_period, "a time", "how far back"),
        OPTION_WORDS("hours", "HOURS", got.hours, "when"),
        OPTIONS_END,
    };
    return options_parse(count, words, specs, usage, &error);
}

TEST(values_come_in_either_spelling_and_on_either_side_of_operands)
{
    const struct usage usage = {.operands = "JOB [DIR]", .least = 1, .most = 2};
    int first = parse(&usage, "-y 12 --out=a --since 2m --rate 0.5 -- --odd");
    assert_true(got.yes && got.count == 3 && got.seconds == 120 && got.rate == 0.5);
    assert_string_equal(got.out, "a");
    assert_string_equal(words[first], "12");
    assert_string_equal(words[first + 1], "--odd");
    assert_fails(parse(&usage, "-y"), error, "give JOB [DIR]; see 'options try --help'");
    assert_fails(parse(&usage, "1 2 3"), error, "'3' is unexpected");
}

TEST(another_programs_options_are_left_to_it)
{
    const struct usage usage = {.most = INT_MAX, .runs_operands = true};
    assert_int_equal(parse(&usage, "-y python --help --count 0"), 2);
    assert_string_equal(words[3], "--help");
}

TEST(words_need_no_quotes)
{
    assert_true(parse(NULL, "--hours Mon - Fri --yes --hours=Sat 9") > 0);
    assert_string_equal(got.hours, "Mon - Fri; Sat 9");
    assert_true(got.yes);
}

TEST(each_mistake_is_named)
{
    static const char *const cases[][2] = {
        {"--count 10", "--count takes a whole number from 1 to 9, not '10'"},
        {"--count 1.5", "not '1.5'"},
        {"--rate nan", "--rate takes a number from 0 to 1"},
        {"--since 10", "--since takes a time, not '10'"},
        {"--out", "--out needs a value"},
        {"--hours --yes", "--hours needs a value"},
        {"--hours=", "--hours needs a value"},
        {"--hours Monday Tuesday Wednesday", "--hours takes at most 23 bytes"},
        {"--yes=no", "--yes takes no value"},
        {"--nothing", "--nothing is not an option; see 'options try --help'"},
        {"--yes -xy", "-x is not an option"},
        {"--help=me", "--help=me is not an option"},
        {"stray", "'stray' is unexpected"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_fails(parse(NULL, cases[i][0]), error, cases[i][1]);
        assert_int_equal(error.code, ERROR_USAGE);
    }
    assert_int_equal(complain(&error), EXIT_USAGE);
    assert_int_equal(complain(&(struct error){ENOENT, "any other failure"}), EXIT_FAILURE);
}

TEST(help_comes_from_the_table_and_shows_defaults_not_what_was_typed)
{
    const struct usage usage = {.operands = "JOB", .least = 1, .most = 1, .about = "Tries.\n"};
    char shown[512] = "";
    FILE *screen = stdout;
    stdout = fmemopen(shown, sizeof shown, "w");
    int status = parse(&usage, "--count 7 --help");
    fclose(stdout);
    stdout = screen;
    assert_int_equal(status, -1);
    assert_int_equal(complain(&error), EXIT_SUCCESS);
    assert_string_equal(shown, "Usage: options try [OPTION]... JOB\n"
                               "Tries.\n\n"
                               "  --yes          agree\n"
                               "  --out DIR      for the\n"
                               "                 results\n"
                               "  --count N      of rounds (3)\n"
                               "  --rate R       if any\n"
                               "  --since TIME   how far back\n"
                               "  --hours HOURS  when\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(values_come_in_either_spelling_and_on_either_side_of_operands),
        cmocka_unit_test(another_programs_options_are_left_to_it),
        cmocka_unit_test(words_need_no_quotes),
        cmocka_unit_test(each_mistake_is_named),
        cmocka_unit_test(help_comes_from_the_table_and_shows_defaults_not_what_was_typed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
