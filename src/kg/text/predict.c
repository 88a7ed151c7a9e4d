/* eros-kg text eval and predict. */
#include <string.h>
#include <sys/param.h>

#include "kg/pairs/answers.h"
#include "kg/team/team.h"
#include "kg/text/commands.h"
#include "kg/text/evaluate.h"
#include "kg/text/query_order.h"
#include "kg/text/scoring.h"
#include "kg/text/trained.h"

/* The queries of a block may be scored in any order. With very many relations a block has fewer. */
enum {
    MOST_IN_BLOCK = 4096,
    MOST_BLOCK_SCORES = 1 << 22
};

#define TRAINED_OPTIONS(folder, options)                                                           \
    OPTION_REQUIRED("model", "DIR", folder, "what 'text train' wrote"),                            \
        OPTION_REQUIRED("base", "DIR", &(options)->base, "the folder that it was trained on")

int text_eval(int argc, char **argv, const struct graph_access *access, struct error *error)
{
    AUTO(text_branch_free) struct text_branch branch = {.options.tokens = TEXT_TOKENS};
    AUTO(dataset_free) struct dataset dataset = {0};
    struct dataset_options data = {.split_seed = -1};
    const char *folder = NULL;
    int limit = TEXT_EVAL_LIMIT;
    bool json = false;
    const struct option_spec specs[] = {
        TRAINED_OPTIONS(&folder, &branch.options),
        DATASET_OPTIONS(&data),
        ENTITY_TEXT_OPTIONS(&branch.options.entity_text),
        TEXT_EVAL_OPTION(&limit),
        OPTION_FLAG("json", &json, "report as JSON"),
        TEXT_OPTIONS(&branch.options),
        GRAPH_ACCESS_OPTIONS(access),
        OPTIONS_END,
    };
    if (options_parse(argc, argv, specs, NULL, error) < 0 ||
        trained_load(&branch, folder, access, error) < 0)
        return -1;
    if (team_is_worker(access->team))
        return scoring_serve(&branch, error);
    if (model_load_data(&dataset, data, branch.settings, &branch.labels, FOR_MEASURING, error) <
            0 ||
        text_branch_check_data(&branch, &dataset, error) < 0)
        return -1;
    AUTO_JSON json_object *metrics = metrics_start("text", branch.device, dataset.digest);
    if (text_evaluate(&branch, &dataset, limit, false, metrics, error) < 0)
        return -1;
    if (json)
        puts(json_pretty(metrics));
    else
        text_print_metrics(metrics);
    branch.succeeded = true;
    return 0;
}

/* The queries already answered outlive a lost graph node. */
static int save_after_failure(struct answers *answers, struct error *error)
{
    struct error saving = {0};
    if (error->code == GRAPH_LOST && answers_save(answers, &saving) < 0)
        *error = saving;
    return -1;
}

/* Scores come in the query order, and wait here until all before them in the file have come. */
struct waiting {
    struct branch_scores block;
    bool is_scored[MOST_IN_BLOCK];
};

static void waiting_free(struct waiting *waiting)
{
    branch_scores_free(&waiting->block);
}

static void keep_pass(struct waiting *waiting, const struct branch_scores *pass,
                      const uint16_t *places)
{
    const struct branch_scores *block = &waiting->block;
    size_t relations = pass->relations, bytes = relations * sizeof(float);
    for (size_t i = 0; i < pass->pairs; i++) {
        size_t from = i * relations, to = places[i] * relations;
        memcpy(block->graph + to, pass->graph + from, bytes);
        memcpy(block->text + to, pass->text + from, bytes);
        memcpy(block->fused + to, pass->fused + from, bytes);
        waiting->is_scored[places[i]] = true;
    }
}

static struct pair_scores shown_from(const struct text_branch *branch,
                                     const struct branch_scores *scores, size_t row)
{
    size_t at = row * scores->relations;
    if (!branch->graph)
        return (struct pair_scores){.score = scores->text + at, .text = scores->text + at};
    return (struct pair_scores){
        .score = scores->fused + at, .graph = scores->graph + at, .text = scores->text + at};
}

