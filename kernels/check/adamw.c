#include "kernels/check/check.h"

static void check_step(struct check *check, float largest_norm)
{
    size_t count = check_size(check, 5003, 1000003);
    struct floats values = check_input(check, count, -1, 1);
    struct floats gradients = check_input(check, count, -1, 1);
    struct floats means = check_input(check, count, -0.1, 0.1);
    struct floats variances = check_input(check, count, 0.001, 0.01);
    op_adamw(check_device(check),
             &(struct adamw){values.device, gradients.device, means.device, variances.device, count,
                             .step = 3, .rate = 0.5f, .decay = 0.25f, .largest_norm = largest_norm,
                             .scratch = check_output(check, ADAMW_SCRATCH).device});
    double squares = 0;
    for (size_t i = 0; i < count; i++)
        squares += pow(gradients.host[i], 2);
    double scale = largest_norm > 0 ? fmin(1, largest_norm / sqrt(squares)) : 1;
    for (size_t i = 0; i < count; i++) {
        double gradient = gradients.host[i] * scale;
        means.expected[i] = 0.9 * means.host[i] + 0.1 * gradient;
        variances.expected[i] = 0.999 * variances.host[i] + 0.001 * gradient * gradient;
        values.expected[i] = values.host[i] * (1 - 0.5 * 0.25) -
                             0.5 * means.expected[i] / (1 - pow(0.9, 3)) /
                                 (sqrt(variances.expected[i] / (1 - pow(0.999, 3))) + 1e-8);
        gradients.expected[i] = 0;
    }
    check_compare(check, "values", values, CHECK_FP32);
    check_compare(check, "means", means, CHECK_FP32);
    check_compare(check, "variances", variances, CHECK_FP32);
    check_compare(check, "gradients", gradients, 0);
}

void check_adamw(struct check *check)
{
    check_step(check, 0);
    check_step(check, 20);
    check_step(check, 1e4f);
}
