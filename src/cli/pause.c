#include "cli/ask.h"
#include "cli/commands.h"
#include "lib/base/program.h"
#include "lib/base/text.h"
#include "lib/base/units.h"
#include "lib/config/moment.h"
#include "lib/net/protocol.h"

static const char pause_usage[] =
    "Usage: eros pause [--after-job] [DURATION | --until TIME]\n"
    "Takes this machine back from the cluster until 'eros resume', or for a time\n"
    "such as 45m or 2h. It returns once the jobs here have saved their work\n"
    "and stopped. It needs neither sudo nor the controller.\n"
    "\n"
    "  --until TIME   such as 18:00, 6pm, 'tomorrow 9:00', Monday or 'Jan 5'\n"
    "  --after-job    start no new jobs, and pause once the running ones have ended\n";

static const char resume_usage[] = "Usage: eros resume\n"
                                   "Ends this machine's pause.\n";

/* The words are a duration or, after --until, a time. */
static int add_end(json_object *request, const char *words, bool is_time, struct error *error)
{
    time_t until;
    int seconds;
    if (is_time) {
        if (moment_parse(words, time(NULL), &until, error) < 0)
            return -1;
        json_set_integer(request, "until", until);
    } else if (parse_duration(words, &seconds) && seconds > 0) {
        json_set_integer(request, "seconds", seconds);
    } else if (*words) {
        return fail(error, "'%s' is not a duration; write one such as 45m or 2h, or --until 18:00",
                    words);
    }
    return 0;
}

int command_pause(int argc, char **argv)
{
    char words[64] = "";
    bool is_time = false;
    struct error error;
    AUTO_JSON json_object *request = json_object_new_object();
    for (int i = 1; i < argc; i++) {
        const char *word = argv[i];
        if (text_equal(word, "--after-job")) {
            json_set_flag(request, "after_job", true);
            continue;
        }
        if (text_list_has("--until,until", word) || text_after(word, "--until=")) {
            if (*words) {
                error_set(&error, 0, "give one end: a duration, or --until");
                return complain(&error);
            }
            is_time = true;
            word = text_after(word, "--until=");
        }
        if (word && (*word == '-' || !TEXT_APPEND(words, "%s%s", *words ? " " : "", word)))
            return program_explain(argv[i], pause_usage);
    }
    if (add_end(request, words, is_time, &error) < 0)
        return complain(&error);
    AUTO_JSON json_object *reply = ask_agent("/v1/pause", request, &error);
    if (!reply)
        return complain(&error);
    printf("%s: %s\n", json_text(reply, "node"), json_text(reply, "detail"));
    if (json_flag(request, "after_job") || json_flag(reply, "vacated"))
        return EXIT_SUCCESS;
    error_set(&error, 0, "a job's processes have not ended, though they were killed");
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
        printf("%s takes no jobs yet: %s\n", json_text(reply, "node"), json_text(reply, "detail"));
    return EXIT_SUCCESS;
}
