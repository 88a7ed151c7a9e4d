#include "kg/discover/perceptron.h"

#include <math.h>
#include <sys/param.h>

#include "kg/checkpoint.h"
#include "kg/memory.h"
#include "kg/random.h"

enum {
    WIDTH = PERCEPTRON_WIDTH,
    WEIGHTS = sizeof(struct layers) / sizeof(float),
    BATCH = 128,
    EPOCHS = 2,
    FEWEST_STEPS = 150
};

static const float RATE = 0.008f, DECAY = 0.05f, EMBEDDING_RATE = 0.15f;
static const float MOST_RELATIONS = 12, COUNT_WEIGHT = 0.2f;

int perceptron_start(struct perceptron *perceptron, int relations, struct error *error)
{
    perceptron_free(perceptron);
    perceptron->relations = relations;
    return (perceptron->by_relation = NEW(struct relation_weights, relations, error)) ? 0 : -1;
}

void perceptron_free(struct perceptron *perceptron)
{
    free(perceptron->by_relation);
    *perceptron = (struct perceptron){0};
}

static inline void add_scaled(float *restrict sum, float factor, const float *restrict row)
{
#pragma GCC unroll 12
    for (int j = 0; j < WIDTH; j++)
        sum[j] += factor * row[j];
}

static inline float dot(const float *left, const float *right)
{
    float sum = 0;
#pragma omp simd reduction(+ : sum)
    for (int j = 0; j < WIDTH; j++)
        sum += left[j] * right[j];
    return sum;
}

static float *edge_embedding(const struct perceptron *perceptron, int32_t kind, int strength)
{
    int relations = perceptron->relations;
    return perceptron->by_relation[kind % relations].edges[kind / relations][strength];
}

static void forward(const struct perceptron *perceptron, const float *features,
                    const struct recent_kind *kinds, int kind_count, int end,
                    struct outlook *outlook)
{
    const struct layers *layers = &perceptron->layers;
    float sums[WIDTH] = {0};
    add_scaled(sums, 1, layers->hidden[PAIR_FEATURES]);
    for (int i = 0; i < PAIR_FEATURES; i++)
        add_scaled(sums, features[i], layers->hidden[i]);
    for (int i = 0; i < kind_count; i++)
        for (int s = 0; s < KIND_STRENGTHS; s++)
            add_scaled(sums, kinds[i].strengths[s], edge_embedding(perceptron, kinds[i].kind, s));
    for (int j = 0; j < WIDTH; j++)
        outlook->hidden[j] = sums[j] > 0 ? sums[j] : 0;
    for (int k = 0; k < end; k++)
        outlook->outputs[k] = layers->output[k][WIDTH] + dot(layers->output[k], outlook->hidden);
}

void perceptron_apply(const struct perceptron *perceptron, const float features[PAIR_FEATURES],
                      const struct recent_kind *kinds, int kind_count, enum output end,
                      struct outlook *outlook)
{
    float *outputs = outlook->outputs;
    forward(perceptron, features, kinds, kind_count, (int)end, outlook);
    outputs[OUTPUT_RELATIONS] = MIN(MAX(outputs[OUTPUT_RELATIONS], 0), logf(MOST_RELATIONS));
    outputs[OUTPUT_NEW] = MIN(outputs[OUTPUT_NEW], outputs[OUTPUT_RELATIONS]);
}

float perceptron_relation(const struct perceptron *perceptron, const struct outlook *outlook,
                          int relation, const float features[RELATION_FEATURES])
{
    const float *own = perceptron->by_relation[relation].output;
    float sum = own[WIDTH] + dot(own, outlook->hidden);
    for (int i = 0; i < RELATION_FEATURES; i++)
        sum += outlook->outputs[OUTPUT_TRUSTS + i] * features[i];
    return sum;
}

union weights {
    struct layers layers;
    float all[WEIGHTS];
};

/* AdamW trains the layers by batches. Adagrad trains each embedding as an example touches it. */
struct trainer {
    struct perceptron *perceptron;
    const struct examples *examples;
    union weights gradient, momentum, square;
    float *edge_squares, *output_squares; /* by kind and strength; by relation */
    float cooling;                        /* falls from 1 to 0 */
};

static float adagrad_rate(const struct trainer *trainer, float *squares, float square)
{
    *squares += square;
    return EMBEDDING_RATE * trainer->cooling / sqrtf(1 + *squares);
}

/* The slope of a Poisson loss. */
static float count_slope(float logarithm, float count)
{
    return COUNT_WEIGHT * (MIN(expf(logarithm), MOST_RELATIONS) - MIN(count, MOST_RELATIONS));
}

static float logistic_slope(float log_odds, bool came_true)
{
    return 1 / (1 + expf(-log_odds)) - (float)came_true;
}

static void learn_relation(struct trainer *trainer, const struct relation_example *example,
                           const struct outlook *outlook, float *slopes, float *back)
{
    float *own = trainer->perceptron->by_relation[example->relation].output;
    float log_odds =
        perceptron_relation(trainer->perceptron, outlook, example->relation, example->features);
    float slope = logistic_slope(log_odds + example->offset, example->came_true);
    for (int i = 0; i < RELATION_FEATURES; i++)
        slopes[OUTPUT_TRUSTS + i] += slope * example->features[i];
    add_scaled(back, slope, own);
    float step =
        -slope * adagrad_rate(trainer, &trainer->output_squares[example->relation], slope * slope);
    add_scaled(own, step, outlook->hidden);
    own[WIDTH] += step;
}

