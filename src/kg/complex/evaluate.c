#include "kg/complex/evaluate.h"

#include <sys/param.h>

#include "kg/checkpoint.h"
#include "kg/command.h"
#include "kg/compute.h"
#include "kg/memory.h"
#include "kg/progress.h"
#include "kg/random.h"
#include "lib/base/log.h"
#include "lib/base/text.h"

enum {
    ROWS_AT_ONCE = 512,
    MOST_FITTED_PAIRS = 5000,
    MOST_PAIR_SCORES = 1 << 24,
};

static const int hits_at[] = {1, 3, 10};

/* A question is a subject and a relation, as one key. */
struct keyed_fact {
    uint64_t question;
    int32_t answer;
};

struct facts {
    struct keyed_fact *items;
    size_t count;
};

/* The arrays that op_filtered_rank needs, as one block: each has an entry for each query. */
enum {
    SUBJECTS,
    RELATIONS,
    TARGETS,
    BEGINS,
    ENDS,
    ANSWERS
};

static void facts_free(struct facts *facts)
{
    free(facts->items);
}

static struct keyed_fact fact_of(const struct triple *triple, int reciprocal, int relation_count)
{
    uint64_t subject = reciprocal ? triple->object : triple->subject;
    return (struct keyed_fact){subject << 32 |
                                   (uint32_t)(triple->relation + reciprocal * relation_count),
                               reciprocal ? triple->subject : triple->object};
}

static int compare_facts(const void *left, const void *right)
{
    const struct keyed_fact *a = left, *b = right;
    if (a->question != b->question)
        return a->question < b->question ? -1 : 1;
    return a->answer - b->answer;
}

