#include "kg/discover/perceptron.h"

#include <math.h>
#include <sys/param.h>

#include "kg/random.h"

enum {
    WIDTH = PERCEPTRON_WIDTH,
    WEIGHTS = sizeof(struct perceptron) / sizeof(float),
    BATCH = 128,
    EPOCHS = 5,
    FEWEST_STEPS = 200,
    MOST_STEPS = 6000
};

static const float RATE = 0.01f, DECAY = 0.03f, MOST_RELATIONS = 12, COUNT_WEIGHT = 0.3f;

union weights {
    struct perceptron layers;
    float all[WEIGHTS];
};

static void forward(const struct perceptron *perceptron, const float *features,
                    float *restrict hidden, float outlook[OUTLOOK_COUNT])
{
    for (int j = 0; j < WIDTH; j++)
        hidden[j] = perceptron->hidden[PAIR_FEATURES][j];
    for (int i = 0; i < PAIR_FEATURES; i++)
#pragma GCC unroll 8
        for (int j = 0; j < WIDTH; j++)
            hidden[j] += features[i] * perceptron->hidden[i][j];
    for (int j = 0; j < WIDTH; j++)
        hidden[j] = MAX(hidden[j], 0);
    for (int k = 0; k < OUTLOOK_COUNT; k++) {
        outlook[k] = perceptron->output[k][WIDTH];
        for (int j = 0; j < WIDTH; j++)
            outlook[k] += perceptron->output[k][j] * hidden[j];
    }
}

void perceptron_apply(const struct perceptron *perceptron, const float features[PAIR_FEATURES],
                      float outlook[OUTLOOK_COUNT])
{
    float hidden[WIDTH];
    forward(perceptron, features, hidden, outlook);
    outlook[OUTLOOK_RELATIONS] = MIN(MAX(outlook[OUTLOOK_RELATIONS], 0), logf(MOST_RELATIONS));
    outlook[OUTLOOK_NEW] = MIN(outlook[OUTLOOK_NEW], outlook[OUTLOOK_RELATIONS]);
}

/* The slope of a Poisson loss. */
static float count_slope(float logarithm, float count)
{
    return COUNT_WEIGHT * (MIN(expf(logarithm), MOST_RELATIONS) - MIN(count, MOST_RELATIONS));
}

static void add_gradient(const struct perceptron *perceptron, const struct example *example,
                         struct perceptron *restrict gradient)
{
    float hidden[WIDTH], outlook[OUTLOOK_COUNT], slopes[OUTLOOK_COUNT] = {0}, back[WIDTH] = {0};
    forward(perceptron, example->features, hidden, outlook);
    slopes[OUTLOOK_RELATED] = 1 / (1 + expf(-outlook[OUTLOOK_RELATED] - example->offset));
    if (example->relations > 0) {
        slopes[OUTLOOK_RELATED] -= 1;
        slopes[OUTLOOK_RELATIONS] = count_slope(outlook[OUTLOOK_RELATIONS], example->relations);
        slopes[OUTLOOK_NEW] = count_slope(outlook[OUTLOOK_NEW], example->new_relations);
    }
    for (int k = 0; k < OUTLOOK_COUNT; k++) {
        gradient->output[k][WIDTH] += slopes[k];
        for (int j = 0; j < WIDTH; j++) {
            gradient->output[k][j] += slopes[k] * hidden[j];
            back[j] += slopes[k] * perceptron->output[k][j];
        }
    }
    for (int j = 0; j < WIDTH; j++) {
        back[j] = hidden[j] > 0 ? back[j] : 0;
        gradient->hidden[PAIR_FEATURES][j] += back[j];
    }
    for (int i = 0; i < PAIR_FEATURES; i++)
        for (int j = 0; j < WIDTH; j++)
            gradient->hidden[i][j] += example->features[i] * back[j];
}

struct scaling {
    float means[PAIR_FEATURES], factors[PAIR_FEATURES];
};

/* A feature that never varied gets no weight, whatever it is later. */
static struct scaling standardise(struct example *examples, size_t count)
{
    struct scaling scaling;
    double sums[PAIR_FEATURES] = {0}, squares[PAIR_FEATURES] = {0};
    for (size_t at = 0; at < count; at++)
        for (int i = 0; i < PAIR_FEATURES; i++) {
            sums[i] += examples[at].features[i];
            squares[i] += (double)examples[at].features[i] * examples[at].features[i];
        }
    for (int i = 0; i < PAIR_FEATURES; i++) {
        double mean = sums[i] / (double)count, variance = squares[i] / (double)count - mean * mean;
        scaling.means[i] = (float)mean;
        scaling.factors[i] = variance > 1e-8 ? (float)(1 / sqrt(variance + 0.01)) : 0;
    }
    for (size_t at = 0; at < count; at++)
        for (int i = 0; i < PAIR_FEATURES; i++)
            examples[at].features[i] =
                (examples[at].features[i] - scaling.means[i]) * scaling.factors[i];
    return scaling;
}

static void absorb_scaling(struct perceptron *perceptron, const struct scaling *scaling)
{
    for (int i = 0; i < PAIR_FEATURES; i++)
        for (int j = 0; j < WIDTH; j++) {
            perceptron->hidden[i][j] *= scaling->factors[i];
            perceptron->hidden[PAIR_FEATURES][j] -= perceptron->hidden[i][j] * scaling->means[i];
        }
}

/* AdamW, at a rate that falls to 0. */
void perceptron_train(struct perceptron *perceptron, struct example *examples, size_t count)
{
    *perceptron = (struct perceptron){0};
    if (count == 0)
        return;
    union weights weights, momentum = {0}, square = {0};
    struct random random = random_stream(0, "perceptron", 0);
    struct scaling scaling = standardise(examples, count);
    random_normals(&random, weights.all, WEIGHTS, 0.1);
    weights.layers.output[OUTLOOK_RELATED][WIDTH] = -4;
    int steps = (int)MIN(MAX(EPOCHS * count / BATCH, FEWEST_STEPS), MOST_STEPS);
    for (int step = 0; step < steps; step++) {
        union weights gradient = {0};
        for (size_t i = 0; i < MIN(count, BATCH); i++)
            add_gradient(&weights.layers, &examples[random_below(&random, count)],
                         &gradient.layers);
        float rate = RATE * (float)(steps - step) / (float)steps;
        float unbias = 1 / (1 - powf(0.99f, (float)step + 1));
        for (int i = 0; i < WEIGHTS; i++) {
            momentum.all[i] += 0.1f * (gradient.all[i] - momentum.all[i]);
            square.all[i] += 0.01f * (gradient.all[i] * gradient.all[i] - square.all[i]);
            weights.all[i] -= rate * (momentum.all[i] / (sqrtf(square.all[i] * unbias) + 1e-6f) +
                                      DECAY * weights.all[i]);
        }
    }
    *perceptron = weights.layers;
    absorb_scaling(perceptron, &scaling);
}
