/*
 * The command line of every program. A command lists its options in a table, each with the
 * variable that receives it. The table is all that there is to write: --help, the shell's
 * completion and the messages for bad values come from it. A variable's first value is its default.
 */
#ifndef EROS_BASE_OPTIONS_H
#define EROS_BASE_OPTIONS_H

#include <stdbool.h>
#include <stddef.h>

#include "lib/base/error.h"

#define EXIT_USAGE 2

/* Error codes below zero are no errno values, and choose the exit status. */
enum {
    ERROR_HELP_SHOWN = -1,
    ERROR_USAGE = -2,
};

#define fail_usage(error, ...) fail_code(error, ERROR_USAGE, __VA_ARGS__)

/* Fill it with one of the macros below. */
struct option_spec {
    const char *name, *placeholder, *help;
    char letter;
    bool required;
    bool *flag;
    const char **text;
    int *integer;
    double *real;
    double least, most;
    bool (*parse)(const char *text, int *integer);
    const char *form;
    char *words;
    size_t words_size;
};

// clang-format off
#define OPTION_FLAG(name, target, help) {name, NULL, help, .flag = (target)}
#define OPTION_SHORT_FLAG(name, short_name, target, help)                                          \
    {name, NULL, help, .letter = (short_name), .flag = (target)}
#define OPTION_TEXT(name, placeholder, target, help) {name, placeholder, help, .text = (target)}
#define OPTION_REQUIRED(name, placeholder, target, help)                                           \
    {name, placeholder, help, .text = (target), .required = true}
/* --help shows a number's default unless it is below `low`. */
#define OPTION_INTEGER(name, target, low, high, help)                                              \
    {name, "N", help, .integer = (target), .least = (low), .most = (high)}
#define OPTION_REAL(name, placeholder, target, low, high, help)                                    \
    {name, placeholder, help, .real = (target), .least = (low), .most = (high)}
/* `what` ends the sentence "--name takes ...", for a value that `parser` refuses. */
#define OPTION_PARSED(name, placeholder, target, parser, what, help)                               \
    {name, placeholder, help, .integer = (target), .parse = (parser), .form = (what)}
/* All words up to the next option, so that they need no quotes. Repeats are joined by "; ". */
#define OPTION_WORDS(name, placeholder, array, help)                                               \
    {name, placeholder, help, .words = (array), .words_size = sizeof(array)}
#define OPTIONS_END {0}
// clang-format on

/* What a command takes beside its options, and what --help says of it. */
struct usage {
    const char *operands; /* such as "JOB [DIR]" */
    int least, most;      /* operands */
    bool runs_operands;   /* they are another program's command line, options and all */
    const char *about;    /* whole lines */
};

/*
 * argv[0] is the program as main() got it, or the name of its subcommand. `specs` may be NULL, and
 * so may `usage` if there are no operands. Returns the index in argv of the first operand, or -1.
 * It also fails, with ERROR_HELP_SHOWN, once it has answered --help or --version.
 */
int options_parse(int argc, char **argv, const struct option_spec *specs, const struct usage *usage,
                  struct error *error);

/* Prints the error that ends a command, and returns the exit status that goes with it. */
int complain(const struct error *error);

#endif