/* The first of the sorted facts whose question is at least this one. */
static size_t find_question(const struct facts *facts, uint64_t question)
{
    size_t low = 0;
    for (size_t high = facts->count; low < high;) {
        size_t middle = (low + high) / 2;
        if (facts->items[middle].question < question)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static int choose_queries(struct facts *queries, const struct triples *split, size_t limit,
                          int relation_count, struct error *error)
{
    size_t wanted = split->count < limit ? split->count : limit;
    struct random random = random_stream(0, "evaluate", 0);
    if (!(queries->items = NEW(struct keyed_fact, 2 * wanted, error)))
        return -1;
    for (size_t i = 0; i < split->count; i++)
        if (random_below(&random, split->count - i) < wanted - queries->count / 2)
            for (int reciprocal = 0; reciprocal < 2; reciprocal++)
                queries->items[queries->count++] =
                    fact_of(&split->items[i], reciprocal, relation_count);
    qsort(queries->items, queries->count, sizeof(struct keyed_fact), compare_facts);
    return 0;
}

/* Every distinct fact, among `all`, that answers one of the queries. */
static int collect_answers(struct facts *known, const struct facts *queries,
                           const struct triples *all, int relation_count, struct error *error)
{
    for (size_t i = 0; i < 2 * all->count; i++) {
        struct keyed_fact fact = fact_of(&all->items[i / 2], (int)(i % 2), relation_count);
        size_t at = find_question(queries, fact.question);
        if (at == queries->count || queries->items[at].question != fact.question)
            continue;
        if (memory_make_room(&known->items, known->count, sizeof fact, error) < 0)
            return -1;
        known->items[known->count++] = fact;
    }
    if (!known->items)
        return 0;
    qsort(known->items, known->count, sizeof(struct keyed_fact), compare_facts);
    size_t distinct = 1;
    for (size_t i = 1; i < known->count; i++)
        if (compare_facts(&known->items[i], &known->items[distinct - 1]) != 0)
            known->items[distinct++] = known->items[i];
    known->count = distinct;
    return 0;
}

static int32_t *upload_queries(struct device *device, const struct facts *queries,
                               const struct facts *known, struct error *error)
{
    size_t count = queries->count, size = ANSWERS * count + known->count;
    AUTO_FREE int32_t *block = NEW(int32_t, size, error);
    if (!block)
        return NULL;
    for (size_t i = 0; i < count; i++) {
        uint64_t question = queries->items[i].question;
        block[SUBJECTS * count + i] = (int32_t)(question >> 32);
        block[RELATIONS * count + i] = (int32_t)(question & UINT32_MAX);
        block[TARGETS * count + i] = queries->items[i].answer;
        block[BEGINS * count + i] = (int32_t)find_question(known, question);
        block[ENDS * count + i] = (int32_t)find_question(known, question + 1);
    }
    for (size_t i = 0; i < known->count; i++)
        block[ANSWERS * count + i] = known->items[i].answer;
    int32_t *copy = device_clone(device, block, size, sizeof *block);
    return compute_check(device, error) < 0 ? NULL : copy;
}

static int rank_queries(const struct complex_model *model, const int32_t *block, size_t count,
                        const char *split, float *ranks, struct error *error)
{
    struct device *device = model->device;
    int entities = model->labels.entities.count;
    size_t at_once = complex_rows_at_once(model, ROWS_AT_ONCE), first = 0;
    float *queries = DEVICE_NEW(device, float, at_once * model->entities.columns);
    float *scores = DEVICE_NEW(device, float, at_once *entities);
    float *some_ranks = DEVICE_NEW(device, float, at_once);
    struct progress progress = progress_start(0, (int64_t)count);
    for (; first < count && !checkpoint_stopping(); first += at_once) {
        int rows = (int)(count - first < at_once ? count - first : at_once);
        const int32_t *at = block + first;
        complex_make_queries(model, at + SUBJECTS * count, at + RELATIONS * count, rows, queries);
        complex_score(model, queries, rows, model->entities.data, entities, scores);
        op_filtered_rank(device,
                         &(struct filtered_rank){scores, at + TARGETS * count,
                                                 block + ANSWERS * count, at + BEGINS * count,
                                                 at + ENDS * count, some_ranks, rows, entities});
        device_download(device, ranks + first, some_ranks, rows * sizeof *ranks);
        if (progress_due(&progress))
            progress_report(&progress, (int64_t)first + rows, "ranking %s", split);
    }
    device_free(device, some_ranks);
    device_free(device, scores);
    device_free(device, queries);
    return first < count ? fail_code(error, ERROR_STOPPED, "stopped")
                         : compute_check(device, error);
}

static void record_ranks(const float *ranks, size_t count, json_object *object)
{
    double reciprocals = 0;
    for (size_t i = 0; i < count; i++)
        reciprocals += 1.0 / ranks[i];
    json_set_real(object, "mrr", reciprocals / (double)count);
    for (size_t k = 0; k < COUNT_OF(hits_at); k++) {
        char key[32];
        double hits = 0;
        for (size_t i = 0; i < count; i++)
            hits += ranks[i] <= (float)hits_at[k];
        TEXT_PUT(key, "hits_at_%d", hits_at[k]);
        json_set_real(object, key, hits / (double)count);
    }
    json_set_integer(object, "triples", (int64_t)count / 2);
}

/* ComplEx ignores times, so a triple that recurs after the cut-off is one that it has learnt. */
static int record_repeats(const struct facts *queries, const float *ranks,
                          const struct triples *train, int relation_count, json_object *object,
                          struct error *error)
{
    AUTO(facts_free) struct facts learnt = {0};
    if (collect_answers(&learnt, queries, train, relation_count, error) < 0)
        return -1;
    size_t unseen = 0;
    double reciprocals = 0;
    for (size_t i = 0; i < queries->count; i++)
        if (!learnt.items || !bsearch(&queries->items[i], learnt.items, learnt.count,
                                      sizeof(struct keyed_fact), compare_facts)) {
            unseen++;
            reciprocals += 1.0 / ranks[i];
        }
    json_set_integer(object, "seen_in_training", (int64_t)(queries->count - unseen) / 2);
    if (unseen)
        json_set_real(object, "unseen_mrr", reciprocals / (double)unseen);
    return 0;
}

/* With very many relations, it asks about fewer pairs. The caller frees the scores. */
static float *ask_about_pairs(const struct complex_model *model, const struct dataset *dataset,
                              enum split split, int limit, struct pair_questions *questions,
                              struct error *error)
{
    const struct pairs *truth = &questions->truth;
    int relations = model->labels.relations.count;
    limit = MIN(limit, howmany(MOST_PAIR_SCORES, relations));
    if (pair_questions_of_split(questions, dataset, split, &model->labels, limit, error) < 0)
        return NULL;
    float *scores = NEW(float, truth->count *relations, error);
    for (size_t first = 0; scores && first < truth->count; first += ROWS_AT_ONCE) {
        int count = (int)MIN(truth->count - first, ROWS_AT_ONCE);
        if (complex_score_pairs(model, truth->items + first, count, scores + first * relations,
                                error) < 0) {
            free(scores);
            return NULL;
        }
    }
    return scores;
}

int complex_fit_prior(struct complex_model *model, const struct dataset *dataset, int limit,
                      struct error *error)
{
    AUTO(pair_questions_free) struct pair_questions questions = {0};
    AUTO_FREE float *scores = ask_about_pairs(model, dataset, SPLIT_VALID,
                                              MIN(limit, MOST_FITTED_PAIRS), &questions, error);
    if (!scores || prior_count(&model->prior, &dataset->splits[SPLIT_TRAIN],
                               model->labels.relations.count, error) < 0)
        return -1;
    return questions.truth.count ? prior_fit(&model->prior, &questions, scores, error) : 0;
}

static int measure_pairs(const struct complex_model *model, const struct dataset *dataset,
                         enum split split, int limit, json_object *metrics, struct error *error)
{
    AUTO(pair_questions_free) struct pair_questions questions = {0};
    AUTO_FREE float *scores = ask_about_pairs(model, dataset, split, limit, &questions, error);
    if (!scores)
        return -1;
    return pair_metrics_measure(&questions, scores, pair_validation_report(metrics, split),
                                json_child(metrics, split_names[split]), error);
}

static int evaluate_split(const struct complex_model *model, const struct dataset *dataset,
                          enum split split, int limit, json_object *metrics, struct error *error)
{
    AUTO(facts_free) struct facts queries = {0}, known = {0};
    int relations = model->labels.relations.count;
    if (choose_queries(&queries, &dataset->splits[split], limit, relations, error) < 0 ||
        collect_answers(&known, &queries, &dataset->all, relations, error) < 0)
        return -1;
    AUTO_FREE float *ranks = NEW(float, queries.count, error);
    int32_t *block = ranks ? upload_queries(model->device, &queries, &known, error) : NULL;
    if (!block)
        return -1;
    int status = rank_queries(model, block, queries.count, split_names[split], ranks, error);
    device_free(model->device, block);
    if (status < 0)
        return -1;
    json_object *report = json_add_object(metrics, split_names[split]);
    record_ranks(ranks, queries.count, report);
    if (record_repeats(&queries, ranks, &dataset->splits[SPLIT_TRAIN], relations, report, error) <
        0)
        return -1;
    return measure_pairs(model, dataset, split, limit, metrics, error);
}

int complex_evaluate(const struct complex_model *model, const struct dataset *dataset, int limit,
                     json_object *metrics, struct error *error)
{
    if (!dataset->splits[SPLIT_VALID].count)
        return 0;
    if (evaluate_split(model, dataset, SPLIT_VALID, limit, metrics, error) < 0)
        return -1;
    if (evaluate_split(model, dataset, SPLIT_TEST, limit, metrics, error) < 0)
        return -1;
    int64_t seen = json_integer(json_child(metrics, "test"), "seen_in_training");
    if (seen)
        log_line("warning: %lld of the test triples are also training triples, which flatters the "
                 "MRR; unseen_mrr in the JSON leaves them out",
                 (long long)seen);
    return 0;
}

void complex_print_metrics(json_object *metrics)
{
    printf("%-6s %6s %7s %7s %8s %8s\n", "split", "MRR", "hits@1", "hits@3", "hits@10", "triples");
    for (int split = SPLIT_VALID; split <= SPLIT_TEST; split++) {
        const json_object *row = json_child(metrics, split_names[split]);
        printf("%-6s %6.4f %7.4f %7.4f %8.4f %8lld\n", split_names[split], json_real(row, "mrr"),
               json_real(row, "hits_at_1"), json_real(row, "hits_at_3"),
               json_real(row, "hits_at_10"), (long long)json_integer(row, "triples"));
    }
    putchar('\n');
    pair_metrics_print_heading();
    for (int split = SPLIT_VALID; split <= SPLIT_TEST; split++)
        pair_metrics_print(split_names[split], "complex", json_child(metrics, split_names[split]));
}
