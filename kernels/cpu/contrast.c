#include "kernels/cpu/backend.h"

static void contrast_by(void (*multiply)(struct device *, const struct matmul *),
                        struct device *device, const struct contrast *op)
{
    float *scores = op->scratch;
    int rows = op->table_rows, width = op->width;
    for (int first = 0; first < op->count; first += op->at_once) {
        int count = MIN(op->count - first, op->at_once);
        const float *queries = op->queries + (size_t)first * width;
        multiply(device, &(struct matmul){queries, op->table, scores, count, rows, width,
                                          .transpose_b = true});
        op_softmax_loss(device, &(struct softmax_loss){scores, op->targets + first,
                                                       op->losses + first, count, rows, op->scale});
        multiply(device, &(struct matmul){scores, op->table, op->d_queries + (size_t)first * width,
                                          count, width, .k = rows});
        multiply(device, &(struct matmul){scores, queries, op->d_table, rows, width, count,
                                          .transpose_a = true, .accumulate = first > 0});
    }
}

void contrast_in_fp32(struct device *device, const struct contrast *op)
{
    contrast_by(op_matmul, device, op);
}

void cpu_contrast(struct device *device, const struct contrast *op)
{
    if (!op->bf16) {
        contrast_in_fp32(device, op);
        return;
    }
    /* The scores stay FP32 here, so the scratch holds those of fewer queries. */
    struct contrast fewer = *op;
    size_t fitting = contrast_scratch_bytes(op) / (sizeof(float) * op->table_rows);
    fewer.at_once = (int)MIN(fitting, (size_t)op->at_once);
    contrast_by(cpu_matmul_bf16, device, &fewer);
}
