/* eros-kg text train. */
#include <string.h>

#include "kg/command.h"
#include "kg/graph/stored.h"
#include "kg/team/team.h"
#include "kg/text/commands.h"
#include "kg/text/evaluate.h"
#include "kg/text/scoring.h"
#include "kg/text/trained.h"
#include "kg/text/training/parallel.h"
#include "kg/text/training/trainer.h"
#include "lib/base/text.h"

struct train_options {
    struct dataset_options data;
    const char *out, *targets;
    struct lora_settings lora;
    struct text_schedule schedule;
    int eval_limit, exchange_every;
    struct checkpoint checkpoint;
};

static int parse_options(int argc, char **argv, const struct graph_access *access,
                         struct train_options *options, struct text_options *text,
                         struct error *error)
{
    *text = (struct text_options){.bits = 16, .tokens = TEXT_TOKENS, .entity_tokens = 64};
    *options =
        (struct train_options){.data.split_seed = -1,
                               .targets = "q_proj,v_proj",
                               .lora = {.rank = 8, .alpha = 16},
                               .schedule = {.epochs = 2, .batch = 16, .pairs = 20000, .rate = 5e-4},
                               .eval_limit = TEXT_EVAL_LIMIT,
                               .checkpoint = CHECKPOINT_DEFAULTS};
    struct text_schedule *schedule = &options->schedule;
    const struct option_spec specs[] = {
        OPTION_REQUIRED("base", "DIR", &text->base, "a Llama, Mistral, Qwen or SmolLM folder"),
        DATASET_OPTIONS(&options->data),
        OPTION_REQUIRED("out", "DIR", &options->out, "for the adapter, the head and the metrics"),
        ENTITY_TEXT_OPTIONS(&text->entity_text),
        OPTION_INTEGER("entity-tokens", &text->entity_tokens, 1, BATCH_MOST_TOKENS,
                       "read of each entity's text, at most"),
        OPTION_INTEGER("rank", &options->lora.rank, 0, LORA_LARGEST_RANK,
                       "of the adapters; 0 leaves the decoder frozen"),
        OPTION_REAL("alpha", "SCALE", &options->lora.alpha, 1e-3, 1e4, "LoRA's alpha"),
        OPTION_TEXT("targets", "LIST", &options->targets, "projections to adapt, or all-linear"),
        OPTION_INTEGER("epochs", &schedule->epochs, 1, 1e5, "passes over the training pairs"),
        OPTION_INTEGER("pairs", &schedule->pairs, 1, 1e9, "training pairs, at most"),
        OPTION_INTEGER("batch", &schedule->batch, 1, BATCH_MOST_PAIRS, "pairs in a step"),
        OPTION_REAL("lr", "RATE", &schedule->rate, 0, 1e30, "Adam's highest learning rate"),
        OPTION_INTEGER("seed", &schedule->seed, 0, INT32_MAX, "for first values and order"),
        OPTION_INTEGER("exchange-every", &options->exchange_every, 0, ROUND_LONGEST,
                       "steps of each of several nodes; 0 goes by the link"),
        TEXT_EVAL_OPTION(&options->eval_limit),
        TEXT_OPTIONS(text),
        CHECKPOINT_OPTIONS(&options->checkpoint),
        GRAPH_ACCESS_OPTIONS(access),
        OPTIONS_END,
    };
    if (options_parse(argc, argv, specs, NULL, error) < 0)
        return -1;
    return lora_choose_targets(&options->lora, options->targets, error);
}

static json_object *describe_settings(const struct train_options *options,
                                      const struct text_branch *branch,
                                      const struct dataset *dataset)
{
    json_object *object = json_object_new_object();
    dataset_describe(dataset, &options->data, object);
    trained_describe(branch, object);
    json_set_real(object, "alpha", options->lora.alpha);
    json_set_text(object, "targets", options->targets);
    json_set_integer(object, "epochs", options->schedule.epochs);
    json_set_integer(object, "pairs", options->schedule.pairs);
    json_set_integer(object, "batch", options->schedule.batch);
    json_set_real(object, "lr", options->schedule.rate);
    json_set_integer(object, "seed", options->schedule.seed);
    return object;
}

/* SIGTERM or a lost graph node leaves every finished step whole, and worth keeping. */
static int save_after_failure(struct training *training, struct error *error)
{
    bool interrupted = error->code == ERROR_STOPPED || error->code == GRAPH_LOST;
    struct error saving = {0};
    if (interrupted && training->checkpoint->folder && training_save(training, &saving) < 0)
        *error = saving;
    return -1;
}

