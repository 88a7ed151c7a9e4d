#include "kernels/check/check.h"

static double element(const float *matrix, size_t stride, bool transposed, int row, int column)
{
    return transposed ? matrix[column * stride + row] : matrix[row * stride + column];
}

static void reference(const struct matmul *p, const float *a, const float *b, double *c)
{
    for (int row = 0; row < p->m; row++)
        for (int column = 0; column < p->n; column++) {
            double sum = 0;
            for (int i = 0; i < p->k; i++)
                sum += element(a, p->a_stride, p->transpose_a, row, i) *
                       element(b, p->b_stride, p->transpose_b, i, column);
            double *out = &c[(size_t)row * p->c_stride + column];
            *out = p->scale * sum + (p->accumulate ? *out : 0);
        }
}

static void check_product(struct check *check, struct matmul op)
{
    struct matmul p = matmul_complete(op);
    op.a_step = (size_t)(p.transpose_a ? p.k : p.m) * p.a_stride;
    op.b_step = (size_t)(p.transpose_b ? p.n : p.k) * p.b_stride;
    op.c_step = (size_t)p.m * p.c_stride;
    struct floats a = check_input(check, p.batches * op.a_step, -1, 1);
    struct floats b = check_input(check, p.batches * op.b_step, -1, 1);
    struct floats c = op.c_stride ? check_input(check, p.batches * op.c_step, -1, 1)
                                  : check_output(check, p.batches * op.c_step);
    op.a = a.device;
    op.b = b.device;
    op.c = c.device;
    op_matmul(check_device(check), &op);
    for (int i = 0; i < p.batches; i++)
        reference(&p, a.host + i * op.a_step, b.host + i * op.b_step, c.expected + i * op.c_step);
    check_compare(check, "c", c, CHECK_FP32);
}

void check_matmul(struct check *check)
{
    int tall = check_size(check, 101, 517), narrow = check_size(check, 53, 130);
    for (int form = 0; form < 8; form++) {
        bool one_row = form & 4;
        struct matmul op = {.m = one_row ? 1 : tall,
                            .n = narrow,
                            .k = check_size(check, 67, 299),
                            .transpose_a = form & 1,
                            .transpose_b = form & 2};
        check_product(check, op);
        op.m = one_row ? 1 : narrow;
        op.n = tall;
        op.accumulate = true;
        op.scale = -0.5f;
        op.a_stride = op.b_stride = op.c_stride = tall + 3;
        op.batches = 2;
        check_product(check, op);
    }
    /* Small enough for the CPU's plain loops. */
    for (int form = 0; form < 8; form++)
        check_product(check, (struct matmul){.m = 5,
                                             .n = 19,
                                             .k = 17,
                                             .transpose_a = form & 1,
                                             .transpose_b = form & 2,
                                             .accumulate = form & 4,
                                             .scale = 0.5f,
                                             .c_stride = form & 4 ? 20 : 0});
    /* Deeper and wider than the blocks into which the CPU cuts b. */
    for (int form = 0; form < 4; form++)
        check_product(check, (struct matmul){.m = 19,
                                             .n = check_size(check, 29, 1003),
                                             .k = check_size(check, 9, 1201),
                                             .transpose_a = form & 1,
                                             .transpose_b = form & 2});
}
