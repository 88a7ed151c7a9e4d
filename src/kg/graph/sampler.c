#include "kg/graph/sampler.h"

#include <math.h>
#include <sys/param.h>

#include "kg/memory.h"
#include "kg/random.h"

/* Keeps the logarithm of a number of edges near the size of the other weights. */
static const float COUNT_SCALE = 0.25f;

static size_t most_nodes(const struct graph_shape *shape, enum stage stage)
{
    size_t entities = shape->entities, reach = 1 + shape->fan_out, ends = 2 * (size_t)shape->batch;
    switch (stage) {
    case STAGE_INPUT:
        return MIN(ends * reach * reach * shape->slices, entities);
    case STAGE_SAGE_1:
        return MIN(ends * reach, entities) * shape->slices;
    case STAGE_SAGE_2:
        return MIN(ends, entities) * shape->slices;
    default:
        return (size_t)shape->batch * (shape->slices + 1);
    }
}

/* No later stage asks for a token, and an input is the same in every slice. */
static size_t numbered_slices(const struct graph_shape *shape, enum stage stage)
{
    if (stage == STAGE_TOKENS)
        return 0;
    return stage == STAGE_INPUT ? 1 : shape->slices;
}

static int start_stage(struct sampled_stage *sampled, const struct graph_shape *shape,
                       enum stage stage, struct error *error)
{
    sampled->most_nodes = most_nodes(shape, stage);
    sampled->most_entries =
        sampled->most_nodes * (stage == STAGE_INPUT ? 2 : 4 + 2 * shape->fan_out);
    if (sampled->most_entries > INT32_MAX)
        return fail(error,
                    "a batch could sample %zu edges, and the limit is %d; lower --batch, "
                    "--fan-out or --slices",
                    sampled->most_entries / 2, INT32_MAX / 2);
    sampled->matrix.starts = NEW(int32_t, sampled->most_nodes * rows_per_node(stage) + 1, error);
    sampled->matrix.entries = NEW(struct sparse_entry, sampled->most_entries, error);
    sampled->nodes = NEW(struct node, sampled->most_nodes, error);
    sampled->numbers = NEW(int32_t, numbered_slices(shape, stage) * shape->entities, error);
    if (!sampled->matrix.starts || !sampled->matrix.entries || !sampled->nodes || !sampled->numbers)
        return -1;
    return 0;
}

int sampler_start(struct sampler *sampler, const struct graph_shape *shape,
                  const struct timeline *timeline, const int32_t *domains, struct error *error)
{
    *sampler = (struct sampler){.shape = *shape, .timeline = timeline, .domains = domains};
    for (enum stage stage = STAGE_INPUT; stage < STAGE_COUNT; stage++)
        if (start_stage(&sampler->stages[stage], shape, stage, error) < 0)
            return -1;
    sampler->embeddings = NEW(int32_t, sampler->stages[STAGE_INPUT].most_nodes, error);
    return sampler->embeddings ? 0 : -1;
}

void sampler_free(struct sampler *sampler)
{
    for (enum stage stage = STAGE_INPUT; stage < STAGE_COUNT; stage++) {
        free(sampler->stages[stage].matrix.starts);
        free(sampler->stages[stage].matrix.entries);
        free(sampler->stages[stage].nodes);
        free(sampler->stages[stage].numbers);
    }
    free(sampler->embeddings);
    *sampler = (struct sampler){0};
}

/* Writes one stage's matrix, and lists the nodes that it needs from the stage before. */
struct writer {
    const struct graph_shape *shape;
    struct sparse_matrix *matrix;
    struct sparse_entry *next;
    struct sampled_stage *before;
    bool before_has_slices;
    int own_rows;
    uint64_t seed;
};

static struct writer start_writing(struct sampler *sampler, enum stage stage, uint64_t seed)
{
    struct sparse_matrix *matrix = &sampler->stages[stage].matrix;
    matrix->rows = 0;
    return (struct writer){.shape = &sampler->shape,
                           .matrix = matrix,
                           .next = matrix->entries,
                           .before = stage == STAGE_INPUT ? NULL : &sampler->stages[stage - 1],
                           .before_has_slices = stage > STAGE_SAGE_1,
                           .own_rows = own_rows(&sampler->shape, stage),
                           .seed = random_stream(seed, "stage", stage).state};
}

static struct random random_for(const struct writer *writer, uint64_t entity, uint64_t other)
{
    struct random random = {writer->seed ^ (entity << 32) ^ other};
    return (struct random){random_bits(&random)};
}

static void add(struct writer *writer, int32_t column, float weight)
{
    *writer->next++ = (struct sparse_entry){column, weight};
}

static void end_row(struct writer *writer)
{
    struct sparse_matrix *matrix = writer->matrix;
    matrix->starts[++matrix->rows] = (int32_t)(writer->next - matrix->entries);
}

static int32_t *number_of(const struct sampled_stage *stage, int entities, struct node node)
{
    return &stage->numbers[(size_t)node.slice * entities + node.entity];
}

