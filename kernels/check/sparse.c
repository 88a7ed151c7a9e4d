#include "kernels/check/check.h"

enum {
    TABLE_ROWS = 29,
    WIDTH = 70,
    LONGEST_ROW = 40,
    GROUP = 3,
    WEIGHTS_STRIDE = 4,
};

struct both_sides {
    struct sparse_matrix host, device;
};

enum columns {
    REPEATED, /* below TABLE_ROWS */
    DISTINCT, /* below WIDTH */
};

/* Every fifth row is empty. */
static struct both_sides random_matrix(struct check *check, enum columns columns)
{
    int rows = GROUP * check_size(check, 15, 1001), count = 0;
    int32_t *starts = check_host_memory(check, rows + 1, sizeof *starts);
    struct sparse_entry *entries =
        check_host_memory(check, (size_t)rows * LONGEST_ROW, sizeof *entries);
    for (int row = 0; row < rows; row++) {
        for (int left = row % 5 ? (int)(check_uniform(check) * LONGEST_ROW) : 0; left > 0; left--) {
            entries[count].column = columns == DISTINCT
                                        ? (row + 3 * left) % WIDTH
                                        : (int32_t)(check_uniform(check) * TABLE_ROWS);
            entries[count++].weight = (float)(2 * check_uniform(check) - 1);
        }
        starts[row + 1] = count;
    }
    return (struct both_sides){{starts, entries, rows},
                               {check_device_copy(check, starts, rows + 1, sizeof *starts),
                                check_device_copy(check, entries, count, sizeof *entries), rows}};
}

void check_sparse_product(struct check *check)
{
    struct both_sides matrix = random_matrix(check, REPEATED);
    struct floats table = check_input(check, (size_t)TABLE_ROWS * WIDTH, -1, 1);
    struct floats output = check_output(check, (size_t)matrix.host.rows * WIDTH);
    op_sparse_product(check_device(check),
                      &(struct sparse_product){matrix.device, table.device, output.device, WIDTH});
    for (int i = 0; i < matrix.host.rows * WIDTH; i++)
        for (int at = matrix.host.starts[i / WIDTH]; at < matrix.host.starts[i / WIDTH + 1]; at++) {
            struct sparse_entry entry = matrix.host.entries[at];
            output.expected[i] +=
                (double)entry.weight * table.host[entry.column * WIDTH + i % WIDTH];
        }
    check_compare(check, "output", output, CHECK_FP32);
}

void check_sparse_product_backward(struct check *check)
{
    struct both_sides matrix = random_matrix(check, REPEATED);
    struct floats d_table = check_input(check, (size_t)TABLE_ROWS * WIDTH, -1, 1);
    struct floats d_output = check_input(check, (size_t)matrix.host.rows * WIDTH, -1, 1);
    op_sparse_product_backward(
        check_device(check),
        &(struct sparse_product_backward){matrix.device, d_output.device, d_table.device, WIDTH});
    for (int i = 0; i < matrix.host.rows * WIDTH; i++)
        for (int at = matrix.host.starts[i / WIDTH]; at < matrix.host.starts[i / WIDTH + 1]; at++) {
            struct sparse_entry entry = matrix.host.entries[at];
            d_table.expected[entry.column * WIDTH + i % WIDTH] +=
                (double)entry.weight * d_output.host[i];
        }
    check_compare(check, "d_table", d_table, CHECK_FP32);
}

static void check_mix(struct check *check, bool weighted)
{
    struct both_sides matrix = random_matrix(check, DISTINCT);
    size_t groups = matrix.host.rows / GROUP;
    struct floats weights = check_input(check, groups * WEIGHTS_STRIDE, -1, 1);
    struct floats output = check_input(check, groups * WIDTH, -1, 1);
    op_sparse_mix(check_device(check),
                  &(struct sparse_mix){matrix.device, weighted ? weights.device : NULL,
                                       output.device, GROUP, WIDTH, WEIGHTS_STRIDE});
    for (int row = 0; row < matrix.host.rows; row++) {
        double weight = weighted ? weights.host[row / GROUP * WEIGHTS_STRIDE + row % GROUP] : 1;
        for (int at = matrix.host.starts[row]; at < matrix.host.starts[row + 1]; at++) {
            struct sparse_entry entry = matrix.host.entries[at];
            output.expected[row / GROUP * WIDTH + entry.column] += weight * entry.weight;
        }
    }
    check_compare(check, "output", output, CHECK_FP32);
}

void check_sparse_mix(struct check *check)
{
    check_mix(check, true);
    check_mix(check, false);
}

void check_sparse_mix_backward(struct check *check)
{
    struct both_sides matrix = random_matrix(check, DISTINCT);
    size_t groups = matrix.host.rows / GROUP;
    struct floats d_weights = check_input(check, groups * WEIGHTS_STRIDE, -1, 1);
    struct floats d_output = check_input(check, groups * WIDTH, -1, 1);
    op_sparse_mix_backward(check_device(check),
                           &(struct sparse_mix_backward){matrix.device, d_output.device,
                                                         d_weights.device, GROUP, WIDTH,
                                                         WEIGHTS_STRIDE});
    for (int row = 0; row < matrix.host.rows; row++) {
        double dot = 0;
        for (int at = matrix.host.starts[row]; at < matrix.host.starts[row + 1]; at++) {
            struct sparse_entry entry = matrix.host.entries[at];
            dot += (double)entry.weight * d_output.host[row / GROUP * WIDTH + entry.column];
        }
        d_weights.expected[row / GROUP * WEIGHTS_STRIDE + row % GROUP] = dot;
    }
    check_compare(check, "d_weights", d_weights, CHECK_FP32);
}
