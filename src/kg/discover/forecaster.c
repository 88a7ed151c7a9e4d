#include "kg/discover/forecaster.h"

#include <sys/param.h>

#include "kg/best.h"
#include "kg/checkpoint.h"
#include "kg/discover/examples.h"
#include "kg/memory.h"
#include "kg/random.h"
#include "lib/base/text.h"

enum {
    MOST_SCANS = 8, /* of search_further, which begins with the most active subjects */
    SUBJECTS = 400,
    SUBJECT_PROPOSALS = 128,
    SUBJECT_PAIRS = 8,
    BEST_NEW = 5,
    BEST_KNOWN = 2
};

/* The triples that calibration is checked against. It knows all that came before them. */
struct trial {
    struct stretch future;
    struct outcomes outcomes;
};

void forecaster_free(struct forecaster *forecaster)
{
    perceptron_free(&forecaster->perceptron);
}

static bool has_validation(const struct timeline *timeline)
{
    return timeline->ends[SPLIT_VALID] > timeline->ends[SPLIT_TRAIN];
}

static struct trial choose_trial(const struct timeline *timeline)
{
    struct trial trial = {.future = {timeline->ends[SPLIT_TRAIN], timeline->ends[SPLIT_VALID]}};
    if (!has_validation(timeline)) {
        struct stretch moment =
            timeline_moment(timeline, trial.future.end - structure_horizon(timeline));
        trial.future.first = moment.first ? moment.first : moment.end;
    }
    trial.outcomes.in_bursts = timeline_has_times(timeline);
    if (!timeline_has_times(timeline))
        trial.outcomes.unseen = (double)(timeline->ends[SPLIT_TEST] - trial.future.end) /
                                MAX(trial.future.end - trial.future.first, 1);
    return trial;
}

void forecaster_explain(const struct timeline *timeline, char *sentence, size_t size)
{
    struct stretch future = choose_trial(timeline).future;
    if (!timeline_has_times(timeline)) {
        text_put(sentence, size,
                 "A chance is that of being one of the facts that the graph lacks, if it lacks as "
                 "many as were held out to calibrate: %d.",
                 future.end - future.first);
        return;
    }
    long long span = (long long)timeline->triples[future.end - 1].time -
                     timeline->triples[MAX(future.first - 1, 0)].time;
    text_put(sentence, size,
             "A chance is that of being reported within a time of %lld after the latest known "
             "triple, in the data's unit (days, for dates).",
             span);
}

static int add_subject_pairs(struct search *search, int32_t subject, struct random *random,
                             struct findings *pairs, struct error *error)
{
    AUTO(findings_free) struct findings own = {0};
    struct leaders leaders = leaders_start(&own, SUBJECT_PAIRS);
    if (search_subject(search, subject, SUBJECT_PROPOSALS, &leaders, error) < 0)
        return -1;
    findings_rank(&own, SUBJECT_PAIRS);
    for (size_t i = 0; i < own.count; i++)
        if (findings_add(pairs, &own.items[i], error) < 0)
            return -1;
    int32_t object = search->subjects[random_below(random, search->subject_count)];
    struct finding any = finding_of_pair((struct pair){subject, object});
    return object == subject ? 0 : findings_add(pairs, &any, error);
}

static int add_graph_pairs(struct search *search, struct findings *pairs, struct error *error)
{
    AUTO(findings_free) struct findings own = {0};
    struct leaders leaders = leaders_start(&own, WHOLE_GRAPH_SHORTLIST);
    for (int scans = 0, scanned = 0; scans < MOST_SCANS && scanned < search->subject_count;
         scans++) {
        if (checkpoint_check_stop(error) < 0)
            return -1;
        if (search_further(search, &scanned, &leaders, error) < 0)
            return -1;
    }
    findings_rank(&own, WHOLE_GRAPH_SHORTLIST);
    for (size_t i = 0; i < own.count; i++)
        if (findings_add(pairs, &own.items[i], error) < 0)
            return -1;
    return 0;
}

/* The whole graph's shortlist, and the best pairs of some subjects, of which more are active. */
static int choose_pairs(struct search *search, struct findings *pairs, struct error *error)
{
    struct random random = random_stream(0, "calibration", 0);
    if (add_graph_pairs(search, pairs, error) < 0)
        return -1;
    for (int i = 0; i < MIN(SUBJECTS, search->subject_count); i++) {
        double place = pow(random_uniform(&random), 3) * search->subject_count;
        if (add_subject_pairs(search, search->subjects[(int)place], &random, pairs, error) < 0)
            return -1;
    }
    findings_group(pairs);
    size_t kept = 0;
    for (size_t i = 0; i < pairs->count; i++)
        if (kept == 0 || pairs->items[i].pair.subject != pairs->items[kept - 1].pair.subject ||
            pairs->items[i].pair.object != pairs->items[kept - 1].pair.object)
            pairs->items[kept++] = pairs->items[i];
    pairs->count = kept;
    return 0;
}

struct observer {
    struct past future;
    struct random random;
    struct observations pairs, new_facts, known_facts;
    bool *came_true; /* by relation */
    float *scores;
};

