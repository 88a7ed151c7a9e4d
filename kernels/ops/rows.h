/* Moves rows between a table and a packed batch. */
#ifndef EROS_KERNELS_OPS_ROWS_H
#define EROS_KERNELS_OPS_ROWS_H

#include <stdint.h>

#define ROWS_OPS(X) X(gather_rows) X(scatter_add_rows)

/* batch[i] = table[rows[i]] */
struct gather_rows {
    const float *table;
    const int32_t *rows;
    float *batch;
    int count, width;
};

/* table[rows[i]] += batch[i]. Rows may repeat. */
struct scatter_add_rows {
    float *table;
    const int32_t *rows;
    const float *batch;
    int count, width;
};

#endif
