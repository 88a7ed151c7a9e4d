#include "kg/pairs/log_softmax.h"

#include <math.h>

void log_softmax_rows(float *logits, size_t rows, int relations)
{
    for (float *row = logits; row < logits + rows * relations; row += relations) {
        float top = row[0], sum = 0;
        for (int r = 0; r < relations; r++)
            top = row[r] > top ? row[r] : top;
        for (int r = 0; r < relations; r++)
            sum += expf(row[r] - top);
        float log_sum = top + logf(sum);
        for (int r = 0; r < relations; r++)
            row[r] -= log_sum;
    }
}
