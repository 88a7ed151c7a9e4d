/* The command line of `eros fetch`. */
#include "cli/fetch/fetch.h"

#include <signal.h>

#include "cli/ask.h"
#include "cli/commands.h"
#include "cli/operands.h"
#include "lib/base/options.h"
#include "lib/base/text.h"
#include "lib/net/reach.h"

static const struct usage usage = {
    .operands = "JOB [DIR]",
    .least = 1,
    .most = 2,
    .about = "Copies the newest checkpoint of one of your jobs into DIR, by default\n"
             "checkpoint-JOB. JOB is an id, such as 12, or 12_3 for a task of an array.\n",
};

struct options {
    char id[JOB_OPERAND_SIZE];
    const char *folder;
    enum wish wish;
    bool lists;
    bool as_json;
};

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

static int read_options(int argc, char **argv, struct options *options, struct error *error)
{
    bool previous = false;
    bool undelivered = false;
    const struct option_spec specs[] = {
        OPTION_FLAG("previous", &previous, "the checkpoint before the newest"),
        OPTION_FLAG("undelivered", &undelivered,
                    "the files and log that did not reach the submit directory;\n"
                    "DIR is then undelivered-JOB by default"),
        OPTION_FLAG("list", &options->lists, "show all that is kept, where, and for how long"),
        OPTION_FLAG("json", &options->as_json, "with --list: print it as JSON"),
        OPTIONS_END,
    };
    int first = options_parse(argc, argv, specs, &usage, error);
    if (first < 0 || operand_job(options->id, argv[first], error) < 0)
        return -1;
    options->folder = argv[first + 1];
    if (options->folder && !*options->folder)
        return fail_usage(error, "DIR is empty");
    if (previous && undelivered)
        return fail_usage(error, "give --previous or --undelivered, not both");
    if (options->lists && (options->folder || previous || undelivered))
        return fail_usage(error, "--list copies nothing, and goes only with --json");
    if (options->as_json && !options->lists)
        return fail_usage(error, "--json goes only with --list");
    if (previous)
        options->wish = WISH_PREVIOUS;
    if (undelivered)
        options->wish = WISH_UNDELIVERED;
    return 0;
}

int command_fetch(int argc, char **argv)
{
    struct options options = {0};
    struct error error;
    if (read_options(argc, argv, &options, &error) < 0)
        return complain(&error);
    AUTO(config_release) struct config config = {0};
    if (config_load(&config, &error) < 0)
        return complain(&error);
    AUTO(client_release) struct client client = client_for_controller(&config);
    client.abandon = &is_interrupted;
    struct kept_job job = {&client, options.id};
    return options.lists ? list(&job, options.as_json) : copy(&job, &options);
}
