#include "cli/ask.h"
#include "cli/commands.h"
#include "lib/base/program.h"
#include "lib/base/text.h"
#include "lib/base/units.h"
#include "lib/net/protocol.h"

static const char pause_usage[] =
    "Usage: eros pause [DURATION]\n"
    "Takes this machine back from the cluster until 'eros resume', or for a time\n"
    "such as 45m or 2h. It returns once the #EROS jobs here have saved their work\n"
    "and stopped. It needs neither sudo nor the controller.\n";

static const char resume_usage[] = "Usage: eros resume\n"
                                   "Ends this machine's pause.\n";

int command_pause(int argc, char **argv)
{
    char duration[64] = "";
    for (int i = 1; i < argc; i++)
        if (*argv[i] == '-' || !TEXT_APPEND(duration, "%s%s", i > 1 ? " " : "", argv[i]))
            return program_explain(argv[i], pause_usage);
    struct error error;
    int seconds = 0;
    if (*duration && (!parse_duration(duration, &seconds) || seconds == 0)) {
        error_set(&error, 0, "'%s' is not a duration; write one such as 90s, 45m or 2h", duration);
        return complain(&error);
    }
    AUTO_JSON json_object *request = json_object_new_object();
    json_set_integer(request, "seconds", seconds);
    AUTO_JSON json_object *reply = ask_agent("/v1/pause", request, &error);
    if (!reply)
        return complain(&error);
    printf("%s: %s\n", json_text(reply, "node"), json_text(reply, "detail"));
    long long plain_job = json_integer(reply, "plain_job");
    if (!json_flag(reply, "vacated"))
        error_set(&error, 0, "a job's processes have not ended, though they were killed");
    else if (plain_job)
        error_set(&error, 0,
                  "job %lld has no #EROS lines and runs on; its user or an admin can end it",
                  plain_job);
    else
        return EXIT_SUCCESS;
    return complain(&error);
}

int command_resume(int argc, char **argv)
{
    if (argc > 1)
        return program_explain(argv[1], resume_usage);
    struct error error;
    AUTO_JSON json_object *request = json_object_new_object();
    AUTO_JSON json_object *reply = ask_agent("/v1/resume", request, &error);
    if (!reply)
        return complain(&error);
    if (text_equal(json_text(reply, "state"), PRESENCE_ON))
        printf("%s takes jobs again\n", json_text(reply, "node"));
    else
        printf("%s is not paused, but takes no jobs yet: %s\n", json_text(reply, "node"),
               json_text(reply, "detail"));
    return EXIT_SUCCESS;
}
