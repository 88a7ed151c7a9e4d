/*
 * The memory and time of one pass, by arithmetic alone, so that `eros fit` needs neither a card nor
 * the weights. Time is a roofline: the longer of computing and of reading the weights, plus what
 * crosses the link. Each layout is estimated separately, and then one is chosen. doc/fit.md gives
 * the assumptions.
 */
#ifndef EROS_CLI_FIT_ESTIMATE_H
#define EROS_CLI_FIT_ESTIMATE_H

#include "cli/fit/model.h"

enum precision {
    PRECISION_32,
    PRECISION_16,
    PRECISION_4,
};

enum mode {
    MODE_INFERENCE,
    MODE_LORA,
    MODE_FULL,
};

enum layout {
    LAYOUT_ONE_CARD,
    LAYOUT_PIPELINE,
    LAYOUT_TENSOR,
    LAYOUT_COUNT,
};

#define LAYOUT_NONE LAYOUT_COUNT
/* What the driver showed beyond eros-kg's own arrays, on an H100. */
#define CONTEXT_BYTES 0.65e9
/* Activations beyond this are computed again on the way back. A test holds it to eros-kg's. */
#define KEPT_BYTES (768.0 * 1024 * 1024)

struct task {
    struct model model;
    enum precision precision;
    enum mode mode;
    int tokens; /* in one pass */
    int rank;   /* of LoRA on the query and value projections */
};

struct hardware {
    int cards; /* of a split */
    double card_bytes;
    double operations_per_second; /* in BF16; FP32 is taken as half */
    double memory_bytes_per_second;
    double link_bytes_per_second; /* each way; 0 if unknown */
    double round_trip_seconds;
};

/* Bytes are those of the fullest card. A time that needs an unknown link is NAN. */
struct estimate {
    bool possible; /* the layers or the heads can be shared out so */
    bool fits;
    double weight_bytes, training_bytes, activation_bytes;
    double total_bytes; /* these three and the context */
    double link_seconds;
    double pass_seconds;   /* from one pass's start to its end */
    double steady_seconds; /* between the ends of passes that follow each other */
};

struct estimate estimate_layout(const struct task *task, const struct hardware *hardware,
                                enum layout layout);

/* One card if the task fits one; else the quicker split that fits; else LAYOUT_NONE. */
enum layout choose_layout(const struct estimate estimates[LAYOUT_COUNT]);

/* The fewest cards whose pipeline holds the task, or 0 if a card for each layer is too few. */
int fewest_cards(const struct task *task, struct hardware hardware);

#endif
