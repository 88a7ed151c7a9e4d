#include "cli/fit/question.h"

#include <strings.h>

#include "cli/ask.h"
#include "cli/commands.h"
#include "lib/base/options.h"
#include "lib/base/text.h"
#include "lib/base/units.h"

static const struct usage usage = {
    .operands = "CONFIG",
    .least = 1,
    .most = 1,
    .about = "Computes a language model's memory per card and its least time for a pass, on\n"
             "one card and split over several, and says whether eros-kg can run it. CONFIG is\n"
             "its config.json, or its folder.\n",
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

static bool parse_mode(const char *text, int *mode)
{
    return choose(text, modes, mode);
}

static bool parse_precision(const char *text, int *precision)
{
    return choose(text, precisions, precision);
}

/* Returns the index of CONFIG in argv, or -1. */
static int read_request(int argc, char **argv, struct request *request, struct error *error)
{
    *request = (struct request){.precision = PRECISION_16,
                                .tokens = 1024,
                                .rank = 8,
                                .cards = 2,
                                .vram_mib = 8151,
                                .round_trip_us = -1,
                                .tflops = 38.4};
    const char *memory_speed = "448GB/s";
    const struct option_spec specs[] = {
        OPTION_PARSED("mode", "MODE", &request->mode, parse_mode, "inference, lora or full",
                      "inference (default), lora or full"),
        OPTION_PARSED("precision", "NAME", &request->precision, parse_precision,
                      "fp32, bf16, fp16 or 4bit", "fp32, bf16 (default), fp16 or 4bit"),
        OPTION_INTEGER("tokens", &request->tokens, 1, 1 << 24, "in one pass"),
        OPTION_INTEGER("rank", &request->rank, 1, 4096, "of LoRA"),
        OPTION_INTEGER("cards", &request->cards, 2, 1024, "to split over"),
        OPTION_TEXT("link", "LINK", &request->link,
                    "pcie, nvlink, NODE,NODE or a rate such as 100Mbit;\n"
                    "by default the quickest that erosd has measured"),
        OPTION_PARSED("latency", "TIME", &request->round_trip_us, parse_latency,
                      "a time, such as 20ms", "the link's round trip, such as 20ms"),
        OPTION_PARSED("vram", "SIZE", &request->vram_mib, parse_mebibytes, "a size, such as 24G",
                      "of a card; the default card is an RTX 5060"),
        OPTION_REAL("tflops", "N", &request->tflops, 1e-3, 1e6, "of a card, in BF16"),
        OPTION_TEXT("memory-speed", "RATE", &memory_speed, "of a card"),
        OPTION_FLAG("json", &request->as_json, "print the report as JSON"),
        OPTIONS_END,
    };
    int first = options_parse(argc, argv, specs, &usage, error);
    if (first >= 0 && !parse_rate(memory_speed, &request->memory_bits_per_second))
        return fail_usage(error, "--memory-speed takes a rate, such as 448GB/s, not '%s'",
                          memory_speed);
    return first;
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
    struct request request;
    struct error error;
    int first = read_request(argc, argv, &request, &error);
    if (first < 0)
        return complain(&error);
    AUTO(release_question) struct fit_question question = {0};
    if (pose(&question, &request, argv[first], &error) < 0)
        return complain(&error);
    AUTO_JSON json_object *report = fit_report(&question);
    if (request.as_json)
        puts(json_pretty(report));
    else
        fit_print(report);
    return EXIT_SUCCESS;
}
