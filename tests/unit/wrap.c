#include "cli/wrap.h"

#include <limits.h>
#include <locale.h>

#include "lib/base/cleanup.h"
#include "tests/unit/check.h"

static void assert_wraps(const char *text, int columns, int lines, const char *expected)
{
    AUTO_FREE char *wrapped = text_wrap(text, columns, lines);
    assert_string_equal(wrapped, expected);
}

TEST(lines_break_at_spaces_then_commas_then_anywhere)
{
    assert_wraps("", 5, INT_MAX, "");
    assert_wraps("ab cd ef", 5, INT_MAX, "ab cd\nef");
    assert_wraps("n1,n2,n3", 7, INT_MAX, "n1,n2,\nn3");
    assert_wraps("abcdefg", 3, INT_MAX, "abc\ndef\ng");
    assert_wraps("ab", 0, INT_MAX, "a\nb");
}

TEST(only_text_past_the_last_line_is_cut)
{
    assert_wraps("abc def", 7, 1, "abc def");
    assert_wraps("abc def ghi jkl mno", 7, 2, "abc def\nghi ...");
}

TEST(wide_characters_take_two_columns_and_stay_whole)
{
    assert_int_equal(text_columns("é知識"), 5);
    assert_wraps("知識図", 5, INT_MAX, "知識\n図");
}

TEST(control_codes_and_stray_bytes_cannot_reach_the_terminal)
{
    assert_wraps("a\033[2J\nb\xc2\x9b\xff\xe7", 80, INT_MAX, "a?[2J?b???");
}

int main(void)
{
    setlocale(LC_CTYPE, "C.UTF-8");
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(lines_break_at_spaces_then_commas_then_anywhere),
        cmocka_unit_test(only_text_past_the_last_line_is_cut),
        cmocka_unit_test(wide_characters_take_two_columns_and_stay_whole),
        cmocka_unit_test(control_codes_and_stray_bytes_cannot_reach_the_terminal),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
