#include "kernels/check/check.h"

struct problem {
    struct rms_norm op;
    struct floats input, gain, output;
};

static struct problem pose(struct check *check)
{
    int rows = check_size(check, 5, 301), width = check_size(check, 300, 4500);
    struct problem p = {.input = check_input(check, (size_t)rows * width, -1, 2),
                        .gain = check_input(check, width, 0.5, 1.5),
                        .output = check_output(check, (size_t)rows * width)};
    p.op = (struct rms_norm){p.input.device, p.gain.device, p.output.device, rows, width, 0.1f};
    return p;
}

static double rms(const struct problem *p, size_t at)
{
    double squares = 0;
    for (int j = 0; j < p->op.width; j++)
        squares += pow(p->input.host[at + j], 2);
    return sqrt(squares / p->op.width + p->op.epsilon);
}

void check_rms_norm(struct check *check)
{
    struct problem p = pose(check);
    op_rms_norm(check_device(check), &p.op);
    for (size_t at = 0; at < p.input.count; at += p.op.width) {
        double size = rms(&p, at);
        for (int j = 0; j < p.op.width; j++)
            p.output.expected[at + j] = p.input.host[at + j] / size * p.gain.host[j];
    }
    check_compare(check, "output", p.output, CHECK_FP32);
}

void check_rms_norm_backward(struct check *check)
{
    struct problem p = pose(check);
    struct floats d_output = check_input(check, p.input.count, -1, 2);
    struct floats d_input = check_input(check, p.input.count, -1, 1);
    struct floats d_gain = check_input(check, p.gain.count, -1, 1);
    op_rms_norm_backward(
        check_device(check),
        &(struct rms_norm_backward){p.op, d_output.device, d_input.device, d_gain.device});
    for (size_t at = 0; at < p.input.count; at += p.op.width) {
        const float *x = p.input.host + at, *dy = d_output.host + at;
        double size = rms(&p, at), d_size = 0;
        for (int j = 0; j < p.op.width; j++)
            d_size -= x[j] / (size * size) * dy[j] * p.gain.host[j];
        for (int j = 0; j < p.op.width; j++) {
            d_input.expected[at + j] +=
                dy[j] / size * p.gain.host[j] + d_size * x[j] / (size * p.op.width);
            d_gain.expected[j] += x[j] / size * dy[j];
        }
    }
    check_compare(check, "d_input", d_input, CHECK_FP32);
    check_compare(check, "d_gain", d_gain, CHECK_FP32);
}
