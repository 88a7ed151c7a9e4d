#include "kernels/cpu/backend.h"

void contrast_in_fp32(struct device *device, const struct contrast *op)
{
    float *scores = op->scratch;
    int rows = op->table_rows, width = op->width;
    for (int first = 0; first < op->count; first += op->at_once) {
        int count = MIN(op->count - first, op->at_once);
        const float *queries = op->queries + (size_t)first * width;
        op_matmul(device, &(struct matmul){queries, op->table, scores, count, rows, width,
                                           .transpose_b = true});
        op_softmax_loss(device, &(struct softmax_loss){scores, op->targets + first,
                                                       op->losses + first, count, rows, op->scale});
        op_matmul(device, &(struct matmul){scores, op->table, op->d_queries + (size_t)first * width,
                                           count, width, .k = rows});
        op_matmul(device, &(struct matmul){scores, queries, op->d_table, rows, width, count,
                                           .transpose_a = true, .accumulate = first > 0});
    }
}

void cpu_contrast(struct device *device, const struct contrast *op)
{
    contrast_in_fp32(device, op);
}
