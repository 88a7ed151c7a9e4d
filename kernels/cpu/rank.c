#include "kernels/cpu/backend.h"

VECTORISED static void rank_row(const struct filtered_rank *op, size_t i)
{
    const float *scores = op->scores + i * op->columns;
    float target = scores[op->targets[i]];
    int ahead = 0;
    for (int j = 0; j < op->columns; j++)
        ahead += !(scores[j] < target);
    for (int k = op->begins[i]; k < op->ends[i]; k++)
        ahead -= !(scores[op->answers[k]] < target);
    op->ranks[i] = (float)(1 + ahead);
}

void cpu_filtered_rank(struct device *device, const struct filtered_rank *op)
{
    PARALLEL_FOR(device, (size_t)op->rows * op->columns)
    for (int i = 0; i < op->rows; i++)
        rank_row(op, i);
}
