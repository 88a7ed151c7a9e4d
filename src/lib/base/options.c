#include "lib/base/options.h"

#include <errno.h>
#include <getopt.h>
#include <string.h>
#include <sys/param.h>

#include "config.h"
#include "lib/base/cleanup.h"
#include "lib/base/log.h"
#include "lib/base/text.h"

enum {
    MOST_OPTIONS = 64,
    HELP_CODE = 'h',
    VERSION_CODE = 256,
    FIRST_CODE /* of options without a letter */
};

struct command_line {
    int argc;
    char **argv;
    const struct option_spec *specs;
    const struct usage *usage;
    char name[96]; /* as it is typed, such as "eros status" */
    struct option options[MOST_OPTIONS + 3];
    char letters[MOST_OPTIONS + 3];
};

static int code_of(const struct command_line *line, const struct option_spec *spec)
{
    return spec->letter ? spec->letter : FIRST_CODE + (int)(spec - line->specs);
}

static const struct option_spec *spec_of(const struct command_line *line, int code)
{
    for (const struct option_spec *spec = line->specs; spec->name; spec++)
        if (code_of(line, spec) == code)
            return spec;
    return NULL;
}

static int form_width(const struct option_spec *spec)
{
    return (int)(strlen(spec->name) + (spec->placeholder ? 1 + strlen(spec->placeholder) : 0));
}

static void print_option(const struct option_spec *spec, int width)
{
    printf("  --%s", spec->name);
    if (spec->placeholder)
        printf(" %s", spec->placeholder);
    printf("%*s  ", width - form_width(spec), "");
    for (const char *at = spec->help; *at; at++) {
        putchar(*at);
        if (*at == '\n')
            printf("    %*s  ", width, "");
    }
    if (spec->text && *spec->text)
        printf(" (%s)", *spec->text);
    if (spec->integer && !spec->parse && *spec->integer >= spec->least)
        printf(" (%d)", *spec->integer);
    if (spec->real && *spec->real >= spec->least)
        printf(" (%g)", *spec->real);
    putchar('\n');
}

static void print_help(const struct command_line *line)
{
    int width = 0;
    printf("Usage: %s", line->name);
    for (const struct option_spec *spec = line->specs; spec->name; spec++) {
        if (spec->required)
            printf(" --%s %s", spec->name, spec->placeholder);
        width = MAX(width, form_width(spec));
    }
    if (line->specs->name)
        fputs(" [OPTION]...", stdout);
    if (line->usage->operands)
        printf(" %s", line->usage->operands);
    printf("\n%s", line->usage->about ? line->usage->about : "");
    if (line->specs->name)
        putchar('\n');
    for (const struct option_spec *spec = line->specs; spec->name; spec++)
        print_option(spec, width);
}

static int store_number(const struct option_spec *spec, const char *value, struct error *error)
{
    char *end;
    double number = strtod(value, &end);
    if (end == value || *end || !(number >= spec->least && number <= spec->most) ||
        (spec->integer && number != (int)number))
        return fail_usage(error, "--%s takes a %snumber from %.10g to %.10g, not '%s'", spec->name,
                          spec->integer ? "whole " : "", spec->least, spec->most, value);
    if (spec->integer)
        *spec->integer = (int)number;
    else
        *spec->real = number;
    return 0;
}

static int store_words(const struct command_line *line, const struct option_spec *spec,
                       struct error *error)
{
    if (!*optarg || text_after(optarg, "--"))
        return fail_usage(error, "--%s needs a value", spec->name);
    bool fits =
        text_append(spec->words, spec->words_size, "%s%s", *spec->words ? "; " : "", optarg);
    while (fits && optind < line->argc && !text_after(line->argv[optind], "--"))
        fits = text_append(spec->words, spec->words_size, " %s", line->argv[optind++]);
    if (!fits)
        return fail_usage(error, "--%s takes at most %zu bytes", spec->name, spec->words_size - 1);
    return 0;
}

static int store(const struct command_line *line, const struct option_spec *spec,
                 struct error *error)
{
    if (spec->flag)
        *spec->flag = true;
    else if (spec->text)
        *spec->text = optarg;
    else if (spec->words)
        return store_words(line, spec, error);
    else if (!spec->parse)
        return store_number(spec, optarg, error);
    else if (!spec->parse(optarg, spec->integer))
        return fail_usage(error, "--%s takes %s, not '%s'", spec->name, spec->form, optarg);
    return 0;
}

