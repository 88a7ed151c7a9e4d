#include "kg/text/batch.h"

#include <sys/param.h>

void batch_clear(struct batch *batch)
{
    batch->pairs = batch->rows = batch->longest = batch->starts[0] = 0;
}

bool batch_add(struct batch *batch, const struct prompt *prompt, int most_tokens)
{
    int start = batch->rows, pair = batch->pairs;
    if (pair == BATCH_MOST_PAIRS || start + prompt->count > most_tokens)
        return false;
    for (int i = 0; i < prompt->count; i++) {
        batch->ids[start + i] = prompt->ids[i];
        batch->positions[start + i] = i;
    }
    for (int i = 0; i < GRAPH_TOKENS; i++)
        batch->graph_rows[pair][i] = start + prompt->first_graph_token + i;
    batch->marker_rows[pair][0] = start + prompt->subject_marker;
    batch->marker_rows[pair][1] = start + prompt->count - 1;
    batch->longest = MAX(batch->longest, prompt->count);
    batch->starts[++batch->pairs] = batch->rows += prompt->count;
    return true;
}
