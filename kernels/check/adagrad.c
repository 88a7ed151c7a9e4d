#include "kernels/check/check.h"

static const float RATE = 0.1f;

static void expect_update(struct floats values, struct floats sums, size_t i, double gradient)
{
    sums.expected[i] += gradient * gradient;
    values.expected[i] -= RATE * gradient / (sqrt(sums.expected[i]) + ADAGRAD_EPSILON);
}

void check_adagrad(struct check *check)
{
    size_t count = check_size(check, 4099, 1000003);
    struct floats values = check_input(check, count, -1, 1), sums = check_input(check, count, 0, 2);
    struct floats gradients = check_input(check, count, -1, 1);
    sums.host[0] = gradients.host[0] = 0; /* must not divide zero by zero */
    check_update(check, sums);
    check_update(check, gradients);
    op_adagrad(check_device(check),
               &(struct adagrad){values.device, sums.device, gradients.device, count, RATE});
    for (size_t i = 0; i < count; i++)
        expect_update(values, sums, i, gradients.host[i]);
    check_compare(check, "values", values, CHECK_FP32);
    check_compare(check, "sums", sums, CHECK_FP32);
}

/* Two steps, since the second goes wrong if the first leaves a claim behind. */
void check_sparse_adagrad(struct check *check)
{
    enum {
        WIDTH = 70
    };
    int count = check_size(check, 37, 2201), table_rows = count;
    size_t size = (size_t)table_rows * WIDTH;
    struct floats values = check_input(check, size, -1, 1), sums = check_input(check, size, 0.1, 2);
    struct indices claims = check_indices(check, table_rows, 1);
    for (int step = 0; step < 2; step++) {
        struct indices rows = check_indices(check, count, table_rows);
        struct floats gradients = check_input(check, (size_t)count * WIDTH, -1, 1);
        op_sparse_adagrad(check_device(check),
                          &(struct sparse_adagrad){values.device, sums.device, rows.device,
                                                   gradients.device, claims.device, count, WIDTH,
                                                   RATE});
        double *dense = check_host_memory(check, size, sizeof *dense);
        for (int i = 0; i < count * WIDTH; i++)
            dense[rows.host[i / WIDTH] * WIDTH + i % WIDTH] += gradients.host[i];
        for (size_t i = 0; i < size; i++)
            expect_update(values, sums, i, dense[i]);
    }
    check_compare(check, "values", values, CHECK_FP32);
    check_compare(check, "sums", sums, CHECK_FP32);
}
