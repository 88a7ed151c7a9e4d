#include "kg/graph/input.h"

#include "kg/graph/counts.h"
#include "kg/memory.h"

int graph_input_start(struct graph_input *input, const struct graph_shape *shape,
                      const struct timeline *timeline, const int32_t *domains, struct error *error)
{
    size_t floats = (size_t)shape->batch * EVIDENCE_COUNT * shape->relations;
    input->evidence = NEW(float, floats, error);
    return input->evidence ? sampler_start(&input->sampler, shape, timeline, domains, error) : -1;
}

void graph_input_free(struct graph_input *input)
{
    sampler_free(&input->sampler);
    free(input->evidence);
    *input = (struct graph_input){0};
}

void graph_input_draw(struct graph_input *input, const struct sampling *sampling,
                      const struct pair *pairs, int count)
{
    input->count = count;
    sampler_draw(&input->sampler, sampling, pairs, count);
    counts_give_evidence(input->sampler.timeline, sampling->past, pairs, count, input->evidence);
}