static int answer_block(const struct text_branch *branch, struct scoring *scoring,
                        struct answers *answers, struct waiting *waiting, const uint16_t *places,
                        size_t size, struct error *error)
{
    memset(waiting->is_scored, 0, sizeof waiting->is_scored);
    for (size_t scored = 0, answered = 0; scored < size;) {
        struct branch_scores pass;
        if (scoring_next(scoring, &pass, error) < 0)
            return save_after_failure(answers, error);
        if (!pass.pairs && !checkpoint_stopping())
            continue; /* a checkpoint can wait for the worker that has the next answers */
        keep_pass(waiting, &pass, places + scored);
        scored += pass.pairs;

        size_t first = answered;
        while (answered < size && waiting->is_scored[answered])
            answered++;
        /* Even with none to add, a checkpoint may be due, or a stop. */
        struct pair_scores shown = shown_from(branch, &waiting->block, first);
        if (answers_add(answers, answered - first, &shown, error) < 0)
            return -1;
    }
    return 0;
}

static int order_queries(const struct text_branch *branch, struct query_order *order,
                         const struct pair *queries, size_t count, size_t block,
                         struct error *error)
{
    if (!prompts_can_share(&branch->prompts))
        return query_order_as_given(order, queries, count, block, error);
    return query_order_by_subject(order, queries, count, block, branch->labels.entities.count,
                                  error);
}

static int answer_all(struct text_branch *branch, struct answers *answers, struct error *error)
{
    AUTO(query_order_free) struct query_order order = {0};
    AUTO(waiting_free) struct waiting waiting = {0};
    int relations = branch->labels.relations.count;
    size_t count, block = MIN(MOST_IN_BLOCK, MAX(BATCH_MOST_PAIRS, MOST_BLOCK_SCORES / relations));
    const struct pair *queries = answers_pending(answers, &count);
    AUTO_SCORING struct scoring *scoring = scoring_open(branch, NULL, NULL, error);
    if (!scoring || order_queries(branch, &order, queries, count, block, error) < 0 ||
        branch_scores_allocate(&waiting.block, block, relations, error) < 0)
        return -1;
    scoring_start(scoring, (struct pair_run){VIEW_ALL, order.pairs, count, block});
    for (size_t first = 0; first < count; first += block)
        if (answer_block(branch, scoring, answers, &waiting, order.places + first,
                         MIN(block, count - first), error) < 0)
            return -1;
    return answers_finish(answers, error);
}

int text_predict(int argc, char **argv, const struct graph_access *access, struct error *error)
{
    AUTO(text_branch_free) struct text_branch branch = {.options.tokens = TEXT_TOKENS};
    AUTO(dataset_free) struct dataset facts = {0};
    struct dataset_options data = {.split_seed = -1};
    struct answer_options options = ANSWER_DEFAULTS;
    const struct option_spec specs[] = {
        TRAINED_OPTIONS(&options.model, &branch.options),
        ANSWER_OPTIONS(&options),
        FACTS_OPTION(&data),
        TEXT_OPTIONS(&branch.options),
        GRAPH_ACCESS_OPTIONS(access),
        OPTIONS_END,
    };
    if (options_parse(argc, argv, specs, NULL, error) < 0)
        return -1;
    if (!options.queries)
        return fail_usage(error, "%s needs --queries FILE", argv[0]);
    branch.options.entity_text = options.names.entities;
    if (known_check_option(options.known, error) < 0 ||
        trained_load(&branch, options.model, access, error) < 0)
        return -1;
    if (team_is_worker(access->team))
        return scoring_serve(&branch, error);
    if (answers_read_facts(&options, &facts, data, branch.settings, &branch.labels, error) < 0)
        return -1;
    options.names.entities.columns = branch.options.entity_text.columns;
    AUTO_ANSWERS struct answers *answers =
        answers_open(&options, access->variant, &branch.labels, error);
    if (!answers || answer_all(&branch, answers, error) < 0)
        return -1;
    branch.succeeded = true;
    return 0;
}
