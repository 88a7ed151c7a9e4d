/* Each line is one argument of a command that has an option of every kind. */
#include <assert.h>
#include <string.h>

#include "lib/base/cleanup.h"
#include "lib/base/options.h"
#include "tests/fuzz/fuzz.h"

#define ARGUMENTS_MAX 32

static bool parse_length(const char *text, int *length)
{
    *length = (int)strlen(text);
    return *length > 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_FREE char *text = fuzz_text(data, size);
    char *argv[ARGUMENTS_MAX + 1] = {"command"};
    int argc = 1;
    for (char *rest = text; rest && argc < ARGUMENTS_MAX; argc++)
        argv[argc] = strsep(&rest, "\n");

    bool is_quiet = false;
    const char *out = NULL;
    int top = 1;
    int length = 0;
    double rate = 0;
    char hours[24] = "";
    const struct option_spec specs[] = {
        OPTION_SHORT_FLAG("quiet", 'q', &is_quiet, "a flag"),
        OPTION_REQUIRED("out", "DIR", &out, "a text"),
        OPTION_INTEGER("top", &top, 1, INT32_MAX, "a whole number"),
        OPTION_REAL("rate", "R", &rate, 0, 1, "a fraction"),
        OPTION_PARSED("time", "TIME", &length, parse_length, "a time", "a parsed value"),
        OPTION_WORDS("hours", "WORDS", hours, "several words"),
        OPTIONS_END,
    };
    struct usage usage = {"JOB [DIR]", 1, 2, .runs_operands = size % 4 == 0};
    struct error error = {0};
    int first = options_parse(argc, argv, specs, &usage, &error);
    if (first < 0) {
        assert(*error.text && (error.code == ERROR_USAGE || error.code == ERROR_HELP_SHOWN));
        return 0;
    }
    assert(argc - first >= usage.least && argc - first <= usage.most);
    assert(out && *out && top >= 1 && rate >= 0 && rate <= 1);
    return 0;
}
