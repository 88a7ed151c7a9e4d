#include "kernels/check/check.h"

enum {
    TABLE_ROWS = 29,
    WIDTH = 70
};

void check_gather_rows(struct check *check)
{
    int count = check_size(check, 43, 3001);
    struct floats table = check_input(check, (size_t)TABLE_ROWS * WIDTH, -1, 1);
    struct indices rows = check_indices(check, count, TABLE_ROWS);
    struct floats batch = check_output(check, (size_t)count * WIDTH);
    op_gather_rows(check_device(check),
                   &(struct gather_rows){table.device, rows.device, batch.device, count, WIDTH});
    for (int i = 0; i < count * WIDTH; i++)
        batch.expected[i] = table.host[rows.host[i / WIDTH] * WIDTH + i % WIDTH];
    check_compare(check, "batch", batch, 0);
}

void check_scatter_add_rows(struct check *check)
{
    int count = check_size(check, 43, 3001);
    struct floats table = check_input(check, (size_t)TABLE_ROWS * WIDTH, -1, 1);
    struct indices rows = check_indices(check, count, TABLE_ROWS);
    struct floats batch = check_input(check, (size_t)count * WIDTH, -1, 1);
    op_scatter_add_rows(
        check_device(check),
        &(struct scatter_add_rows){table.device, rows.device, batch.device, count, WIDTH});
    for (int i = 0; i < count * WIDTH; i++)
        table.expected[rows.host[i / WIDTH] * WIDTH + i % WIDTH] += batch.host[i];
    check_compare(check, "table", table, CHECK_FP32);
}
