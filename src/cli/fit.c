#include "cli/fit.h"

#include <getopt.h>
#include <strings.h>

#include "cli/ask.h"
#include "cli/commands.h"
#include "lib/base/program.h"
#include "lib/base/text.h"
#include "lib/base/units.h"

static const char usage[] =
    "Usage: eros fit [OPTION]... CONFIG\n"
    "Computes a language model's memory per card and its least time for a pass, on\n"
    "one card and split over several, and says whether eros-kg can run it. CONFIG is\n"
    "its config.json, or its folder.\n"
    "\n"
    "  --mode MODE           inference (default), lora or full\n"
    "  --precision NAME      fp32, bf16 (default), fp16 or 4bit\n"
    "  --tokens N            in one pass (1024)\n"
    "  --rank N              of LoRA (8)\n"
    "  --cards N             to split over (2)\n"
    "  --link LINK           pcie, nvlink, NODE,NODE or a rate such as 100Mbit;\n"
    "                        by default the quickest that erosd has measured\n"
    "  --latency TIME        the link's round trip, such as 20ms\n"
    "  --vram SIZE           of a card; this and the next two default to an RTX 5060\n"
    "  --tflops N            of a card, in BF16\n"
    "  --memory-speed RATE   of a card, such as 448GB/s\n"
    "  --json\n";

static const struct option options[] = {
    {"mode", required_argument, NULL, 'm'},    {"precision", required_argument, NULL, 'p'},
    {"tokens", required_argument, NULL, 't'},  {"rank", required_argument, NULL, 'r'},
    {"cards", required_argument, NULL, 'c'},   {"link", required_argument, NULL, 'l'},
    {"latency", required_argument, NULL, 'L'}, {"vram", required_argument, NULL, 'v'},
    {"tflops", required_argument, NULL, 'f'},  {"memory-speed", required_argument, NULL, 's'},
    {"json", no_argument, NULL, 'j'},          {0},
};

struct choice {
    const char *name;
    int value;
};

static const struct choice modes[] = {
    {"inference", MODE_INFERENCE}, {"lora", MODE_LORA}, {"full", MODE_FULL}, {0}};
static const struct choice precisions[] = {{"fp32", PRECISION_32},
                                           {"bf16", PRECISION_16},
                                           {"fp16", PRECISION_16},
                                           {"4bit", PRECISION_4},
                                           {"4-bit", PRECISION_4},
                                           {"nf4", PRECISION_4},
                                           {0}};

struct request {
    int mode, precision, tokens, rank, cards, vram_mib, round_trip_us;
    double tflops;
    int64_t memory_bits_per_second;
    const char *link;
    bool as_json;
};

static bool choose(const char *text, const struct choice *choice, int *value)
{
    while (choice->name && strcasecmp(choice->name, text) != 0)
        choice++;
    *value = choice->value;
    return choice->name != NULL;
}

/* Returns the form that the value should have had, or NULL. */
static const char *take_option(struct request *r, int option, const char *value)
{
    char *end;
    switch (option) {
    case 'm':
        return choose(value, modes, &r->mode) ? NULL : "inference, lora or full";
    case 'p':
        return choose(value, precisions, &r->precision) ? NULL : "fp32, bf16, fp16 or 4bit";
    case 't':
        return parse_count(value, 1, 1 << 24, &r->tokens) ? NULL : "1 to 16777216";
    case 'r':
        return parse_count(value, 1, 4096, &r->rank) ? NULL : "1 to 4096";
    case 'c':
        return parse_count(value, 2, 1024, &r->cards) ? NULL : "2 to 1024";
    case 'L':
        return parse_latency(value, &r->round_trip_us) ? NULL : "a time, such as 20ms";
    case 'v':
        return parse_mebibytes(value, &r->vram_mib) ? NULL : "a size, such as 24G";
    case 'f':
        r->tflops = strtod(value, &end);
        return !*end && r->tflops >= 1e-3 && r->tflops <= 1e6 ? NULL : "a number, such as 38.4";
    case 's':
        return parse_rate(value, &r->memory_bits_per_second) ? NULL : "a rate, such as 448GB/s";
    case 'l':
        r->link = value;
        return NULL;
    default:
        r->as_json = true;
        return NULL;
    }
}

static int pose(struct fit_question *question, const struct request *r, const char *path,
                struct error *error)
{
    if (r->mode == MODE_FULL && r->precision == PRECISION_4)
        return fail(error,
                    "4-bit weights cannot be trained; give --mode lora, or --precision bf16");
    question->task = (struct task){
        .precision = r->precision, .mode = r->mode, .tokens = r->tokens, .rank = r->rank};
    question->hardware =
        (struct hardware){.cards = r->cards,
                          .card_bytes = r->vram_mib * 1048576.0,
                          .operations_per_second = r->tflops * 1e12,
                          .memory_bytes_per_second = (double)r->memory_bits_per_second / 8};
    if (model_load(&question->task.model, &question->config, path, error) < 0 ||
        fit_find_link(question, r->link, error) < 0)
        return -1;
    if (r->round_trip_us >= 0)
        question->hardware.round_trip_seconds = r->round_trip_us / 1e6;
    return 0;
}

static void release_question(struct fit_question *question)
{
    json_object_put(question->config);
}

int command_fit(int argc, char **argv)
{
    struct request request = {.precision = PRECISION_16,
                              .tokens = 1024,
                              .rank = 8,
                              .cards = 2,
                              .vram_mib = 8151,
                              .round_trip_us = -1,
                              .tflops = 38.4,
                              .memory_bits_per_second = 8 * INT64_C(448000000000)};
    struct error error;
    opterr = 0;
    for (int option, index; (option = getopt_long(argc, argv, "", options, &index)) != -1;) {
        if (option == '?')
            return program_explain(argv[optind - 1], usage);
        const char *form = take_option(&request, option, optarg);
        if (form) {
            error_set(&error, 0, "--%s cannot be '%s'; give %s", options[index].name, optarg, form);
            complain(&error);
            return EXIT_USAGE;
        }
    }
    if (argc - optind != 1)
        return program_explain(argc > optind ? argv[optind + 1] : NULL, usage);
    AUTO(release_question) struct fit_question question = {0};
    if (pose(&question, &request, argv[optind], &error) < 0)
        return complain(&error);
    AUTO_JSON json_object *report = fit_report(&question);
    if (request.as_json)
        puts(json_pretty(report));
    else
        fit_print(report);
    return EXIT_SUCCESS;
}
