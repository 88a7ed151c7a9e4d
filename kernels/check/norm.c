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

struct heads_problem {
    struct norm_heads op;
    struct floats values, gains;
    size_t width;
};

/* A row ends with one more head, which must stay as it is. */
static struct heads_problem pose_heads(struct check *check)
{
    int rows = check_size(check, 5, 301), heads = check_size(check, 3, 24);
    int size = check_size(check, 40, 128), stride = (heads + 1) * size;
    struct heads_problem p = {.width = (size_t)heads * size};
    p.values = check_input(check, (size_t)rows * stride, -1, 2);
    p.gains = check_input(check, p.width, 0.5, 1.5);
    p.op =
        (struct norm_heads){p.values.device, p.gains.device, NULL, rows, stride, heads, size, 0.1f};
    return p;
}

static double head_rms(const struct norm_heads *op, const float *head)
{
    double squares = 0;
    for (int j = 0; j < op->head_size; j++)
        squares += pow(head[j], 2);
    return sqrt(squares / op->head_size + op->epsilon);
}

void check_norm_heads(struct check *check)
{
    struct heads_problem p = pose_heads(check);
    struct floats before = check_output(check, p.op.rows * p.width);
    p.op.before = before.device;
    op_norm_heads(check_device(check), &p.op);
    for (size_t at = 0; at < before.count; at += p.op.head_size) {
        size_t column = at % p.width, first = at / p.width * p.op.stride + column;
        const float *x = p.values.host + first;
        double size = head_rms(&p.op, x);
        for (int j = 0; j < p.op.head_size; j++) {
            before.expected[at + j] = x[j];
            p.values.expected[first + j] = x[j] / size * p.gains.host[column + j];
        }
    }
    check_compare(check, "values", p.values, CHECK_FP32);
    check_compare(check, "before", before, CHECK_FP32);
}

void check_norm_heads_backward(struct check *check)
{
    struct heads_problem p = pose_heads(check);
    struct floats before = check_input(check, p.op.rows * p.width, -1, 2);
    struct floats gradient = check_input(check, p.values.count, -1, 2);
    p.op.before = before.device;
    op_norm_heads_backward(check_device(check),
                           &(struct norm_heads_backward){p.op, gradient.device});
    for (size_t at = 0; at < before.count; at += p.op.head_size) {
        size_t column = at % p.width, first = at / p.width * p.op.stride + column;
        const float *x = before.host + at, *dy = gradient.host + first,
                    *gain = p.gains.host + column;
        double size = head_rms(&p.op, x), d_size = 0;
        for (int j = 0; j < p.op.head_size; j++)
            d_size -= x[j] / (size * size) * dy[j] * gain[j];
        for (int j = 0; j < p.op.head_size; j++)
            gradient.expected[first + j] =
                dy[j] / size * gain[j] + d_size * x[j] / (size * p.op.head_size);
    }
    check_compare(check, "gradient", gradient, CHECK_FP32);
}
