#include "kg/discover/reading.h"

#include <string.h>
#include <sys/param.h>

#include "kg/memory.h"
#include "kg/pairs/log_softmax.h"

static const float LEAST_SCORE = -20;

int reading_start(struct reading *reading, const struct structure *structure, struct error *error)
{
    size_t relations = structure->relations;
    *reading = (struct reading){.structure = structure};
    if (!(reading->has_kind = NEW(bool, 2 * relations, error)) ||
        !(reading->kind_triples = NEW(float, 2 * relations, error)) ||
        !(reading->counted = NEW(float, relations, error)))
        return -1;
    return 0;
}

void reading_free(struct reading *reading)
{
    free(reading->has_kind);
    free(reading->kind_triples);
    free(reading->counted);
    *reading = (struct reading){0};
}

float outlook_log_related(const float outlook[OUTLOOK_COUNT])
{
    float log_odds = outlook[OUTLOOK_RELATED];
    return MIN(log_odds, 0) - log1pf(expf(-fabsf(log_odds)));
}

static void take_profile(struct reading *reading, int32_t entity, bool incoming)
{
    const struct structure *structure = reading->structure;
    for (size_t at = structure->profile_starts[entity]; at < structure->profile_starts[entity + 1];
         at++)
        if ((structure->profiles[at].kind >= structure->relations) == incoming)
            reading->kind_triples[structure->profiles[at].kind] = structure->profiles[at].triples;
}

static float log_sum_of_new(const struct reading *reading, const float *scores, const bool *wanted)
{
    float sum = 1e-30f;
    for (int relation = 0; relation < reading->structure->relations; relation++)
        if (!reading->has_kind[relation] && (!wanted || wanted[relation]))
            sum += expf(scores[relation]);
    return logf(sum);
}

void reading_take(struct reading *reading, const struct finding *pair, const float *scores)
{
    const struct structure *structure = reading->structure;
    size_t relations = structure->relations;
    memset(reading->has_kind, 0, 2 * relations * sizeof *reading->has_kind);
    memset(reading->kind_triples, 0, 2 * relations * sizeof *reading->kind_triples);
    struct edges edges = edges_of_pair(structure->timeline, structure->past, pair->pair);
    for (int i = 0; i < edges.count; i++)
        reading->has_kind[edge_at(&edges, i)->kind] = true;
    take_profile(reading, pair->pair.subject, false);
    take_profile(reading, pair->pair.object, true);
    for (size_t relation = 0; relation < relations; relation++) {
        float frequency = structure->frequencies[relation];
        reading->counted[relation] =
            logf((reading->kind_triples[relation] + 2 * frequency) *
                 (reading->kind_triples[relations + relation] + 2 * frequency) / frequency);
    }
    log_softmax_rows(reading->counted, 1, structure->relations);
    reading->pair = *pair;
    reading->linked = edges.count > 0;
    reading->by_model = scores != NULL;
    reading->scores = scores ? scores : reading->counted;
    reading->log_related = outlook_log_related(pair->outlook);
    reading->new_by_counts = log_sum_of_new(reading, reading->counted, NULL);
    reading->new_by_scores = log_sum_of_new(reading, reading->scores, NULL);
}

float reading_wanted_share(const struct reading *reading, const bool *wanted)
{
    return log_sum_of_new(reading, reading->counted, wanted) - reading->new_by_counts;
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
    float *term = put_estimate(terms, reading->pair.outlook[OUTLOOK_RELATED]);
    *term = reading->linked;
}

float reading_mirror(const struct reading *reading, int relation)
{
    const struct structure *structure = reading->structure;
    return reading->has_kind[structure->relations + relation] ? structure->symmetries[relation] : 0;
}

void reading_terms(const struct reading *reading, int relation, float terms[TERMS])
{
    const struct structure *structure = reading->structure;
    float share = reading->scores[relation], counted = reading->counted[relation];
    float expected = reading->pair.outlook[OUTLOOK_RELATIONS];
    if (!reading->has_kind[relation]) {
        share -= reading->new_by_scores;
        counted -= reading->new_by_counts;
        expected = reading->pair.outlook[OUTLOOK_NEW];
    }
    share = MAX(share, LEAST_SCORE);
    float *term = put_estimate(terms, reading->log_related + expected + share);
    *term++ = share;
    *term++ = MAX(reading->new_by_scores, LEAST_SCORE);
    *term++ = reading->log_related;
    *term++ = expected;
    *term++ = reading->linked;
    *term++ = reading->has_kind[structure->relations + relation];
    *term++ = reading_mirror(reading, relation);
    *term++ = MAX(counted, LEAST_SCORE);
    *term++ = log1pf(reading->kind_triples[relation]);
    *term++ = log1pf(reading->kind_triples[structure->relations + relation]);
    *term++ = logf(structure->frequencies[relation]);
    *term = reading->kind_triples[relation] == 0;
}
