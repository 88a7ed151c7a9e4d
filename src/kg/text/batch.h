/*
 * Prompts packed end to end, for one pass through the decoder. The decoder is causal, so prompts
 * that begin alike have the same rows there. A prompt that may share its beginning with the one
 * before it gets rows only for the rest, and attends to the earlier rows as its prefix.
 */
#ifndef EROS_KG_TEXT_BATCH_H
#define EROS_KG_TEXT_BATCH_H

#include <stdbool.h>
#include <stdint.h>

#include "kernels/ops/attention.h"
#include "lib/model/decoder_config.h"

enum {
    BATCH_MOST_TOKENS = DECODER_MOST_TOKENS,
    BATCH_MOST_PAIRS = 256,
    GRAPH_TOKENS = 2
};

/* The tokens about one pair of entities. The last is the object's marker. */
struct prompt {
    int32_t ids[BATCH_MOST_TOKENS];
    int count;
    int subject_marker;
    int first_graph_token; /* of those that the graph branch's vector is added to */
    /* How many first tokens it may share, with no graph token among them. 0 for a backward pass. */
    int shareable;
};

struct batch {
    int pairs, rows, longest;
    bool has_prefixes;
    struct attention_prefix on_offer; /* the rows of the last prompt's shareable tokens */
    int32_t ids[BATCH_MOST_TOKENS], positions[BATCH_MOST_TOKENS];
    int32_t starts[BATCH_MOST_PAIRS + 1];
    struct attention_prefix prefixes[BATCH_MOST_PAIRS];
    int32_t marker_rows[BATCH_MOST_PAIRS][2], graph_rows[BATCH_MOST_PAIRS][GRAPH_TOKENS];
};

void batch_clear(struct batch *batch);

/* False if the batch would then pass `most_tokens`. */
bool batch_add(struct batch *batch, const struct prompt *prompt, int most_tokens);

#endif
