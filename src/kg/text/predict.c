/* eros-kg text eval and predict. */
#include "kg/pairs/answers.h"
#include "kg/text/commands.h"
#include "kg/text/evaluate.h"
#include "kg/text/trained.h"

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
        OPTION_TEXT("entity-text", "FILE", &branch.options.entity_text, "rows of label and text"),
        TEXT_EVAL_OPTION(&limit),
        OPTION_FLAG("json", &json, "report as JSON"),
        TEXT_OPTIONS(&branch.options),
        GRAPH_ACCESS_OPTIONS(access),
        OPTIONS_END,
    };
    if (options_parse(argc, argv, specs, NULL, error) < 0 ||
        trained_load(&branch, folder, access, error) < 0)
        return -1;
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

static int answer_all(struct text_branch *branch, struct answers *answers, struct error *error)
{
    AUTO(branch_scores_free) struct branch_scores scores = {0};
    if (branch_scores_allocate(&scores, BATCH_MOST_PAIRS, branch->labels.relations.count, error) <
        0)
        return -1;
    struct pair_scores shown = {.score = branch->graph ? scores.fused : scores.text,
                                .graph = branch->graph ? scores.graph : NULL,
                                .text = scores.text};
    size_t pending;
    const struct pair *pairs = answers_pending(answers, &pending);
    graph_feed_start(&branch->feed, VIEW_ALL, pairs, pending);
    for (; pending > 0; pairs = answers_pending(answers, &pending)) {
        int count = text_branch_score(branch, pairs, pending, &scores, 0, error);
        if (count < 0)
            return save_after_failure(answers, error);
        scores.pairs = count;
        mix_apply(branch->mix_weights, &scores);
        if (answers_add(answers, count, &shown, error) < 0)
            return -1;
    }
    return answers_finish(answers, error);
}

int text_predict(int argc, char **argv, const struct graph_access *access, struct error *error)
{
    AUTO(text_branch_free) struct text_branch branch = {.options.tokens = TEXT_TOKENS};
    struct answer_options options = ANSWER_DEFAULTS;
    const struct option_spec specs[] = {
        TRAINED_OPTIONS(&options.model, &branch.options),
        ANSWER_OPTIONS(&options),
        TEXT_OPTIONS(&branch.options),
        GRAPH_ACCESS_OPTIONS(access),
        OPTIONS_END,
    };
    if (options_parse(argc, argv, specs, NULL, error) < 0)
        return -1;
    if (!options.queries)
        return fail_usage(error, "%s needs --queries FILE", argv[0]);
    branch.options.entity_text = options.names.entities;
    if (trained_load(&branch, options.model, access, error) < 0)
        return -1;
    AUTO_ANSWERS struct answers *answers = answers_open(
        &options, access->rung, &branch.labels.entities, &branch.labels.relations, error);
    if (!answers || answer_all(&branch, answers, error) < 0)
        return -1;
    branch.succeeded = true;
    return 0;
}
