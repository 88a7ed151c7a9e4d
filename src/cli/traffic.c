#include "cli/traffic.h"

#include <getopt.h>
#include <pwd.h>
#include <string.h>
#include <time.h>

#include "cli/ask.h"
#include "cli/commands.h"
#include "lib/base/program.h"
#include "lib/base/text.h"
#include "lib/base/units.h"

#define DEFAULT_SECONDS 3600
#define DEFAULT_GROUPS "user,job,program"

static const char usage[] =
    "Usage: eros traffic [--since PERIOD] [--by LIST] [--user USER] [--job ID]\n"
    "                    [--node NODE] [--json]\n"
    "Shows the bytes that #EROS jobs have moved down to the nodes and up from them.\n"
    "  --since PERIOD  how far back, such as 10m or 2d; the default is 1h\n"
    "  --by LIST       any of user, job, program, node and minute;\n"
    "                  the default is " DEFAULT_GROUPS "\n";

static int read_groups(json_object *question, const char *list, struct error *error)
{
    static const char *const known[] = {"user", "job", "program", "node", "minute"};
    json_object *groups = json_add_array(question, "by");
    for (size_t length; *(list += strspn(list, ", ")); list += length) {
        length = strcspn(list, ", ");
        size_t i = 0;
        while (i < COUNT_OF(known) &&
               (strlen(known[i]) != length || strncasecmp(known[i], list, length) != 0))
            i++;
        if (i == COUNT_OF(known))
            return fail(error, "--by takes user, job, program, node and minute, not '%.*s'",
                        (int)length, list);
        json_append(groups, json_object_new_string(known[i]));
    }
    return 0;
}

static int read_user(json_object *question, const char *user, struct error *error)
{
    const struct passwd *entry = getpwnam(user);
    int number = 0;
    if (!entry && !parse_count(user, 0, INT_MAX, &number))
        return fail(error, "there is no user '%s'", user);
    json_set_integer(question, "uid", entry ? entry->pw_uid : (uid_t)number);
    return 0;
}

static int read_option(json_object *question, int option, const char *value, struct error *error)
{
    int seconds;
    switch (option) {
    case 'b':
        return read_groups(question, value, error);
    case 'u':
        return read_user(question, value, error);
    case 's':
        if (!parse_period(value, &seconds))
            return fail(error, "--since takes a period with its unit, such as 10m, not '%s'",
                        value);
        json_set_integer(question, "since", time(NULL) - seconds);
        return 0;
    case 'j':
        if (!*value || value[strspn(value, "0123456789_")])
            return fail(error, "--job takes an id, such as 7 or 7_2, not '%s'", value);
        json_set_text(question, "job", value);
        return 0;
    default:
        json_set_text(question, "node", value);
        return 0;
    }
}

static void name_users(const json_object *rows)
{
    int64_t named = -1;
    char name[64] = "";
    JSON_FOREACH (row, rows) {
        int64_t uid = json_integer(row, "uid");
        if (!json_child(row, "uid"))
            return;
        const struct passwd *entry = uid == named ? NULL : getpwuid((uid_t)uid);
        if (entry)
            TEXT_PUT(name, "%s", entry->pw_name);
        else if (uid != named)
            TEXT_PUT(name, "%lld", (long long)uid);
        named = uid;
        json_set_text(row, "user", name);
    }
}

int command_traffic(int argc, char **argv)
{
    static const struct option options[] = {
        {"since", required_argument, NULL, 's'},
        {"by", required_argument, NULL, 'b'},
        {"user", required_argument, NULL, 'u'},
        {"job", required_argument, NULL, 'j'},
        {"node", required_argument, NULL, 'n'},
        {"json", no_argument, NULL, 'J'},
        {0},
    };
    struct error error;
    bool as_json = false;
    AUTO_JSON json_object *question = json_object_new_object();
    json_set_integer(question, "since", time(NULL) - DEFAULT_SECONDS);
    read_groups(question, DEFAULT_GROUPS, &error);
    opterr = 0;
    for (int at = 1, option; (option = getopt_long(argc, argv, "+", options, NULL)) != -1;
         at = optind) {
        if (option == '?')
            return program_explain(argv[at], usage);
        as_json |= option == 'J';
        if (option != 'J' && read_option(question, option, optarg, &error) < 0) {
            complain(&error);
            return EXIT_USAGE;
        }
    }
    if (optind < argc)
        return program_explain(argv[optind], usage);
    AUTO_JSON json_object *report = ask_erosd("/v1/traffic", question, &error);
    if (!report)
        return complain(&error);
    name_users(json_child(report, "rows"));
    name_users(json_child(report, "fetchers"));
    if (as_json)
        puts(json_pretty(report));
    else
        traffic_print(report);
    return EXIT_SUCCESS;
}