static int train(struct train_options *options, struct text_branch *branch,
                 const struct dataset *dataset, struct error *error)
{
    AUTO_JSON json_object *settings = describe_settings(options, branch, dataset);
    AUTO_JSON json_object *metrics = metrics_start("text", branch->device, dataset->digest);
    AUTO(text_trainer_free) struct text_trainer trainer = {0};
    AUTO(parallel_free) struct parallel_training parallel = {0};
    if (text_trainer_start(&trainer, branch, &options->schedule, dataset, &options->checkpoint,
                           settings, error) < 0)
        return -1;
    if (team_size(branch->team) > 0)
        parallel_lead(&parallel, &trainer, branch->team, options->exchange_every);
    if (training_run(&trainer.training, error) < 0)
        return error->code == ERROR_STOPPED ? -1 : save_after_failure(&trainer.training, error);
    if (text_evaluate(branch, dataset, options->eval_limit, true, metrics, error) < 0)
        return save_after_failure(&trainer.training, error);
    training_record(&trainer.training, metrics);
    parallel_record(&parallel, metrics);
    if (metrics_check_measured(metrics))
        text_print_metrics(metrics);
    if (trained_save(branch, options->out, settings, error) < 0 ||
        graph_data_store(dataset, &branch->labels, options->out, error) < 0)
        return -1;
    return metrics_save(options->out, metrics, error);
}

/* A worker takes its share of the steps, and then of the evaluation. */
static int assist(struct train_options *options, struct text_branch *branch,
                  const struct dataset *dataset, struct error *error)
{
    AUTO_JSON json_object *settings = describe_settings(options, branch, dataset);
    AUTO(text_trainer_free) struct text_trainer trainer = {0};
    AUTO(parallel_free) struct parallel_training parallel = {0};
    if (text_trainer_start(&trainer, branch, &options->schedule, dataset, &options->checkpoint,
                           settings, error) < 0 ||
        parallel_follow(&parallel, &trainer, branch->team, options->exchange_every, error) < 0)
        return -1;
    return scoring_serve(branch, error);
}

/* A run that is resumed keeps the prompt that it began with. */
static enum prompt_version choose_prompt(const struct team *team,
                                         const struct checkpoint_origin *saved)
{
    if (team_is_worker(team))
        return team_prompt_version(team);
    return saved->version == PROMPT_GRAPH_FIRST ? PROMPT_GRAPH_FIRST : PROMPT_NEWEST;
}

/* On top of a graph model, the data is read as it was for that. Returns its settings, or NULL. */
static json_object *follow_graph(struct dataset_options *data, const struct graph_branch *graph)
{
    struct error ignored;
    const char *text = graph ? graph->identity.settings : "";
    json_object *settings = json_parse(text, strlen(text), &ignored);
    dataset_options_inherit(data, settings);
    return settings;
}

int text_train(int argc, char **argv, const struct graph_access *access, struct error *error)
{
    struct train_options options;
    struct checkpoint_origin saved;
    AUTO(text_branch_free) struct text_branch branch = {0};
    AUTO(dataset_free) struct dataset dataset = {0};
    if (parse_options(argc, argv, access, &options, &branch.options, error) < 0)
        return -1;
    /* Only the leader has results and checkpoints. */
    bool is_worker = team_is_worker(access->team);
    if (is_worker)
        options.checkpoint = (struct checkpoint)CHECKPOINT_DEFAULTS;
    else if (model_folder_claim(options.out, "text", error) < 0)
        return -1;
    if (checkpoint_begin(&options.checkpoint, error) < 0 ||
        checkpoint_peek(&options.checkpoint, "text", &saved, error) < 0 ||
        text_branch_open(&branch, access, error) < 0)
        return -1;
    branch.version = choose_prompt(access->team, &saved);
    AUTO_JSON json_object *graph_settings = follow_graph(&options.data, branch.graph);
    options.data.trained_on = branch.graph ? branch.graph->identity.data : saved.data;
    if (dataset_load(&dataset, &options.data, error) < 0 ||
        text_branch_check_data(&branch, &dataset, error) < 0)
        return -1;
    branch.labels = model_labels_take(&dataset);
    if (text_branch_start(&branch, &options.lora, true, error) < 0 ||
        (is_worker ? assist : train)(&options, &branch, &dataset, error) < 0)
        return -1;
    branch.succeeded = true;
    return 0;
}
