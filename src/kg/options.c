#include "kg/options.h"

#include <getopt.h>
#include <math.h>
#include <string.h>

#include "lib/base/cleanup.h"
#include "lib/base/text.h"

enum {
    MAX_OPTIONS = 64,
    FIRST_CODE = 256
};

static void print_option(const struct option_spec *spec)
{
    char form[64];
    TEXT_PUT(form, "--%s %s", spec->name, spec->placeholder ? spec->placeholder : "");
    printf("  %-28s %s", form, spec->help);
    if (spec->text && *spec->text)
        printf(" (%s)", *spec->text);
    if (spec->integer && *spec->integer >= spec->least)
        printf(" (%d)", *spec->integer);
    if (spec->real && *spec->real >= spec->least)
        printf(" (%g)", *spec->real);
    putchar('\n');
}

static void print_help(const char *command, const struct option_spec *specs, const char *operands)
{
    printf("Usage: eros-kg %s", command);
    for (const struct option_spec *spec = specs; spec->name; spec++)
        if (spec->required)
            printf(" --%s %s", spec->name, spec->placeholder);
    printf(" [OPTION]...%s%s\n\n", operands ? " " : "", operands ? operands : "");
    for (const struct option_spec *spec = specs; spec->name; spec++)
        print_option(spec);
}

static int store_number(const struct option_spec *spec, const char *value, struct error *error)
{
    char *end;
    double number = strtod(value, &end);
    if (end == value || *end || !(number >= spec->least && number <= spec->most) ||
        (spec->integer && number != floor(number)))
        return fail_usage(error, "--%s takes a %snumber from %.10g to %.10g, not '%s'", spec->name,
                          spec->integer ? "whole " : "", spec->least, spec->most, value);
    if (spec->integer)
        *spec->integer = (int)number;
    else
        *spec->real = number;
    return 0;
}

static int store(const struct option_spec *spec, const char *value, struct error *error)
{
    if (spec->flag)
        *spec->flag = true;
    else if (spec->text)
        *spec->text = value;
    else
        return store_number(spec, value, error);
    return 0;
}

static void list_for_getopt(const struct option_spec *specs, struct option *options)
{
    int count = 0;
    for (; specs[count].name && count < MAX_OPTIONS; count++)
        options[count] =
            (struct option){specs[count].name, specs[count].flag ? no_argument : required_argument,
                            NULL, FIRST_CODE + count};
    options[count] = (struct option){"help", no_argument, NULL, 'h'};
}

int options_parse(int argc, char **argv, const struct option_spec *specs, const char *operands,
                  struct error *error)
{
    struct option options[MAX_OPTIONS + 2] = {0};
    list_for_getopt(specs, options);
    bool wants_help = false;
    optind = 0;
    for (int code; (code = getopt_long(argc, argv, ":h", options, NULL)) != -1;) {
        if (code == ':')
            return fail_usage(error, "%s needs a value", argv[optind - 1]);
        if (code == '?')
            return fail_usage(error, "%s is not an option; see 'eros-kg %s --help'",
                              argv[optind - 1], argv[0]);
        if (code == 'h')
            wants_help = true;
        else if (store(&specs[code - FIRST_CODE], optarg, error) < 0)
            return -1;
    }
    if (wants_help) {
        print_help(argv[0], specs, operands);
        return fail_code(error, ERROR_HELP_SHOWN, "help was shown");
    }
    if (!operands && optind < argc)
        return fail_usage(error, "'%s' is unexpected; see 'eros-kg %s --help'", argv[optind],
                          argv[0]);
    for (const struct option_spec *spec = specs; spec->name; spec++)
        if (spec->required && text_equal(*spec->text, ""))
            return fail_usage(error, "%s needs --%s %s", argv[0], spec->name, spec->placeholder);
    return optind;
}
