#include "cli/forecast/report.h"

#include "cli/ask.h"
#include "cli/commands.h"
#include "lib/base/options.h"
#include "lib/base/text.h"
#include "lib/base/units.h"
#include "lib/forecast/picture.h"

static const struct usage usage = {
    .operands = "[SCRIPT]",
    .most = 1,
    .about = "Shows when in the week the nodes are usually on, and the chance that enough of\n"
             "them will be soon: for each of a script's variants, or for each number of nodes.\n",
};

static int save_picture(const json_object *report, const char *path, struct error *error)
{
    AUTO_FREE char *svg = picture_draw(report);
    if (!svg)
        return fail_memory(error);
    /* Not by renaming, so that it may be a pipe. */
    AUTO_FCLOSE FILE *out = fopen(path, "we");
    if (!out || fputs(svg, out) < 0 || fflush(out) != 0)
        return fail_errno(error, "cannot write %s", path);
    return 0;
}

int command_forecast(int argc, char **argv)
{
    struct forecast_request request = {.since = 7 * 86400};
    const char *picture = NULL;
    bool as_json = false;
    const struct option_spec specs[] = {
        OPTION_PARSED("within", "TIME", &request.within, parse_wait, WAIT_FORM,
                      "give the chance for this time, such as 90m or 2h"),
        OPTION_TEXT("nodes", "NAMES", &request.nodes, "show only these nodes, separated by commas"),
        OPTION_TEXT("svg", "FILE", &picture,
                    "also draw the weeks, with a timeline of nodes and attempts"),
        OPTION_PARSED("since", "TIME", &request.since, parse_period,
                      "a time with its unit, such as 12h or 30d",
                      "how far back the timeline goes (7d)"),
        OPTION_FLAG("json", &as_json, "print the report as JSON"),
        OPTIONS_END,
    };
    struct error error;
    int first = options_parse(argc, argv, specs, &usage, &error);
    if (first < 0)
        return complain(&error);
    request.script = argv[first];
    if (!picture && !as_json)
        request.since = 0; /* the screen has no timeline */

    AUTO_JSON json_object *report = forecast_report(&request, &error);
    if (!report || (picture && save_picture(report, picture, &error) < 0))
        return complain(&error);
    if (as_json)
        puts(json_pretty(report));
    else
        forecast_print(report, request.nodes != NULL);
    return EXIT_SUCCESS;
}
