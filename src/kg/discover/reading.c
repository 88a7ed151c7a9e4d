#include "kg/discover/reading.h"

#include <string.h>
#include <sys/param.h>

#include "kg/memory.h"

static const float LEAST_SCORE = -20;
static const float SMOOTHING =
    2; /* triples of the usual kinds that every entity is taken to have */

int reading_start(struct reading *reading, const struct structure *structure, struct error *error)
{
    size_t relations = structure->relations;
    *reading = (struct reading){.structure = structure};
    if (!(reading->has_kind = NEW(bool, 2 * relations, error)) ||
        !(reading->recent_edges = NEW(float, 2 * relations, error)) ||
        !(reading->implied = NEW(struct implication, relations, error)) ||
        !(reading->of_subject = NEW(struct kind_count, 2 * relations, error)) ||
        !(reading->of_object = NEW(struct kind_count, 2 * relations, error)) ||
        !(reading->counted = NEW(float, relations, error)))
        return -1;
    return 0;
}

void reading_free(struct reading *reading)
{
    free(reading->has_kind);
    free(reading->recent_edges);
    free(reading->implied);
    free(reading->of_subject);
    free(reading->of_object);
    free(reading->counted);
    *reading = (struct reading){0};
}

static void spread_profile(const struct structure *structure, int32_t entity,
                           struct kind_count *by_kind)
{
    memset(by_kind, 0, 2 * sizeof *by_kind * structure->relations);
    for (size_t at = structure->profile_starts[entity]; at < structure->profile_starts[entity + 1];
         at++)
        by_kind[structure->profiles[at].kind] = structure->profiles[at];
}

void reading_count(struct reading *reading, const struct finding *pair)
{
    const struct structure *structure = reading->structure;
    size_t relations = structure->relations;
    memset(reading->has_kind, 0, 2 * relations * sizeof *reading->has_kind);
    memset(reading->recent_edges, 0, 2 * relations * sizeof *reading->recent_edges);
    struct edges edges = edges_of_pair(structure->timeline, structure->past, pair->pair);
    for (int i = 0; i < edges.count; i++) {
        const struct edge *edge = edge_at(&edges, i);
        reading->has_kind[edge->kind] = true;
        reading->recent_edges[edge->kind] += faded(structure_age(structure, edge->position), 1);
    }
    companions_imply(&structure->companions, reading->recent_edges, structure->frequencies,
                     reading->implied);
    reading->pair = *pair;
    reading->linked = edges.count > 0;
    spread_profile(structure, pair->pair.subject, reading->of_subject);
    spread_profile(structure, pair->pair.object, reading->of_object);
    float of_new = 1e-20f;
    for (size_t relation = 0; relation < relations; relation++) {
        float frequency = structure->frequencies[relation];
        reading->counted[relation] =
            (reading->of_subject[relation].triples + SMOOTHING * frequency) *
            (reading->of_object[relations + relation].triples + SMOOTHING * frequency) / frequency;
        of_new += reading->has_kind[relation] ? 0 : reading->counted[relation];
    }
    for (size_t relation = 0; relation < relations; relation++)
        reading->counted[relation] = logf(MIN(reading->counted[relation] / of_new, 1));
}

static float log_sum_of_new(const struct reading *reading, const float *scores, const bool *wanted)
{
    float sum = 1e-30f;
    for (int relation = 0; relation < reading->structure->relations; relation++)
        if (!reading->has_kind[relation] && (!wanted || wanted[relation]))
            sum += expf(scores[relation]);
    return logf(sum);
}

void reading_weigh(struct reading *reading, const struct perceptron *perceptron,
                   const struct outlook *outlook, const float *scores)
{
    reading->perceptron = perceptron;
    reading->outlook = *outlook;
    reading->by_model = scores != NULL;
    reading->scores = scores ? scores : reading->counted;
    reading->log_related = log_chance_of(outlook->outputs[OUTPUT_RELATED]);
    reading->log_new = log_sum_of_new(reading, reading->scores, NULL);
}

