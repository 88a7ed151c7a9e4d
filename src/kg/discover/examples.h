/*
 * Teaches the perceptron from the training triples alone. Each exercise hides one
 * horizon of them: with times, all that follows a cut-off, and without, a random part. Pairs are
 * described from the rest. Those that the hidden part relates are all kept, and the others sampled.
 */
#ifndef EROS_KG_DISCOVER_EXAMPLES_H
#define EROS_KG_DISCOVER_EXAMPLES_H

#include "kg/discover/perceptron.h"

/* Reads no position from `end` on. It fails with ERROR_STOPPED once SIGTERM has come. */
int examples_teach(struct perceptron *perceptron, const struct timeline *timeline,
                   const int32_t *domains, int32_t end, struct error *error);

#endif