/* getopt_long() has refused an argument. It has left the option's code in optopt, if it knows it.
 */
static int refuse_option(const struct command_line *line, int code, struct error *error)
{
    const struct option_spec *spec = spec_of(line, optopt);
    if (spec)
        return fail_usage(error, code == ':' ? "--%s needs a value" : "--%s takes no value",
                          spec->name);
    char letter[] = {'-', (char)optopt, '\0'};
    bool is_letter = optopt && optopt != HELP_CODE && optopt != VERSION_CODE;
    return fail_usage(error, "%s is not an option; see '%s --help'",
                      is_letter ? letter : line->argv[optind - 1], line->name);
}

static int list_for_getopt(struct command_line *line, struct error *error)
{
    line->options[0] = (struct option){"help", no_argument, NULL, HELP_CODE};
    line->options[1] = (struct option){"version", no_argument, NULL, VERSION_CODE};
    TEXT_PUT(line->letters, ":%c", HELP_CODE);
    for (int i = 0; line->specs[i].name; i++) {
        const struct option_spec *spec = &line->specs[i];
        if (i == MOST_OPTIONS)
            return fail(error, "%s has more than %d options", line->name, MOST_OPTIONS);
        line->options[i + 2] = (struct option){
            spec->name, spec->flag ? no_argument : required_argument, NULL, code_of(line, spec)};
        if (spec->letter)
            TEXT_APPEND(line->letters, "%c", spec->letter);
    }
    return 0;
}

/* `order` is getopt's: "" moves the operands to the end, and "-" leaves them where they are. */
static int next_option(const struct command_line *line, const char *order)
{
    char letters[sizeof line->letters + 1];
    TEXT_PUT(letters, "%s%s", line->usage->runs_operands ? "+" : order, line->letters);
    return getopt_long(line->argc, line->argv, letters, line->options, NULL);
}

/* This is a pass of its own, so that the variables still hold their defaults. */
static int answer_help(const struct command_line *line, struct error *error)
{
    optind = 0;
    for (int code; (code = next_option(line, "-")) != -1;) {
        if (code == HELP_CODE) {
            print_help(line);
            return fail_code(error, ERROR_HELP_SHOWN, "the help was shown");
        }
        if (code == VERSION_CODE) {
            printf("%s (" PACKAGE_NAME ") " PACKAGE_VERSION "\n", program_invocation_short_name);
            return fail_code(error, ERROR_HELP_SHOWN, "the version was shown");
        }
    }
    return 0;
}

static int read_options(const struct command_line *line, struct error *error)
{
    optind = 0;
    for (int code; (code = next_option(line, "")) != -1;) {
        const struct option_spec *spec = spec_of(line, code);
        if (!spec)
            return refuse_option(line, code, error);
        if (store(line, spec, error) < 0)
            return -1;
    }
    return 0;
}

int options_parse(int argc, char **argv, const struct option_spec *specs, const struct usage *usage,
                  struct error *error)
{
    static const struct option_spec no_options[] = {OPTIONS_END};
    static const struct usage no_operands = {0};
    struct command_line line = {.argc = argc,
                                .argv = argv,
                                .specs = specs ? specs : no_options,
                                .usage = usage ? usage : &no_operands};
    TEXT_PUT(line.name, "%s", program_invocation_short_name);
    if (!text_equal(argv[0], program_invocation_name))
        TEXT_APPEND(line.name, " %s", argv[0]);
    if (list_for_getopt(&line, error) < 0 || answer_help(&line, error) < 0 ||
        read_options(&line, error) < 0)
        return -1;
    if (argc - optind > line.usage->most)
        return fail_usage(error, "'%s' is unexpected; see '%s --help'",
                          argv[optind + line.usage->most], line.name);
    if (argc - optind < line.usage->least)
        return fail_usage(error, "give %s; see '%s --help'", line.usage->operands, line.name);
    for (const struct option_spec *spec = line.specs; spec->name; spec++)
        if (spec->required && text_equal(*spec->text, ""))
            return fail_usage(error, "%s needs --%s %s", argv[0], spec->name, spec->placeholder);
    return optind;
}

int complain(const struct error *error)
{
    if (error->code == ERROR_HELP_SHOWN)
        return EXIT_SUCCESS;
    log_line("%s", error->text);
    return error->code == ERROR_USAGE ? EXIT_USAGE : EXIT_FAILURE;
}
