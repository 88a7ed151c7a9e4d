#ifndef EROS_KG_PAIRS_LOG_SOFTMAX_H
#define EROS_KG_PAIRS_LOG_SOFTMAX_H

#include <stddef.h>

/* Turns each row of logits into log-probabilities. */
void log_softmax_rows(float *logits, size_t rows, int relations);

#endif
