#include "cli/ask.h"
#include "cli/commands.h"
#include "cli/operands.h"
#include "lib/base/options.h"
#include "lib/base/text.h"
#include "lib/base/units.h"
#include "lib/config/moment.h"
#include "lib/net/protocol.h"

static const struct usage pause_usage = {
    .operands = "[DURATION]",
    .most = INT_MAX,
    .about = "Takes this machine back from the cluster until 'eros resume', or for a time\n"
             "such as 45m or 2h. It returns once the jobs here have saved their work\n"
             "and stopped. It needs neither sudo nor the controller.\n",
};

static const struct usage resume_usage = {
    .about = "Ends this machine's pause.\n",
};

static int add_end(json_object *request, const char *duration, const char *until,
                   struct error *error)
{
    if (*duration && *until)
        return fail(error, "give one end: a duration, or --until");
    if (text_after(duration, "until ")) /* as one would say it */
        until = text_after(duration, "until ");
    time_t moment;
    int seconds;
    if (*until) {
        if (moment_parse(until, time(NULL), &moment, error) < 0)
            return -1;
        json_set_integer(request, "until", moment);
    } else if (parse_duration(duration, &seconds) && seconds > 0) {
        json_set_integer(request, "seconds", seconds);
    } else if (*duration) {
        return fail(error, "'%s' is not a duration; write one such as 45m or 2h, or --until 18:00",
                    duration);
    }
    return 0;
}

int command_pause(int argc, char **argv)
{
    char duration[64];
    char until[64] = "";
    bool after_job = false;
    const struct option_spec specs[] = {
        OPTION_WORDS("until", "TIME", until,
                     "such as 18:00, 6pm, 'tomorrow 9:00', Monday or 'Jan 5'"),
        OPTION_FLAG("after-job", &after_job,
                    "start no new jobs, and pause once the running ones have ended"),
        OPTIONS_END,
    };
    struct error error;
    int first = options_parse(argc, argv, specs, &pause_usage, &error);
    if (first < 0 || operands_join(duration, sizeof duration, argv + first, " ", &error) < 0)
        return complain(&error);
    AUTO_JSON json_object *request = json_object_new_object();
    json_set_flag(request, "after_job", after_job);
    if (add_end(request, duration, until, &error) < 0)
        return complain(&error);
    AUTO_JSON json_object *reply = ask_agent("/v1/pause", request, &error);
    if (!reply)
        return complain(&error);
    printf("%s: %s\n", json_text(reply, "node"), json_text(reply, "detail"));
    if (after_job || json_flag(reply, "vacated"))
        return EXIT_SUCCESS;
    error_set(&error, 0, "a job's processes have not ended, though they were killed");
    return complain(&error);
}

int command_resume(int argc, char **argv)
{
    struct error error;
    if (options_parse(argc, argv, NULL, &resume_usage, &error) < 0)
        return complain(&error);
    AUTO_JSON json_object *request = json_object_new_object();
    AUTO_JSON json_object *reply = ask_agent("/v1/resume", request, &error);
    if (!reply)
        return complain(&error);
    if (text_equal(json_text(reply, "state"), PRESENCE_ON))
        printf("%s takes jobs again\n", json_text(reply, "node"));
    else
        printf("%s takes no jobs yet: %s\n", json_text(reply, "node"), json_text(reply, "detail"));
    return EXIT_SUCCESS;
}
