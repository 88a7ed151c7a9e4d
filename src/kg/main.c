#include <errno.h>
#include <signal.h>
#include <string.h>

#include "config.h"
#include "kg/command.h"
#include "lib/base/cleanup.h"
#include "lib/base/log.h"
#include "lib/base/text.h"

static const struct command {
    const char *group, *action; /* the action may be NULL */
    int (*run)(int argc, char **argv, struct error *error);
    const char *summary;
} commands[] = {
    {"complex", "train", command_complex_train, "Train ComplEx embeddings"},
    {"complex", "eval", command_complex_eval, "Rank the validation and test triples"},
    {"complex", "predict", command_complex_predict, "Complete a triple, or answer pair queries"},
    {"complex", "best", command_complex_best, "Name the model with the highest validation MRR"},
    {"graph", "train", command_graph_train, "Learn which relations a pair will come to have"},
    {"graph", "eval", command_graph_eval, "Measure it beside the counting baselines"},
    {"graph", "predict", command_graph_predict, "Answer pair queries from the graph"},
    {"text", "train", command_text_train, "Fine-tune a language model on entity texts"},
    {"text", "eval", command_text_eval, "Measure the graph, text and fused scores"},
    {"text", "predict", command_text_predict, "Answer pair queries from text, or text and graph"},
    {"split", "train", command_split_train, "'text train' on several nodes"},
    {"split", "eval", command_split_eval, "'text eval' on several nodes"},
    {"split", "predict", command_split_predict, "'text predict' on several nodes"},
    {"split", "discover", command_split_discover, "'discover' with texts, on several nodes"},
    {"split", "worker", command_split_worker, "Take a share of the work of one of those"},
    {"split", "graph", command_split_graph, "Serve only the graph branch to one of those"},
    {"discover", NULL, command_discover, "Rank new hypotheses, with their chances and evidence"},
    {"selftest", NULL, command_selftest, "Check every operation against a float64 reference"},
};

static void name_command(const struct command *command, char *name, size_t size)
{
    text_put(name, size, "%s%s%s", command->group, command->action ? " " : "",
             command->action ? command->action : "");
}

static void list_commands(FILE *out)
{
    fputs("Usage: eros-kg COMMAND [OPTION]...\n"
          "Learns from a knowledge graph, and predicts the relations that it lacks.\n\n",
          out);
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        char name[64];
        name_command(&commands[i], name, sizeof name);
        fprintf(out, "  %-17s %s\n", name, commands[i].summary);
    }
    fputs("\n'eros-kg COMMAND --help' lists a command's options.\n", out);
}

static const struct command *find_command(int argc, char **argv)
{
    for (size_t i = 0; i < COUNT_OF(commands) && argc > 1; i++)
        if (text_equal(argv[1], commands[i].group) &&
            (!commands[i].action || text_equal(argv[2], commands[i].action)))
            return &commands[i];
    return NULL;
}

static int run(const struct command *command, int argc, char **argv)
{
    struct error error = {0};
    char name[64];
    int words = command->action ? 2 : 1;
    name_command(command, name, sizeof name);
    argv[words] = name;
    if (command->run(argc - words, argv + words, &error) == 0)
        return 0;
    int status = complain(&error);
    return error.code == ERROR_STOPPED ? 128 + SIGTERM : status;
}

static int run_without_command(int argc, char **argv)
{
    const char *last = argv[argc - 1];
    if (text_equal(last, "--version")) {
        puts("eros-kg (" PACKAGE_NAME ") " PACKAGE_VERSION);
        return 0;
    }
    bool asked = text_equal(last, "--help") || text_equal(last, "-h") || text_equal(last, "help");
    if (!asked && argc > 1)
        log_line("'%s%s%s' is not a command", argv[1], argc > 2 ? " " : "",
                 argc > 2 ? argv[2] : "");
    list_commands(asked ? stdout : stderr);
    return asked ? 0 : EXIT_USAGE;
}

int main(int argc, char **argv)
{
    const struct command *command = find_command(argc, argv);
    int status = command ? run(command, argc, argv) : run_without_command(argc, argv);
    if (fflush(stdout) != 0 || ferror(stdout)) {
        log_line("cannot write to standard output: %s", strerror(errno));
        return 1;
    }
    return status;
}
