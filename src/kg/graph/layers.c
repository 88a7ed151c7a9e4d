#include "kg/graph/layers.h"

#include "lib/base/text.h"

static const float NORM_EPSILON = 1e-5f;

struct linear linear_new(struct workbench *bench, const char *prefix, const char *name, int inputs,
                         int outputs, double scale)
{
    char full[64];
    TEXT_PUT(full, "%s.%s", prefix, name);
    return (struct linear){
        parameters_add(&bench->parameters, full, outputs, inputs, scale / sqrt(inputs)), inputs,
        outputs};
}

struct norm norm_new(struct workbench *bench, const char *prefix, const char *name, int width)
{
    char full[64];
    TEXT_PUT(full, "%s.%s", prefix, name);
    return (struct norm){parameters_add_ones(&bench->parameters, full, width), width};
}

void linear_forward(const struct workbench *bench, struct linear layer, int rows,
                    const float *input, float *output, enum result result)
{
    op_matmul(bench->device, &(struct matmul){input, bench->parameters.values + layer.weight,
                                              output, rows, layer.outputs, layer.inputs,
                                              .transpose_b = true, .accumulate = result == ADD});
}

void linear_backward(const struct workbench *bench, struct linear layer, int rows,
                     const float *input, const float *d_output, float *d_input, enum result result)
{
    op_matmul(bench->device,
              &(struct matmul){d_output, input, bench->parameters.gradients + layer.weight,
                               layer.outputs, layer.inputs, rows, .transpose_a = true,
                               .accumulate = true});
    op_matmul(bench->device,
              &(struct matmul){d_output, bench->parameters.values + layer.weight, d_input, rows,
                               layer.inputs, layer.outputs, .accumulate = result == ADD});
}

static struct rms_norm describe(const struct workbench *bench, struct norm layer, int rows,
                                const float *input, float *output)
{
    return (struct rms_norm){
        input, bench->parameters.values + layer.gain, output, rows, layer.width, NORM_EPSILON};
}

void norm_forward(const struct workbench *bench, struct norm layer, int rows, const float *input,
                  float *output)
{
    struct rms_norm op = describe(bench, layer, rows, input, output);
    op_rms_norm(bench->device, &op);
}

void norm_backward(const struct workbench *bench, struct norm layer, int rows, const float *input,
                   const float *d_output, float *d_input)
{
    op_rms_norm_backward(bench->device, &(struct rms_norm_backward){
                                            describe(bench, layer, rows, input, NULL), d_output,
                                            d_input, bench->parameters.gradients + layer.gain});
}
