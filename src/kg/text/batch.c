#include "kg/text/batch.h"

#include <string.h>
#include <sys/param.h>

void batch_clear(struct batch *batch)
{
    batch->pairs = batch->rows = batch->longest = batch->starts[0] = 0;
    batch->has_prefixes = false;
    batch->on_offer = (struct attention_prefix){0};
}

/* Empty if the prompt must be read whole. */
static struct attention_prefix prefix_for(const struct batch *batch, const struct prompt *prompt)
{
    struct attention_prefix offer = batch->on_offer;
    if (offer.count == prompt->shareable &&
        memcmp(batch->ids + offer.first, prompt->ids, offer.count * sizeof *prompt->ids) == 0)
        return offer;
    return (struct attention_prefix){0};
}

/* The row of a token of the prompt that is being added. */
static int row_of(const struct batch *batch, struct attention_prefix prefix, int token)
{
    return token < prefix.count ? prefix.first + token : batch->rows + token - prefix.count;
}

bool batch_add(struct batch *batch, const struct prompt *prompt, int most_tokens)
{
    struct attention_prefix prefix = prefix_for(batch, prompt);
    int pair = batch->pairs, own_rows = prompt->count - prefix.count;
    /* The last layer has a row for each marker, shared or not. */
    if (pair == BATCH_MOST_PAIRS || MAX(batch->rows + own_rows, 2 * (pair + 1)) > most_tokens)
        return false;
    for (int i = prefix.count; i < prompt->count; i++) {
        batch->ids[row_of(batch, prefix, i)] = prompt->ids[i];
        batch->positions[row_of(batch, prefix, i)] = i;
    }
    for (int i = 0; i < GRAPH_TOKENS; i++)
        batch->graph_rows[pair][i] = row_of(batch, prefix, prompt->first_graph_token + i);
    batch->marker_rows[pair][0] = row_of(batch, prefix, prompt->subject_marker);
    batch->marker_rows[pair][1] = row_of(batch, prefix, prompt->count - 1);
    batch->prefixes[pair] = prefix;
    batch->has_prefixes |= prefix.count > 0;
    batch->on_offer = (struct attention_prefix){row_of(batch, prefix, 0), prompt->shareable};
    batch->longest = MAX(batch->longest, own_rows);
    batch->starts[++batch->pairs] = batch->rows += own_rows;
    return true;
}
