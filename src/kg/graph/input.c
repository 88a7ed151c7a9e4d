#include "kg/graph/input.h"

#include "kg/memory.h"

int graph_input_start(struct graph_input *input, const struct graph_shape *shape,
                      const struct timeline *timeline, const int32_t *domains, struct error *error)
{
    size_t pairs = shape->batch, relations = shape->relations;
    struct pair_evidence *evidence = &input->evidence;
    evidence->frequencies = NEW(float, relations, error);
    evidence->rows.starts = NEW(int32_t, pairs * SPARSE_EVIDENCE + 1, error);
    evidence->rows.entries =
        NEW(struct sparse_entry, pairs * counts_most_evidence(shape->relations), error);
    input->scratch = NEW(float, SPARSE_EVIDENCE *relations, error);
    if (!evidence->frequencies || !evidence->rows.starts || !evidence->rows.entries ||
        !input->scratch)
        return -1;
    return sampler_start(&input->sampler, shape, timeline, domains, error);
}

void graph_input_free(struct graph_input *input)
{
    sampler_free(&input->sampler);
    free(input->evidence.frequencies);
    free(input->evidence.rows.starts);
    free(input->evidence.rows.entries);
    free(input->scratch);
    *input = (struct graph_input){0};
}

void graph_input_draw(struct graph_input *input, const struct sampling *sampling,
                      const struct pair *pairs, int count)
{
    input->count = count;
    sampler_draw(&input->sampler, sampling, pairs, count);
    counts_give_evidence(input->sampler.timeline, sampling->past, pairs, count, input->scratch,
                         &input->evidence);
}
