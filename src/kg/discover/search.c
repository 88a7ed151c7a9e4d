#include "kg/discover/search.h"

#include <omp.h>
#include <sys/param.h>

#include "kg/best.h"
#include "kg/checkpoint.h"
#include "kg/memory.h"
#include "kg/pairs/log_softmax.h"

enum {
    FEWEST_PROPOSALS = 1 << 18, /* of each kind in the whole graph */
    MOST_PROPOSALS = 1024,      /* of each kind for one of its subjects */
    PROPOSALS_AT_ONCE = 1 << 17
};

static int order_subjects(struct search *search, struct error *error)
{
    const struct structure *structure = &search->structure;
    const bool *domains = search->narrowing->subject_domains;
    AUTO_FREE float *scores = NEW(float, structure->entities, error);
    if (!scores || !(search->subjects = NEW(int32_t, structure->entities, error)))
        return -1;
    for (int32_t entity = 0; entity < structure->entities; entity++) {
        bool allowed = structure->summaries[entity].partners &&
                       (!domains || domains[structure_domain(structure, entity)]);
        scores[entity] = allowed ? structure->summaries[entity].activity : -1;
        search->subject_count += allowed;
    }
    best_scores(scores, structure->entities, search->subjects, search->subject_count);
    return 0;
}

int search_start(struct search *search, const struct perceptron *perceptron,
                 const struct narrowing *narrowing, int threads, struct error *error)
{
    search->perceptron = perceptron;
    search->narrowing = narrowing;
    search->worker_count = MIN(threads, SEARCH_MOST_THREADS);
    for (int i = 0; i < search->worker_count; i++)
        if (surroundings_start(&search->workers[i].around, &search->structure, error) < 0 ||
            reading_start(&search->workers[i].reading, &search->structure, error) < 0)
            return -1;
    if (object_order_make(&search->objects, &search->structure, narrowing, error) < 0)
        return -1;
    return order_subjects(search, error);
}

void search_free(struct search *search)
{
    for (int i = 0; i < search->worker_count; i++) {
        surroundings_free(&search->workers[i].around);
        reading_free(&search->workers[i].reading);
    }
    free(search->subjects);
    object_order_free(&search->objects);
    structure_free(&search->structure);
    *search = (struct search){0};
}

static void look_at(const struct search *search, const struct surroundings *around, int32_t object,
                    enum output end, struct outlook *outlook)
{
    struct description description;
    surroundings_describe(around, object, &description);
    perceptron_apply(search->perceptron, description.features, description.kinds,
                     description.kind_count, end, outlook);
}

/* A pair's merit is the log of the number of new relations to expect, of those that are wanted. */
static int offer_pairs(const struct search *search, struct search_worker *worker, int32_t subject,
                       int each, struct leaders *shortlist, struct error *error)
{
    struct surroundings *around = &worker->around;
    surroundings_move(around, subject);
    surroundings_propose(around, &search->objects, each);
    float bar = -INFINITY;
    int status = 0;
    for (int i = 0; status == 0 && i < around->object_count; i++) {
        struct outlook outlook;
        struct finding pair = finding_of_pair((struct pair){subject, around->objects[i]});
        look_at(search, around, pair.pair.object, OUTPUT_TRUSTS, &outlook);
        pair.merit = log_chance_of(outlook.outputs[OUTPUT_RELATED]) + outlook.outputs[OUTPUT_NEW];
        if (pair.merit >= bar && search->narrowing->relations) {
            reading_count(&worker->reading, &pair);
            pair.merit += reading_wanted_share(&worker->reading, search->narrowing->relations);
        }
        if (pair.merit < bar)
            continue;
#pragma omp critical(shortlist)
        {
            status = leaders_offer(shortlist, &pair, error);
            bar = shortlist->bar;
        }
    }
    return status;
}

int search_subject(struct search *search, int32_t subject, int each, struct leaders *shortlist,
                   struct error *error)
{
    return offer_pairs(search, &search->workers[0], subject, each, shortlist, error);
}

static int proposals_for(const struct search *search, int32_t subject, size_t shortlisted)
{
    int fewest = 4 + (int)(MAX(shortlisted, FEWEST_PROPOSALS) / search->subject_count);
    return MAX(MIN(search->structure.summaries[subject].partners / 2, MOST_PROPOSALS), fewest);
}

int search_further(struct search *search, int *scanned, struct leaders *shortlist,
                   struct error *error)
{
    int first = *scanned, end = first, status = 0;
    for (int proposals = 0; end < search->subject_count && proposals < PROPOSALS_AT_ONCE; end++)
        proposals += proposals_for(search, search->subjects[end], shortlist->most);
#pragma omp parallel for schedule(dynamic) num_threads(search->worker_count) reduction(| : status)
    for (int i = first; i < end; i++) {
        int32_t subject = search->subjects[i];
        status |= offer_pairs(search, &search->workers[omp_get_thread_num()], subject,
                              proposals_for(search, subject, shortlist->most), shortlist, error);
    }
    *scanned = end;
    return status;
}

static bool model_knows(const struct relation_model *model, struct pair pair)
{
    return MAX(pair.subject, pair.object) < model->entities;
}

static int score_batch(const struct relation_model *model, enum graph_view view, int relations,
                       const struct finding *batch, int count, float *scores, struct error *error)
{
    struct pair asked[SEARCH_BATCH];
    int known = 0;
    for (int i = 0; i < count; i++)
        if (model_knows(model, batch[i].pair))
            asked[known++] = batch[i].pair;
    if (known == 0)
        return 0;
    if (model->score(model->model, view, asked, known, scores, error) < 0)
        return -1;
    log_softmax_rows(scores, known, relations);
    for (size_t i = 0; i < (size_t)known * relations; i++)
        if (!isfinite(scores[i]))
            return fail(error, "the model gives scores that are not numbers");
    return 0;
}

int search_read(struct search *search, const struct relation_model *model, enum graph_view view,
                const struct findings *pairs, pair_reader *reader, void *context,
                struct error *error)
{
    int relations = search->structure.relations;
    struct surroundings *around = &search->workers[0].around;
    struct reading *reading = &search->workers[0].reading;
    AUTO_FREE float *scores = NEW(float, MIN(pairs->count, SEARCH_BATCH) * relations, error);
    if (!scores)
        return -1;
    for (size_t first = 0; first < pairs->count; first += SEARCH_BATCH) {
        const struct finding *batch = pairs->items + first;
        int count = (int)MIN(pairs->count - first, SEARCH_BATCH);
        if (checkpoint_check_stop(error) < 0)
            return -1;
        if (score_batch(model, view, relations, batch, count, scores, error) < 0)
            return -1;
        const float *row = scores;
        for (int i = 0; i < count; i++) {
            bool known = model_knows(model, batch[i].pair);
            struct outlook outlook;
            if (around->subject != batch[i].pair.subject)
                surroundings_move(around, batch[i].pair.subject);
            look_at(search, around, batch[i].pair.object, OUTPUT_COUNT, &outlook);
            reading_count(reading, &batch[i]);
            reading_weigh(reading, search->perceptron, &outlook, known ? row : NULL);
            row += known ? relations : 0;
            if (reader(context, reading, error) < 0)
                return -1;
        }
    }
    return 0;
}
