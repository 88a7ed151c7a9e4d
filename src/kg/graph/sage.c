#include "kg/graph/sage.h"

#include "lib/base/text.h"

static const char *const stage_names[STAGE_COUNT] = {"input", "sage.0", "sage.1", "tokens"};
static const double EMBEDDING_DEVIATION = 0.5;

static bool is_gated(enum stage stage)
{
    return stage == STAGE_SAGE_1 || stage == STAGE_SAGE_2;
}

static void start_stage(struct sage *sage, struct workbench *bench, const struct sampler *sampler,
                        enum stage which)
{
    struct sage_stage *stage = &sage->stages[which];
    size_t width = sage->shape.width, own = own_rows(&sage->shape, which);
    size_t nodes = sampler->stages[which].most_nodes;
    size_t inputs = which == STAGE_INPUT ? nodes : sampler->stages[which - 1].most_nodes;
    char name[64];
    TEXT_PUT(name, "%s.embeddings", stage_names[which]);
    stage->own = parameters_add(&bench->parameters, name, own, width, EMBEDDING_DEVIATION);
    stage->matrix.starts = DEVICE_NEW(bench->device, int32_t, nodes * rows_per_node(which) + 1);
    stage->matrix.entries =
        DEVICE_NEW(bench->device, struct sparse_entry, sampler->stages[which].most_entries);
    stage->table = workbench_floats(bench, own + inputs, width);
    if (which == STAGE_INPUT)
        return;
    stage->join = linear_new(bench, stage_names[which], "join", 2 * (int)width,
                             (is_gated(which) ? 2 : 1) * (int)width, 1);
    stage->sums = workbench_floats(bench, nodes, 2 * width);
    if (is_gated(which))
        stage->joined = workbench_floats(bench, nodes, 2 * width);
}

/* Where a stage's table holds the nodes of the stage before. */
static float *inputs_of(const struct sage *sage, enum stage stage)
{
    return sage->stages[stage].table + (size_t)own_rows(&sage->shape, stage) * sage->shape.width;
}

static size_t own_bytes(const struct sage *sage, enum stage stage)
{
    return sizeof(float) * own_rows(&sage->shape, stage) * sage->shape.width;
}

static int node_count(const struct sage *sage, enum stage stage)
{
    return sage->stages[stage].matrix.rows / rows_per_node(stage);
}

void sage_start(struct sage *sage, struct workbench *bench, const struct sampler *sampler)
{
    sage->shape = sampler->shape;
    sage->embeddings =
        tensor_new(bench->device, "entity", sage->shape.entities + 1, sage->shape.width);
    sage->input_rows = DEVICE_NEW(bench->device, int32_t, sampler->stages[STAGE_INPUT].most_nodes);
    for (enum stage stage = STAGE_INPUT; stage < STAGE_COUNT; stage++)
        start_stage(sage, bench, sampler, stage);
    sage->stages[STAGE_INPUT].sums = inputs_of(sage, STAGE_SAGE_1);
}

void sage_add_uploads(struct sage *sage, const struct sampler *sampler, struct uploads *uploads)
{
    for (enum stage stage = STAGE_INPUT; stage < STAGE_COUNT; stage++)
        uploads_add_matrix(uploads, &sage->stages[stage].matrix, &sampler->stages[stage].matrix);
    uploads_add(uploads, sage->input_rows, sampler->embeddings,
                sage_input_count(sage) * sizeof *sage->input_rows);
}

void sage_forward(const struct sage *sage, const struct workbench *bench, float *tokens)
{
    struct device *device = bench->device;
    int width = sage->shape.width;
    op_gather_rows(device, &(struct gather_rows){sage->embeddings.data, sage->input_rows,
                                                 inputs_of(sage, STAGE_INPUT),
                                                 sage_input_count(sage), width});
    for (enum stage which = STAGE_INPUT; which < STAGE_COUNT; which++) {
        const struct sage_stage *stage = &sage->stages[which];
        int nodes = node_count(sage, which);
        device_copy(device, stage->table, bench->parameters.values + stage->own,
                    own_bytes(sage, which));
        op_sparse_product(
            device, &(struct sparse_product){stage->matrix, stage->table, stage->sums, width});
        if (which != STAGE_INPUT)
            linear_forward(bench, stage->join, nodes, stage->sums,
                           is_gated(which) ? stage->joined : tokens, OVERWRITE);
        if (is_gated(which))
            op_swiglu(device,
                      &(struct swiglu){stage->joined, inputs_of(sage, which + 1), nodes, width});
    }
}

static void stage_backward(const struct sage *sage, const struct workbench *bench, enum stage which,
                           const float *d_tokens)
{
    const struct sage_stage *stage = &sage->stages[which];
    struct device *device = bench->device;
    int width = sage->shape.width, nodes = node_count(sage, which);
    size_t inputs = which == STAGE_INPUT ? nodes : node_count(sage, which - 1);
    if (is_gated(which))
        op_swiglu_backward(device, &(struct swiglu_backward){
                                       stage->joined, inputs_of(sage, which + 1), nodes, width});
    if (which != STAGE_INPUT)
        linear_backward(bench, stage->join, nodes, stage->sums,
                        is_gated(which) ? stage->joined : d_tokens, stage->sums, OVERWRITE);
    device_zero(device, stage->table, own_bytes(sage, which) + inputs * width * sizeof(float));
    op_sparse_product_backward(
        device, &(struct sparse_product_backward){stage->matrix, stage->sums, stage->table, width});
    device_copy(device, bench->parameters.gradients + stage->own, stage->table,
                own_bytes(sage, which));
}

float *sage_backward(const struct sage *sage, const struct workbench *bench, const float *d_tokens)
{
    for (int stage = STAGE_TOKENS; stage >= STAGE_INPUT; stage--)
        stage_backward(sage, bench, stage, d_tokens);
    return inputs_of(sage, STAGE_INPUT);
}