float reading_wanted_share(const struct reading *reading, const bool *wanted)
{
    return MIN(log_sum_of_new(reading, reading->counted, wanted), 0);
}

/* How much more of this relation an entity has than most. */
static float lift(float count, float total, float frequency)
{
    return 0.5f * logf((count / frequency + SMOOTHING) / (total + SMOOTHING) + 0.05f);
}

static float mirror(const struct reading *reading, int relation)
{
    const struct structure *structure = reading->structure;
    return reading->has_kind[structure->relations + relation] ? structure->symmetries[relation] : 0;
}

static float *put_implication(float *number, struct implication implied)
{
    *number++ = 3 * implied.surest;
    *number++ = logf(implied.lift);
    return number;
}

void reading_features(const struct reading *reading, int relation,
                      float features[RELATION_FEATURES])
{
    const struct structure *structure = reading->structure;
    const struct entity_summary *subject = &structure->summaries[reading->pair.pair.subject],
                                *object = &structure->summaries[reading->pair.pair.object];
    int incoming = structure->relations + relation;
    float frequency = structure->frequencies[relation];
    *features++ = MAX(reading->counted[relation], LEAST_SCORE);
    *features++ = 1;
    *features++ = lift(reading->of_subject[relation].triples, subject->triples[0], frequency);
    *features++ = lift(reading->of_object[incoming].triples, object->triples[1], frequency);
    *features++ = lift(reading->of_subject[relation].recent, subject->recent[0], frequency);
    *features++ = lift(reading->of_object[incoming].recent, object->recent[1], frequency);
    *features++ = lift(reading->of_subject[incoming].triples, subject->triples[1], frequency);
    *features++ = lift(reading->of_object[relation].triples, object->triples[0], frequency);
    *features++ = reading->has_kind[incoming];
    *features++ = 3 * mirror(reading, relation);
    put_implication(features, reading->implied[relation]);
}

/* The bends let the top of a list have a slope of its own. */
static float *put_estimate(float *term, float estimate)
{
    *term++ = 1;
    *term++ = estimate;
    *term++ = MAX(estimate + 5, 0);
    *term++ = MAX(estimate + 2.5f, 0);
    return term;
}

void reading_pair_terms(const struct reading *reading, float terms[TERMS])
{
    memset(terms, 0, TERMS * sizeof *terms);
    float *term = put_estimate(terms, reading->outlook.outputs[OUTPUT_RELATED]);
    *term = reading->linked;
}

static float log_odds_of(float log_chance)
{
    return log_chance - log1pf(-0.99f * expf(log_chance));
}

void reading_terms(const struct reading *reading, int relation, float terms[TERMS])
{
    float features[RELATION_FEATURES], share = reading->scores[relation];
    reading_features(reading, relation, features);
    bool known = reading->has_kind[relation];
    float expected = reading->outlook.outputs[known ? OUTPUT_RELATIONS : OUTPUT_NEW];
    share = MAX(known ? share : share - reading->log_new, LEAST_SCORE);
    float by_model = log_chance_of(expected + share), own = by_model;
    if (!known)
        own = log_chance_of(
            perceptron_relation(reading->perceptron, &reading->outlook, relation, features));
    own = MAX(own, LEAST_SCORE);
    float *term = put_estimate(terms, log_odds_of(reading->log_related + (own + by_model) / 2));
    *term++ = own - by_model;
    *term++ = MAX(reading->log_new, LEAST_SCORE);
    *term++ = reading->log_related;
    *term++ = expected;
    *term++ = reading->linked;
    *term++ = reading->has_kind[reading->structure->relations + relation];
    *term++ = mirror(reading, relation);
    *term++ = log1pf(reading->of_subject[relation].triples);
    *term++ = log1pf(reading->of_object[reading->structure->relations + relation].triples);
    term = put_implication(term, reading->implied[relation]);
    *term = logf(reading->structure->frequencies[relation]);
}
