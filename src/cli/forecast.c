#include "cli/forecast.h"

#include <getopt.h>

#include "cli/ask.h"
#include "cli/commands.h"
#include "lib/base/log.h"
#include "lib/base/program.h"
#include "lib/base/text.h"
#include "lib/base/units.h"
#include "lib/forecast/picture.h"

static const char usage[] =
    "Usage: eros forecast [OPTION]... [SCRIPT]\n"
    "Shows when in the week the nodes are usually on, and the chance that enough of\n"
    "them will be soon: for each of a script's variants, or for each number of nodes.\n"
    "\n"
    "  --within TIME   give the chance for this time, such as 90m or 2h\n"
    "  --nodes NAMES   show only these nodes, separated by commas\n"
    "  --svg FILE      also draw the weeks, with a timeline of nodes and attempts\n"
    "  --since TIME    how far back the timeline goes; by default 7d\n"
    "  --json          print the report as JSON\n";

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

static int refuse(const char *option, const char *form)
{
    log_line("%s cannot be '%s'; give %s", option, optarg, form);
    return EXIT_USAGE;
}

int command_forecast(int argc, char **argv)
{
    static const struct option options[] = {
        {"within", required_argument, NULL, 'w'}, {"nodes", required_argument, NULL, 'n'},
        {"svg", required_argument, NULL, 'p'},    {"since", required_argument, NULL, 's'},
        {"json", no_argument, NULL, 'j'},         {0}};
    struct forecast_request request = {.since = 7 * 86400};
    const char *picture = NULL;
    bool as_json = false;
    for (int option; (option = getopt_long(argc, argv, ":", options, NULL)) != -1;) {
        if (option == 'w' && !parse_wait(optarg, &request.within))
            return refuse("--within", WAIT_FORM);
        if (option == 's' && !parse_period(optarg, &request.since))
            return refuse("--since", "a time with its unit, such as 12h or 30d");
        if (option == ':') {
            log_line("%s needs a value", argv[optind - 1]);
            return EXIT_USAGE;
        }
        if (option == '?')
            return program_explain(argv[optind - 1], usage);
        request.nodes = option == 'n' ? optarg : request.nodes;
        picture = option == 'p' ? optarg : picture;
        as_json |= option == 'j';
    }
    if (optind + 1 < argc)
        return program_explain(argv[optind + 1], usage);
    request.script = argv[optind];
    if (!picture && !as_json)
        request.since = 0; /* the screen has no timeline */

    struct error error;
    AUTO_JSON json_object *report = forecast_report(&request, &error);
    if (!report || (picture && save_picture(report, picture, &error) < 0))
        return complain(&error);
    if (as_json)
        puts(json_pretty(report));
    else
        forecast_print(report, request.nodes != NULL);
    return EXIT_SUCCESS;
}
