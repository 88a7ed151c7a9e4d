#include "kernels/check/check.h"

enum {
    WIDTH = 1100
};

static double silu(double x)
{
    return x / (1 + exp(-x));
}

static struct floats gates_and_ups(struct check *check, int rows)
{
    struct floats input = check_input(check, (size_t)rows * 2 * WIDTH, -6, 6);
    input.host[0] = -200; /* its exponential overflows */
    check_update(check, input);
    return input;
}

void check_swiglu(struct check *check)
{
    int rows = check_size(check, 3, 501);
    struct floats input = gates_and_ups(check, rows);
    struct floats output = check_output(check, input.count / 2);
    op_swiglu(check_device(check), &(struct swiglu){input.device, output.device, rows, WIDTH});
    for (size_t i = 0; i < output.count; i++) {
        size_t gate = 2 * i - i % WIDTH;
        output.expected[i] = silu(input.host[gate]) * input.host[gate + WIDTH];
    }
    check_compare(check, "output", output, CHECK_FP32);
}

void check_swiglu_backward(struct check *check)
{
    int rows = check_size(check, 3, 501);
    struct floats input = gates_and_ups(check, rows);
    struct floats d_output = check_input(check, input.count / 2, -1, 1);
    op_swiglu_backward(check_device(check),
                       &(struct swiglu_backward){input.device, d_output.device, rows, WIDTH});
    for (size_t i = 0; i < d_output.count; i++) {
        size_t gate = 2 * i - i % WIDTH;
        double x = input.host[gate], slope = (silu(x + 1e-5) - silu(x - 1e-5)) / 2e-5;
        input.expected[gate] = slope * d_output.host[i] * input.host[gate + WIDTH];
        input.expected[gate + WIDTH] = silu(x) * d_output.host[i];
    }
    check_compare(check, "d_input", input, CHECK_FP32);
}