static void learn_pair(struct trainer *trainer, const struct pair_example *example)
{
    const struct examples *examples = trainer->examples;
    const struct recent_kind *kinds =
        example->kind_count ? examples->kinds + example->first_kind : NULL;
    struct layers *gradient = &trainer->gradient.layers;
    struct outlook outlook;
    bool related = example->relations > 0;
    int end = related ? OUTPUT_COUNT : OUTPUT_RELATED + 1;
    float slopes[OUTPUT_COUNT] = {0}, back[WIDTH] = {0}, *outputs = outlook.outputs;
    forward(trainer->perceptron, example->features, kinds, example->kind_count, end, &outlook);
    slopes[OUTPUT_RELATED] = logistic_slope(outputs[OUTPUT_RELATED] + example->offset, related);
    if (related) {
        slopes[OUTPUT_RELATIONS] = count_slope(outputs[OUTPUT_RELATIONS], example->relations);
        slopes[OUTPUT_NEW] = count_slope(outputs[OUTPUT_NEW], example->new_relations);
        for (int i = 0; i < example->relation_count; i++)
            learn_relation(trainer, &examples->relations[example->first_relation + i], &outlook,
                           slopes, back);
    }
    for (int k = 0; k < end; k++) {
        gradient->output[k][WIDTH] += slopes[k];
        add_scaled(gradient->output[k], slopes[k], outlook.hidden);
        add_scaled(back, slopes[k], trainer->perceptron->layers.output[k]);
    }
    for (int j = 0; j < WIDTH; j++)
        back[j] = outlook.hidden[j] > 0 ? back[j] : 0;
    add_scaled(gradient->hidden[PAIR_FEATURES], 1, back);
    for (int i = 0; i < PAIR_FEATURES; i++)
        add_scaled(gradient->hidden[i], example->features[i], back);
    float square = dot(back, back) / WIDTH;
    for (int i = 0; i < example->kind_count; i++)
        for (int s = 0; s < KIND_STRENGTHS; s++) {
            float strength = kinds[i].strengths[s];
            float rate =
                adagrad_rate(trainer, &trainer->edge_squares[kinds[i].kind * KIND_STRENGTHS + s],
                             strength * strength * square);
            add_scaled(edge_embedding(trainer->perceptron, kinds[i].kind, s), -rate * strength,
                       back);
        }
}

static void update_layers(struct trainer *trainer, int step)
{
    union weights weights = {trainer->perceptron->layers};
    float *momentum = trainer->momentum.all, *square = trainer->square.all;
    float rate = RATE * trainer->cooling, unbias = 1 / (1 - powf(0.99f, (float)step + 1));
    for (int i = 0; i < WEIGHTS; i++) {
        /* The small term keeps what a dead unit remembers from becoming denormal, and slow. */
        float gradient = trainer->gradient.all[i] + 1e-12f;
        momentum[i] += 0.1f * (gradient - momentum[i]);
        square[i] += 0.01f * (gradient * gradient - square[i]);
        weights.all[i] -=
            rate * (momentum[i] / (sqrtf(square[i] * unbias) + 1e-6f) + DECAY * weights.all[i]);
        trainer->gradient.all[i] = 0;
    }
    trainer->perceptron->layers = weights.layers;
}

struct scaling {
    float means[PAIR_FEATURES], factors[PAIR_FEATURES];
};

/* A feature that never varied gets no weight, whatever it is later. */
static struct scaling standardise(struct pair_example *examples, size_t count)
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

static void absorb_scaling(struct layers *layers, const struct scaling *scaling)
{
    for (int i = 0; i < PAIR_FEATURES; i++)
        for (int j = 0; j < WIDTH; j++) {
            layers->hidden[i][j] *= scaling->factors[i];
            layers->hidden[PAIR_FEATURES][j] -= layers->hidden[i][j] * scaling->means[i];
        }
}

/* It begins by taking a relation's counted share, the first of its features, at its word. */
static void randomise(struct layers *layers, struct random *random)
{
    for (int i = 0; i <= PAIR_FEATURES; i++)
        random_normals(random, layers->hidden[i], WIDTH, 0.1);
    for (int k = 0; k < OUTPUT_COUNT; k++)
        random_normals(random, layers->output[k], WIDTH, k < OUTPUT_TRUSTS ? 0.1 : 0.01);
    layers->output[OUTPUT_RELATED][WIDTH] = -4;
    layers->output[OUTPUT_TRUSTS][WIDTH] = 1;
}

int perceptron_train(struct perceptron *perceptron, struct examples *examples, int most_steps,
                     struct error *error)
{
    size_t count = examples->pair_count, relations = perceptron->relations;
    AUTO_FREE float *edge_squares = NEW(float, 2 * relations * KIND_STRENGTHS, error);
    AUTO_FREE float *output_squares = NEW(float, relations, error);
    if (!edge_squares || !output_squares)
        return -1;
    if (count == 0)
        return 0;
    struct trainer trainer = {perceptron, examples, .edge_squares = edge_squares,
                              .output_squares = output_squares};
    struct random random = random_stream(0, "perceptron", 0);
    struct scaling scaling = standardise(examples->pairs, count);
    randomise(&perceptron->layers, &random);
    int steps = MAX((int)MIN(EPOCHS * count / BATCH, (size_t)most_steps), FEWEST_STEPS);
    for (int step = 0; step < steps; step++) {
        if (checkpoint_check_stop(error) < 0)
            return -1;
        trainer.cooling = (float)(steps - step) / (float)steps;
        for (size_t i = 0; i < MIN(count, BATCH); i++)
            learn_pair(&trainer, &examples->pairs[random_below(&random, count)]);
        update_layers(&trainer, step);
    }
    absorb_scaling(&perceptron->layers, &scaling);
    return 0;
}
