#include <complex.h>

#include "kernels/check/check.h"

enum {
    HEADS = 23,
    HALF = 12,
    SIZE = 2 * HALF,
    STRIDE = (HEADS + 1) * SIZE,
    POSITIONS = 11
};

static void check_direction(struct check *check, bool backwards)
{
    int rows = check_size(check, 7, 1001);
    struct floats values = check_input(check, (size_t)rows * STRIDE, -1, 1);
    struct floats turns = check_input(check, (size_t)POSITIONS * SIZE, -1, 1);
    struct indices positions = check_indices(check, rows, POSITIONS);
    op_rotate_heads(check_device(check),
                    &(struct rotate_heads){values.device, positions.device, turns.device, rows,
                                           STRIDE, HEADS, SIZE, backwards});
    for (int i = 0; i < rows * HEADS * HALF; i++) {
        int row = i / HALF / HEADS, at = row * STRIDE + i / HALF % HEADS * SIZE + i % HALF;
        int turn_at = positions.host[row] * SIZE + i % HALF;
        double complex turn = turns.host[turn_at] + I * turns.host[turn_at + HALF];
        double complex turned =
            (values.host[at] + I * values.host[at + HALF]) * (backwards ? conj(turn) : turn);
        values.expected[at] = creal(turned);
        values.expected[at + HALF] = cimag(turned);
    }
    check_compare(check, "values", values, CHECK_FP32);
}

void check_rotate_heads(struct check *check)
{
    check_direction(check, false);
    check_direction(check, true);
}
