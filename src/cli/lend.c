#include <string.h>
#include <sys/param.h>

#include "cli/ask.h"
#include "cli/commands.h"
#include "lib/base/log.h"
#include "lib/base/options.h"
#include "lib/base/text.h"
#include "lib/config/moment.h"
#include "lib/config/terms.h"
#include "lib/config/time_words.h"
#include "lib/net/protocol.h"

#define DAY_SECONDS 86400

static const struct usage usage = {
    .about = "Shows or sets the terms on which this machine is lent to the cluster. It needs\n"
             "neither sudo nor the controller, and the terms outlast a reboot.\n",
};

static void print_day(const struct hours *hours, int day)
{
    int midnight = FIRST_MONDAY + day * DAY_SECONDS;
    char spans[16 * (2 * SPANS_MAX + 1)] = "";
    bool was_lent = false;
    for (int time = 0;; time = MIN(time + hours_next_edge(hours, midnight + time), DAY_SECONDS)) {
        bool is_lent = time < DAY_SECONDS && hours_include(hours, midnight + time);
        if (is_lent != was_lent && *spans)
            TEXT_APPEND(spans, is_lent ? ", " : "-");
        if (is_lent != was_lent)
            TEXT_APPEND(spans, "%02d:%02d", time / 3600, time / 60 % 60);
        was_lent = is_lent;
        if (time == DAY_SECONDS)
            break;
    }
    printf("            %s  %s\n", day_names[day], *spans ? spans : "-");
}

static void print_term(const char *label, const char *value, const char *setter)
{
    printf("%-10s%s", label, value);
    if (*setter)
        printf(" (set by %s)", setter);
    putchar('\n');
}

/* The week is spelt out, so that the owner sees how the hours were understood. */
static void print_terms(const json_object *terms)
{
    char moment[MOMENT_SIZE];
    struct lend_hours lent = {0};
    struct error ignored;
    if (!text_equal(json_text(terms, "state"), PRESENCE_ON))
        printf("%s takes no jobs now: %s\n", json_text(terms, "node"), json_text(terms, "detail"));
    else if (json_child(terms, "lent_until"))
        printf("%s is lent until %s\n", json_text(terms, "node"),
               moment_text(moment, json_integer(terms, "lent_until")));
    else
        printf("%s is lent\n", json_text(terms, "node"));
    print_term("Hours", json_text(terms, "lend_hours"), json_text(terms, "hours_set_by"));
    lend_hours_parse(json_text(terms, "lend_hours"), &lent, &ignored);
    for (int day = 0; day < 7 && lent.hours.count > 0; day++)
        print_day(&lent.hours, day);
    print_term("Yields to", json_text(terms, "yield_to"), json_text(terms, "yield_set_by"));
}

static int refuse(const char *option, const char *value, const struct error *error,
                  const char *form)
{
    log_line("%s cannot be '%s': %s", option, value, error->text);
    log_line("give %s", form);
    return EXIT_USAGE;
}

int command_lend(int argc, char **argv)
{
    char hours[2 * SETTING_MAX] = "";
    char uses[2 * SETTING_MAX] = "";
    bool resets = false;
    const struct option_spec specs[] = {
        OPTION_WORDS("hours", "HOURS", hours,
                     "when jobs may run: '18:00-08:00', 'Mon-Fri 18-8, Sat-Sun',\n"
                     "weekends, always or never"),
        OPTION_WORDS("yield-to", "USES", uses,
                     "which of your uses send them away: any of gpu, memory, cpu\n"
                     "and keyboard, or none"),
        OPTION_FLAG("reset", &resets, "go back to the terms in eros.conf"),
        OPTIONS_END,
    };
    struct error error;
    if (options_parse(argc, argv, specs, &usage, &error) < 0)
        return complain(&error);
    struct terms terms;
    if (*hours && lend_hours_parse(hours, &terms.lend_hours, &error) < 0)
        return refuse("--hours", hours, &error, HOURS_FORM);
    if (*uses && yield_parse(uses, &terms.yield_to, &error) < 0)
        return refuse("--yield-to", uses, &error, YIELD_FORM);

    AUTO_JSON json_object *request = NULL;
    if (*hours || *uses || resets)
        request = json_object_new_object();
    json_set_text(request, "lend_hours", hours);
    json_set_text(request, "yield_to", uses);
    json_set_flag(request, "reset", resets);
    AUTO_JSON json_object *reply = ask_agent("/v1/terms", request, &error);
    if (!reply)
        return complain(&error);
    print_terms(reply);
    fflush(stdout);
    if (json_child(reply, "unsaved"))
        error_set(&error, 0, "this will not outlast a reboot: %s", json_text(reply, "unsaved"));
    else if (resets && ((!*hours && json_child(reply, "hours_set_by")) ||
                        (!*uses && json_child(reply, "yield_set_by"))))
        error_set(&error, 0, "what another has set stays, until they or root reset it");
    else
        return EXIT_SUCCESS;
    return complain(&error);
}
