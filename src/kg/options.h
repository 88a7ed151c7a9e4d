/* A command's options as a table, which also gives its --help. A target's value is its default. */
#ifndef EROS_KG_OPTIONS_H
#define EROS_KG_OPTIONS_H

#include <stdbool.h>

#include "kg/command.h"
#include "lib/base/error.h"

struct option_spec {
    const char *name, *placeholder, *help;
    bool *flag;
    const char **text;
    int *integer;
    double *real;
    double least, most;
    bool required;
};

// clang-format off
#define OPTION_FLAG(name, target, help) {name, NULL, help, .flag = (target)}
#define OPTION_TEXT(name, placeholder, target, help) {name, placeholder, help, .text = (target)}
#define OPTION_REQUIRED(name, placeholder, target, help)                                           \
    {name, placeholder, help, .text = (target), .required = true}
#define OPTION_INTEGER(name, target, low, high, help)                                              \
    {name, "N", help, .integer = (target), .least = (low), .most = (high)}
#define OPTION_REAL(name, placeholder, target, low, high, help)                                    \
    {name, placeholder, help, .real = (target), .least = (low), .most = (high)}
#define OPTIONS_END {0}
// clang-format on

#define fail_usage(error, ...) fail_code(error, ERROR_USAGE, __VA_ARGS__)

/*
 * Returns the index in argv of the first operand, or -1. Operands are refused if their
 * placeholder, `operands`, is NULL.
 */
int options_parse(int argc, char **argv, const struct option_spec *specs, const char *operands,
                  struct error *error);

#endif