static inline void add_node(struct writer *writer, int32_t entity, int slice, float weight)
{
    struct node node = {entity, writer->before_has_slices ? slice : 0};
    int32_t *number = number_of(writer->before, writer->shape->entities, node);
    if (*number == 0) {
        writer->before->nodes[writer->before->node_count++] = node;
        *number = writer->before->node_count;
    }
    add(writer, writer->own_rows + *number - 1, weight);
}

/* The mean over a sample, which takes one edge from each of `fan_out` equal runs. */
static void add_edges(struct writer *writer, struct edges edges, struct random random, int slice,
                      bool with_partners)
{
    if (edges.count == 0)
        return;
    int taken = MIN(edges.count, writer->shape->fan_out);
    float weight = 1 / (float)taken;
    double run = (double)edges.count / taken,
           offset = taken < edges.count ? random_uniform(&random) : 0;
    add(writer, count_row(writer->shape), COUNT_SCALE * logf((float)(edges.count + 1)));
    for (int i = 0; i < taken; i++) {
        const struct edge *edge = edge_at(&edges, MIN((int)((i + offset) * run), edges.count - 1));
        add(writer, edge->kind, weight);
        if (with_partners)
            add_node(writer, edge->partner, slice, weight);
    }
}

/* The class token comes first. A slice's token has the subject, the object and their history. */
static void write_tokens(struct writer writer, const struct timeline *timeline,
                         const struct past *slices, const struct pair *pairs, int count)
{
    for (const struct pair *pair = pairs; pair < pairs + count; pair++) {
        add(&writer, marker_row(writer.shape, writer.shape->slices), 1);
        end_row(&writer);
        end_row(&writer);
        for (int slice = 0; slice < writer.shape->slices; slice++) {
            add(&writer, marker_row(writer.shape, slice), 1);
            add_node(&writer, pair->subject, slice, 1);
            end_row(&writer);
            add_node(&writer, pair->object, slice, 1);
            add_edges(&writer, edges_of_pair(timeline, slices[slice], *pair),
                      random_for(&writer, pair->subject, pair->object), slice, false);
            end_row(&writer);
        }
    }
}

static void write_neighbours(struct writer writer, const struct timeline *timeline,
                             const struct past *slices, const struct sampled_stage *stage)
{
    for (const struct node *node = stage->nodes; node < stage->nodes + stage->node_count; node++) {
        add(&writer, marker_row(writer.shape, node->slice), 1);
        add_node(&writer, node->entity, node->slice, 1);
        end_row(&writer);
        add_edges(&writer, edges_of_entity(timeline, slices[node->slice], node->entity),
                  random_for(&writer, node->entity, node->slice), node->slice, true);
        end_row(&writer);
    }
}

/* An entity that training never met is a stranger too, and so is one with no past as yet. */
static void write_inputs(struct writer writer, struct sampler *sampler,
                         const struct sampling *sampling)
{
    const struct sampled_stage *stage = &sampler->stages[STAGE_INPUT];
    struct past trained = sampling->past;
    trained.known.end = MIN(trained.known.end, sampler->timeline->ends[SPLIT_TRAIN]);
    for (int i = 0; i < stage->node_count; i++) {
        int32_t entity = stage->nodes[i].entity;
        struct random random = random_for(&writer, entity, 0);
        bool stranger = random_uniform(&random) < sampling->strangers ||
                        edges_of_entity(sampler->timeline, trained, entity).count == 0;
        sampler->embeddings[i] = stranger ? sampler->shape.entities : entity;
        add(&writer, sampler->domains[entity], 1);
        add(&writer, writer.own_rows + i, 1);
        end_row(&writer);
    }
}

static void forget_nodes(struct sampled_stage *stage, int entities)
{
    while (stage->node_count > 0)
        *number_of(stage, entities, stage->nodes[--stage->node_count]) = 0;
}

void sampler_draw(struct sampler *sampler, const struct sampling *sampling,
                  const struct pair *pairs, int count)
{
    const struct timeline *timeline = sampler->timeline;
    struct past slices[GRAPH_MAX_SLICES] = {0};
    for (int slice = 0; slice < sampler->shape.slices; slice++)
        slices[slice] = timeline_slice(timeline, sampling->past, slice, sampler->shape.slices);
    for (enum stage stage = STAGE_INPUT; stage < STAGE_TOKENS; stage++)
        forget_nodes(&sampler->stages[stage], sampler->shape.entities);

    write_tokens(start_writing(sampler, STAGE_TOKENS, sampling->seed), timeline, slices, pairs,
                 count);
    for (enum stage stage = STAGE_SAGE_2; stage > STAGE_INPUT; stage--)
        write_neighbours(start_writing(sampler, stage, sampling->seed), timeline, slices,
                         &sampler->stages[stage]);
    write_inputs(start_writing(sampler, STAGE_INPUT, sampling->seed), sampler, sampling);
}