static void observer_free(struct observer *observer)
{
    observations_free(&observer->pairs);
    observations_free(&observer->new_facts);
    observations_free(&observer->known_facts);
    free(observer->came_true);
    free(observer->scores);
}

/* The pair's likeliest relations among the known or the new ones, and one more at random. */
static int observe_relations(struct observer *observer, const struct reading *reading, bool known,
                             struct error *error)
{
    int relations = reading->structure->relations;
    int32_t best[BEST_NEW + 1], lucky = (int32_t)random_below(&observer->random, relations);
    for (int relation = 0; relation < relations; relation++) {
        float terms[TERMS];
        observer->scores[relation] = -INFINITY;
        if (reading->has_kind[relation] != known)
            continue;
        reading_terms(reading, relation, terms);
        observer->scores[relation] = relation == lucky ? INFINITY : terms[TERM_ESTIMATE];
    }
    int count = MIN((known ? BEST_KNOWN : BEST_NEW) + 1, relations);
    best_scores(observer->scores, relations, best, count);
    for (int i = 0; i < count && reading->has_kind[best[i]] == known; i++) {
        struct observation seen = {.came_true = observer->came_true[best[i]]};
        reading_terms(reading, best[i], seen.terms);
        if (observations_add(known ? &observer->known_facts : &observer->new_facts, &seen, error) <
            0)
            return -1;
    }
    return 0;
}

static int observe(void *context, const struct reading *reading, struct error *error)
{
    struct observer *observer = context;
    int relations = reading->structure->relations;
    struct observation pair = {0};
    for (int relation = 0; relation < relations; relation++)
        observer->came_true[relation] = false;
    struct edges edges =
        edges_of_pair(reading->structure->timeline, observer->future, reading->pair.pair);
    for (int i = 0; i < edges.count; i++)
        if (edge_at(&edges, i)->kind < relations)
            pair.came_true = observer->came_true[edge_at(&edges, i)->kind] = true;
    reading_pair_terms(reading, pair.terms);
    if (observations_add(&observer->pairs, &pair, error) < 0 ||
        observe_relations(observer, reading, false, error) < 0)
        return -1;
    return observe_relations(observer, reading, true, error);
}

static int calibrate(struct calibration *calibration, struct search *search,
                     const struct relation_model *model, const struct findings *pairs,
                     struct trial trial, struct error *error)
{
    AUTO(observer_free)
    struct observer observer = {{.known = trial.future}, .random = random_stream(0, "observe", 0)};
    if (!(observer.came_true = NEW(bool, search->structure.relations, error)) ||
        !(observer.scores = NEW(float, search->structure.relations, error)) ||
        search_read(search, model, VIEW_VALID, pairs, observe, &observer, error) < 0)
        return -1;
    regression_fit(calibration->pair, &observer.pairs, trial.outcomes);
    regression_fit(calibration->new_fact, &observer.new_facts, trial.outcomes);
    regression_fit(calibration->known_fact, &observer.known_facts, trial.outcomes);
    return 0;
}

int forecaster_fit(struct forecaster *forecaster, const struct timeline *timeline,
                   const int32_t *domains, const struct relation_model *model, int threads,
                   struct error *error)
{
    static const struct narrowing all;
    static const struct relation_model counts_alone;
    struct trial trial = choose_trial(timeline);
    struct past past = {.known.end = trial.future.first};
    AUTO(search_free) struct search search = {0};
    AUTO(findings_free) struct findings pairs = {0};
    if (examples_teach(&forecaster->perceptron, timeline, domains, past.known.end, error) < 0 ||
        structure_count(&search.structure, timeline, domains, past, error) < 0 ||
        search_start(&search, &forecaster->perceptron, &all, threads, error) < 0 ||
        choose_pairs(&search, &pairs, error) < 0 ||
        calibrate(&forecaster->by_counts, &search, &counts_alone, &pairs, trial, error) < 0)
        return -1;
    if (has_validation(timeline))
        return calibrate(&forecaster->by_model, &search, model, &pairs, trial, error);
    /* The model was trained on the trial's future, and would look better there than it is. */
    forecaster->by_model = forecaster->by_counts;
    return 0;
}

struct finding forecaster_judge(const struct forecaster *forecaster,
                                const struct relation_model *model, const struct reading *reading,
                                int relation)
{
    const struct calibration *calibration =
        reading->by_model ? &forecaster->by_model : &forecaster->by_counts;
    float terms[TERMS];
    struct finding finding = reading->pair;
    finding.relation = relation;
    finding.known = reading->has_kind[relation];
    reading_terms(reading, relation, terms);
    finding.merit =
        regression_log_odds(finding.known ? calibration->known_fact : calibration->new_fact, terms);
    reading_pair_terms(reading, terms);
    finding.pair_chance = chance_of(regression_log_odds(calibration->pair, terms));
    if (reading->by_model && model->is_complex)
        finding.complex_score = reading->scores[relation];
    else if (reading->by_model)
        finding.graph_score = reading->scores[relation];
    return finding;
}
