#include "kernels/check/check.h"

/* BF16 keeps 8 bits of each factor. */
#define CHECK_BF16 1.5e-2

enum {
    SEQUENCES = 4
};

struct problem {
    struct attention op;
    int32_t starts[SEQUENCES + 1];
    struct attention_prefix prefixes[SEQUENCES];
    size_t key_at, value_at; /* within a row of `inputs` */
    struct floats inputs, output, log_sums, d_output, d_inputs;
};

static const struct attention shapes[] = {
    {.heads = 3, .key_heads = 3, .head_size = 10},
    {.heads = 2, .key_heads = 1, .head_size = 40, .causal = true, .window = 9},
    {.heads = 4, .key_heads = 2, .head_size = 24, .causal = true, .allow_bf16 = true},
    {.heads = 1, .key_heads = 1, .head_size = 64, .allow_bf16 = true},
    {.heads = 1,
     .key_heads = 1,
     .head_size = 128,
     .causal = true,
     .window = 37,
     .allow_bf16 = true},
};

static struct problem pose(struct check *check, struct attention op)
{
    op.sequences = SEQUENCES;
    op.longest = check_size(check, op.allow_bf16 ? 70 : 13, 530);
    op.stride = (op.heads + 2 * op.key_heads) * op.head_size;
    struct problem p = {.starts = {0, 5, 5 + op.longest, 6 + op.longest, 9 + op.longest}};
    size_t rows = p.starts[SEQUENCES];
    p.key_at = (size_t)op.heads * op.head_size;
    p.value_at = p.key_at + (size_t)op.key_heads * op.head_size;
    p.inputs = check_input(check, rows * op.stride, -2, 2);
    p.d_inputs = check_output(check, p.inputs.count);
    p.output = check_output(check, rows * p.key_at);
    p.d_output = check_input(check, p.output.count, -1, 1);
    p.log_sums = check_output(check, rows * op.heads);
    op.queries = p.inputs.device;
    op.keys = op.queries + p.key_at;
    op.values = op.queries + p.value_at;
    op.output = p.output.device;
    op.log_sums = p.log_sums.device;
    op.starts = check_device_copy(check, p.starts, SEQUENCES + 1, sizeof *p.starts);
    p.op = op;
    return p;
}

/* A short prefix for the long sequence, one longer than any window, and one that is apart from its
 * sequence and ends within a window. The first sequence has none. */
static void add_prefixes(struct check *check, struct problem *p)
{
    p->prefixes[1] = (struct attention_prefix){0, 3};
    p->prefixes[2] = (struct attention_prefix){p->starts[1], p->op.longest - 1};
    p->prefixes[3] = (struct attention_prefix){p->starts[1] + 1, 7};
    p->op.prefixes = check_device_copy(check, p->prefixes, SEQUENCES, sizeof *p->prefixes);
}

static double dot(const float *a, const float *b, size_t size)
{
    double sum = 0;
    for (size_t i = 0; i < size; i++)
        sum += (double)a[i] * b[i];
    return sum;
}

static void add(double *to, double weight, const float *from, size_t size)
{
    for (size_t i = 0; i < size; i++)
        to[i] += weight * from[i];
}

/* Both passes for one head of one row, which sees the `count` rows in `seen`. */
static void expect_row(struct problem *p, size_t row, size_t head, const int *seen, int count)
{
    size_t size = p->op.head_size, stride = p->op.stride, at = row * p->op.heads + head;
    size_t query = row * stride + head * size;
    size_t shared = head / (p->op.heads / p->op.key_heads) * size;
    const float *in = p->inputs.host, *d_output = p->d_output.host + at * size;
    double scale = 1 / sqrt((double)size), sum = 0, mean_d_weight = 0;
    for (int i = 0; i < count; i++) {
        size_t j = seen[i] * stride + shared;
        double weight = exp(scale * dot(in + query, in + j + p->key_at, size));
        sum += weight;
        mean_d_weight += weight * dot(d_output, in + j + p->value_at, size);
    }
    p->log_sums.expected[at] = log(sum);
    for (int i = 0; i < count; i++) {
        size_t j = seen[i] * stride + shared;
        size_t key = j + p->key_at, value = j + p->value_at;
        double weight = exp(scale * dot(in + query, in + key, size)) / sum;
        double d_score = scale * weight * (dot(d_output, in + value, size) - mean_d_weight / sum);
        add(p->output.expected + at * size, weight, in + value, size);
        add(p->d_inputs.expected + value, weight, d_output, size);
        add(p->d_inputs.expected + query, d_score, in + key, size);
        add(p->d_inputs.expected + key, d_score, in + query, size);
    }
}

/* Runs the forward pass, and returns the tolerance. */
static double run_forward(struct check *check, struct problem *p)
{
    op_attention(check_device(check), &p->op);
    int *whole = check_host_memory(check, p->starts[SEQUENCES], sizeof *whole);
    for (int s = 0; s < SEQUENCES; s++) {
        int length = 0;
        for (int i = 0; i < p->prefixes[s].count; i++)
            whole[length++] = p->prefixes[s].first + i;
        for (int row = p->starts[s]; row < p->starts[s + 1]; row++)
            whole[length++] = row;
        for (int at = p->prefixes[s].count; at < length; at++) {
            int first = 0, end = p->op.causal ? at + 1 : length;
            while (p->op.window && at - first >= p->op.window)
                first++;
            for (int head = 0; head < p->op.heads; head++)
                expect_row(p, whole[at], head, whole + first, end - first);
        }
    }
    return p->op.allow_bf16 && device_kind(check_device(check)) == DEVICE_CUDA ? CHECK_BF16
                                                                               : CHECK_FP32;
}

void check_attention(struct check *check)
{
    for (size_t i = 0; i < sizeof shapes / sizeof *shapes; i++)
        for (int prefixed = 0; prefixed < 2; prefixed++) {
            struct problem p = pose(check, shapes[i]);
            if (prefixed)
                add_prefixes(check, &p);
            double tolerance = run_forward(check, &p);
            check_compare(check, prefixed ? "output with prefixes" : "output", p.output, tolerance);
            check_compare(check, "log_sums", p.log_sums, tolerance);
        }
}

void check_attention_backward(struct check *check)
{
    for (size_t i = 0; i < sizeof shapes / sizeof *shapes; i++) {
        struct problem p = pose(check, shapes[i]);
        double tolerance = run_forward(check, &p);
        float *d = p.d_inputs.device;
        op_attention_backward(
            check_device(check),
            &(struct attention_backward){p.op, p.d_output.device, d, d + p.key_at, d + p.value_at,
                                         check_output(check, p.log_sums.count).device});
        check_compare(check, "d_inputs", p.d_inputs, tolerance);
    }
}
