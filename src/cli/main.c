/* eros: finds the subcommand, and runs it. */
#include <limits.h>
#include <locale.h>

#include "cli/commands.h"
#include "lib/base/cleanup.h"
#include "lib/base/log.h"
#include "lib/base/options.h"
#include "lib/base/text.h"

static const struct command {
    const char *name;
    int (*run)(int argc, char **argv);
    const char *summary;
} commands[] = {
    {"status", command_status, "show the nodes and the jobs; on a node, what runs there"},
    {"why", command_why, "say what a job waits for, and what happens next"},
    {"fetch", command_fetch, "copy a job's checkpoint or undelivered files to a folder"},
    {"doctor", command_doctor, "find what is wrong with the cluster, and name the fix"},
    {"metrics", command_metrics, "print the state and totals for Prometheus"},
    {"init", command_init, "write a first .eros for the project in this folder"},
    {"plan", command_plan, "show which variant would run, and which files would travel"},
    {"forecast", command_forecast, "show when the nodes are usually on, and the chances"},
    {"fit", command_fit, "compute whether a model fits one card, or how to split it"},
    {"paths", command_paths, "show the network paths to the nodes, and their links"},
    {"traffic", command_traffic, "show the bytes that jobs have moved"},
    {"wake", command_wake, "wake a node that is off"},
    {"pause", command_pause, "on a node: take it back from the cluster"},
    {"resume", command_resume, "on a node: lend it again"},
    {"lend", command_lend, "on a node: show or set when it is lent, and what takes it back"},
    {"notify", command_notify, "on a node: turn your desktop's messages about jobs on or off"},
    {"checkpoint", command_checkpoint, "in a job: commit $EROS_CHECKPOINT_DIR"},
    {"bind", command_bind, "in a job: run a task on the CPUs and memory near its GPU"},
    {"enable", command_enable, "add slurm-eros to slurm.conf"},
    {"disable", command_disable, "take it out again"},
    {"hook", command_hook, "for slurmctld: its power-saving programs"},
};

/* A report that a full disk has cut short must not pass for a whole one. */
static int finish(int status)
{
    if (fflush(stdout) == 0 && !ferror(stdout))
        return status;
    log_line("cannot write to the standard output");
    return EXIT_FAILURE;
}

int main(int argc, char **argv)
{
    setlocale(LC_CTYPE, "");
    char list[2048] = "\n";
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        TEXT_APPEND(list, "  %-12s%s\n", commands[i].name, commands[i].summary);
    const struct usage usage = {.operands = "COMMAND [--help] ...",
                                .least = 1,
                                .most = INT_MAX,
                                .runs_operands = true,
                                .about = list};
    struct error error;
    int first = options_parse(argc, argv, NULL, &usage, &error);
    if (first < 0)
        return finish(complain(&error));
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        if (text_equal(argv[first], commands[i].name))
            return finish(commands[i].run(argc - first, argv + first));
    log_line("'%s' is not a command; see 'eros --help'", argv[first]);
    return EXIT_USAGE;
}
