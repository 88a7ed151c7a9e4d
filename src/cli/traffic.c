#include "cli/traffic.h"

#include <pwd.h>
#include <string.h>
#include <time.h>

#include "cli/ask.h"
#include "cli/commands.h"
#include "cli/operands.h"
#include "lib/base/options.h"
#include "lib/base/text.h"
#include "lib/base/units.h"

static const struct usage usage = {
    .about = "Shows the bytes that #EROS jobs have moved down to the nodes and up from them.\n",
};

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
            return fail_usage(error, "--by takes user, job, program, node and minute, not '%.*s'",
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
        return fail_usage(error, "there is no user '%s'", user);
    json_set_integer(question, "uid", entry ? entry->pw_uid : (uid_t)number);
    return 0;
}

static int read_question(int argc, char **argv, json_object *question, bool *as_json,
                         struct error *error)
{
    int seconds = 3600;
    const char *groups = "user,job,program";
    const char *user = NULL;
    const char *job = NULL;
    const char *node = NULL;
    const struct option_spec specs[] = {
        OPTION_PARSED("since", "PERIOD", &seconds, parse_period,
                      "a period with its unit, such as 10m",
                      "how far back, such as 10m or 2d (1h)"),
        OPTION_TEXT("by", "LIST", &groups, "any of user, job, program, node and minute"),
        OPTION_TEXT("user", "USER", &user, "only this user's jobs"),
        OPTION_TEXT("job", "ID", &job, "only this job"),
        OPTION_TEXT("node", "NODE", &node, "only this node"),
        OPTION_FLAG("json", as_json, "print the report as JSON"),
        OPTIONS_END,
    };
    char id[JOB_OPERAND_SIZE];
    if (options_parse(argc, argv, specs, &usage, error) < 0 ||
        read_groups(question, groups, error) < 0 ||
        (user && read_user(question, user, error) < 0) || (job && operand_job(id, job, error) < 0))
        return -1;
    json_set_integer(question, "since", time(NULL) - seconds);
    if (job)
        json_set_text(question, "job", id);
    if (node)
        json_set_text(question, "node", node);
    return 0;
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
    struct error error;
    bool as_json = false;
    AUTO_JSON json_object *question = json_object_new_object();
    if (read_question(argc, argv, question, &as_json, &error) < 0)
        return complain(&error);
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
