/* The command line of `eros fetch`. */
#include "cli/fetch.h"

#include <signal.h>
#include <string.h>

#include "cli/ask.h"
#include "cli/commands.h"
#include "lib/base/program.h"
#include "lib/base/text.h"
#include "lib/net/reach.h"

#define ID_SIZE 24
#define DIGITS "0123456789"

static const char usage[] =
    "Usage: eros fetch JOB [DIR] [--previous | --undelivered]\n"
    "       eros fetch JOB --list [--json]\n"
    "Copies the newest checkpoint of one of your jobs into DIR, by default\n"
    "checkpoint-JOB. JOB is an id, such as 12, or 12_3 for a task of an array.\n"
    "\n"
    "  --previous     the checkpoint before the newest\n"
    "  --undelivered  the files and log that did not reach the submit directory;\n"
    "                 DIR is then undelivered-JOB by default\n"
    "  --list         show all that is kept, where, and for how long\n";

struct options {
    char id[ID_SIZE];
    const char *folder;
    enum wish wish;
    bool lists;
    bool as_json;
};

/* Also takes "12;cluster", as sbatch --parsable prints it. */
static bool read_id(char id[ID_SIZE], const char *argument)
{
    size_t length = strspn(argument, DIGITS);
    if (length > 0 && argument[length] == '_' && strspn(argument + length + 1, DIGITS) > 0)
        length += 1 + strspn(argument + length + 1, DIGITS);
    return length > 0 && (!argument[length] || argument[length] == ';') &&
           text_put(id, ID_SIZE, "%.*s", (int)length, argument);
}

static bool read_argument(struct options *options, const char *argument)
{
    if (text_equal(argument, "--list"))
        options->lists = true;
    else if (text_equal(argument, "--json"))
        options->as_json = true;
    else if (text_equal(argument, "--previous") && options->wish == WISH_NEWEST)
        options->wish = WISH_PREVIOUS;
    else if (text_equal(argument, "--undelivered") && options->wish == WISH_NEWEST)
        options->wish = WISH_UNDELIVERED;
    else if (!*options->id)
        return read_id(options->id, argument);
    else if (*argument && *argument != '-' && !options->folder)
        options->folder = argument;
    else
        return false;
    return true;
}

static int list(const struct kept_job *job, bool as_json)
{
    struct error error;
    AUTO_JSON json_object *kept = kept_list(job, &error);
    if (!kept)
        return complain_of_erosd(&error);
    if (as_json)
        puts(json_pretty(kept));
    else
        kept_print(kept);
    return EXIT_SUCCESS;
}

static atomic_bool is_interrupted;
static volatile sig_atomic_t interruption;

static void note_signal(int number)
{
    interruption = number;
    is_interrupted = true;
}

/* The first lets the hidden folder be removed. A second ends the process at once. */
static void catch_signals(void)
{
    static const int numbers[] = {SIGINT, SIGTERM, SIGHUP};
    struct sigaction once = {.sa_handler = note_signal, .sa_flags = (int)SA_RESETHAND};
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        struct sigaction present;
        if (sigaction(numbers[i], NULL, &present) == 0 && present.sa_handler != SIG_IGN)
            sigaction(numbers[i], &once, NULL);
    }
}

static int copy(const struct kept_job *job, const struct options *options)
{
    char usual[64];
    struct error error;
    TEXT_PUT(usual, "%s-%s", options->wish == WISH_UNDELIVERED ? "undelivered" : "checkpoint",
             job->id);
    catch_signals();
    int status = fetch_kept(job, options->wish, options->folder ? options->folder : usual, &error);
    if (status < 0 && is_interrupted)
        raise(interruption);
    if (status < 0)
        return complain_of_erosd(&error);
    return status == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}

int command_fetch(int argc, char **argv)
{
    struct options options = {0};
    for (int i = 1; i < argc; i++)
        if (!read_argument(&options, argv[i]))
            return program_explain(argv[i], usage);
    bool copies = options.folder || options.wish != WISH_NEWEST;
    if (!*options.id || (options.lists && copies) || (options.as_json && !options.lists))
        return program_explain(NULL, usage);
    struct error error;
    AUTO(config_release) struct config config = {0};
    if (config_load(&config, &error) < 0)
        return complain(&error);
    AUTO(client_release) struct client client = client_for_controller(&config);
    client.abandon = &is_interrupted;
    struct kept_job job = {&client, options.id};
    return options.lists ? list(&job, options.as_json) : copy(&job, &options);
}
