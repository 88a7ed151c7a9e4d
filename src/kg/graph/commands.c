/* eros-kg graph train, eval and predict. */
#include <sys/param.h>

#include "kg/command.h"
#include "kg/for_discovery.h"
#include "kg/graph/evaluate.h"
#include "kg/graph/stored.h"
#include "kg/graph/trainer.h"
#include "kg/pairs/answers.h"
#include "kg/pairs/log_softmax.h"
#include "kg/pairs/metrics.h"
#include "kg/train_command.h"
#include "lib/base/log.h"

/*
 * By default a small graph gets more epochs, until it has drawn so many pairs. With times there are
 * few cut-offs to learn from, and the network soon knows their futures by heart.
 */
enum {
    LEAST_EPOCHS = 4,
    TIMED_PAIRS = 64000,
    TIMED_MOST_EPOCHS = 16,
    UNTIMED_PAIRS = 256000,
    UNTIMED_MOST_EPOCHS = 50,
};

struct train_options {
    struct train_command common;
    struct graph_shape shape;
    struct graph_schedule schedule;
    struct ranking ranking;
};

static int parse_train_options(int argc, char **argv, struct train_options *options,
                               struct error *error)
{
    *options = (struct train_options){
        .shape = {.width = 64, .slices = 4, .fan_out = 8, .batch = 256},
        .schedule = {.rate = 0.003, .entity_rate = 0.01, .decay = 0.1, .dropout = 0.7},
        .ranking = {.counts_share = 0.25, .rare_weight = 0.2},
        .common = {.eval_limit = GRAPH_EVAL_LIMIT, .checkpoint = CHECKPOINT_DEFAULTS},
    };
    struct graph_shape *shape = &options->shape;
    struct graph_schedule *schedule = &options->schedule;
    const struct option_spec specs[] = {
        DATASET_OPTIONS(&options->common.data),
        OPTION_REQUIRED("out", "DIR", &options->common.out, "for the model and its metrics"),
        OPTION_INTEGER("width", &shape->width, GRAPH_HEAD_SIZE, GRAPH_MAX_WIDTH,
                       "of every vector; a multiple of 32"),
        OPTION_INTEGER("slices", &shape->slices, 1, GRAPH_MAX_SLICES, "that the past is cut into"),
        OPTION_INTEGER("fan-out", &shape->fan_out, 1, GRAPH_MAX_FAN_OUT,
                       "edges sampled for an entity in a slice"),
        OPTION_INTEGER("epochs", &schedule->epochs, 1, 1e5,
                       "each draws a pair for each training triple (4, or more on a small graph)"),
        OPTION_INTEGER("batch", &shape->batch, 1, GRAPH_MAX_BATCH, "pairs in a step"),
        OPTION_REAL("lr", "RATE", &schedule->rate, 0, 1e30, "AdamW's highest learning rate"),
        OPTION_REAL("entity-lr", "RATE", &schedule->entity_rate, 0, 1e30,
                    "Adagrad's, for the entities' embeddings"),
        OPTION_REAL("decay", "WEIGHT", &schedule->decay, 0, 1e3, "AdamW's weight decay"),
        OPTION_REAL("dropout", "SHARE", &schedule->dropout, 0, 1,
                    "of entities that lose their embedding for a step"),
        OPTION_REAL("counts-share", "SHARE", &options->ranking.counts_share, 0, 1,
                    "of each answer's probability that comes from counting"),
        OPTION_REAL("rare-weight", "WEIGHT", &options->ranking.rare_weight, 0,
                    RANKING_MOST_RARE_WEIGHT, "how far answers favour rare relations"),
        OPTION_INTEGER("seed", &schedule->seed, 0, INT32_MAX, "for first values and samples"),
        GRAPH_EVAL_OPTION(&options->common.eval_limit),
        COMPUTE_OPTIONS(&options->common.compute),
        CHECKPOINT_OPTIONS(&options->common.checkpoint),
        OPTIONS_END,
    };
    if (options_parse(argc, argv, specs, NULL, error) < 0)
        return -1;
    if (shape->width % GRAPH_HEAD_SIZE)
        return fail_usage(error, "--width takes a multiple of %d, not %d", GRAPH_HEAD_SIZE,
                          shape->width);
    return 0;
}

static json_object *describe_settings(const struct train_options *options,
                                      const struct graph_shape *shape,
                                      const struct dataset *dataset)
{
    json_object *object = json_object_new_object();
    dataset_describe(dataset, &options->common.data, object);
    json_set_integer(object, "domains", shape->domains);
    json_set_integer(object, "width", shape->width);
    json_set_integer(object, "slices", shape->slices);
    json_set_integer(object, "fan-out", shape->fan_out);
    json_set_integer(object, "epochs", options->schedule.epochs);
    json_set_integer(object, "batch", shape->batch);
    json_set_real(object, "lr", options->schedule.rate);
    json_set_real(object, "entity-lr", options->schedule.entity_rate);
    json_set_real(object, "decay", options->schedule.decay);
    json_set_real(object, "dropout", options->schedule.dropout);
    json_set_integer(object, "seed", options->schedule.seed);
    return object;
}

static int default_epochs(const struct timeline *timeline)
{
    bool timed = timeline_has_times(timeline);
    int pairs = timed ? TIMED_PAIRS : UNTIMED_PAIRS;
    int most = timed ? TIMED_MOST_EPOCHS : UNTIMED_MOST_EPOCHS;
    return MAX(MIN(howmany(pairs, timeline->ends[SPLIT_TRAIN]), most), LEAST_EPOCHS);
}

static int start_ranking(struct graph_model *model, struct ranking chosen, struct error *error)
{
    AUTO(known_free) struct known known = {0};
    struct triples train = {model->timeline.triples, model->timeline.ends[SPLIT_TRAIN]};
    if (pair_past_facts(&known, train, model->shape.entities, error) < 0)
        return -1;
    model->ranking = chosen;
    model->ranking.recur = known.recur;
    return 0;
}

static int read_data(struct graph_model *model, struct train_options *options, struct error *error)
{
    AUTO(dataset_free) struct dataset dataset = {0};
    model->shape = options->shape;
    if (dataset_load(&dataset, &options->common.data, error) < 0 ||
        graph_model_take_data(model, &dataset, error) < 0)
        return -1;
    if (dataset.time_form != TIME_NONE && !timeline_has_times(&model->timeline))
        log_line("warning: the times in %s are not used, since its splits overlap in time or "
                 "training has only one",
                 options->common.data.path);
    if (options->schedule.epochs == 0)
        options->schedule.epochs = options->common.saved.epochs;
    if (options->schedule.epochs == 0)
        options->schedule.epochs = default_epochs(&model->timeline);
    model->settings = describe_settings(options, &model->shape, &dataset);
    return start_ranking(model, options->ranking, error);
}

static json_object *start_metrics(const struct graph_model *model)
{
    return metrics_start("graph", model->bench.device, json_text(model->settings, "data"));
}

static int train(struct graph_model *model, struct train_options *options, struct error *error)
{
    AUTO_JSON json_object *metrics = start_metrics(model);
    AUTO(graph_trainer_free) struct graph_trainer trainer = {0};
    if (graph_trainer_start(&trainer, model, &options->schedule, &options->common.checkpoint,
                            error) < 0 ||
        graph_trainer_run(&trainer, error) < 0 ||
        graph_model_save(model, options->common.out, error) < 0)
        return -1;
    if (graph_evaluate(model, options->common.eval_limit, metrics, error) < 0 ||
        discovery_store_graph(model, options->common.out, error) < 0)
        return error->code == ERROR_STOPPED ? training_save(&trainer.training, error) : -1;
    json_set_integer(metrics, "train_triples", model->timeline.ends[SPLIT_TRAIN]);
    training_record(&trainer.training, metrics);
    ranking_record(&model->ranking, json_child(metrics, "settings"));
    return train_command_report(&options->common, metrics, graph_print_metrics, error);
}

int command_graph_train(int argc, char **argv, struct error *error)
{
    struct train_options options;
    if (parse_train_options(argc, argv, &options, error) < 0)
        return -1;
    AUTO_DEVICE struct device *device = train_command_begin(&options.common, "graph", error);
    AUTO(graph_model_free) struct graph_model model = {0};
    if (!device || read_data(&model, &options, error) < 0 ||
        graph_model_start(&model, device, true, error) < 0 ||
        model_folder_claim(options.common.out, "graph", error) < 0)
        return -1;
    log_line("graph branch on %s: %d entities, %d relations, %d training triples in %d slice%s",
             device_name(device), model.shape.entities, model.shape.relations,
             model.timeline.ends[SPLIT_TRAIN], model.shape.slices,
             model.shape.slices == 1 ? "" : "s");
    return train(&model, &options, error);
}

#define TRAINED_OPTIONS(folder, data)                                                              \
    OPTION_REQUIRED("model", "DIR", folder, "what 'graph train' wrote"),                           \
        OPTION_TEXT("data", "PATH", &(data)->path, "triples to use in place of the model's own"),  \
        DATASET_READING_OPTIONS(data)

int command_graph_eval(int argc, char **argv, struct error *error)
{
    struct dataset_options data = {.split_seed = -1};
    struct compute_options compute = {0};
    const char *folder = NULL;
    int limit = GRAPH_EVAL_LIMIT;
    bool json = false;
    const struct option_spec specs[] = {
        TRAINED_OPTIONS(&folder, &data),
        GRAPH_EVAL_OPTION(&limit),
        OPTION_FLAG("json", &json, "report as JSON"),
        COMPUTE_OPTIONS(&compute),
        OPTIONS_END,
    };
    if (options_parse(argc, argv, specs, NULL, error) < 0)
        return -1;
    AUTO_DEVICE struct device *device = compute_open(&compute, error);
    AUTO(graph_model_free) struct graph_model model = {0};
    if (!device || graph_model_load(&model, folder, data, FOR_MEASURING, device, error) < 0)
        return -1;
    AUTO_JSON json_object *metrics = start_metrics(&model);
    if (graph_evaluate(&model, limit, metrics, error) < 0)
        return -1;
    if (json)
        puts(json_pretty(metrics));
    else
        graph_print_metrics(metrics);
    return 0;
}

static int score_pairs(void *model, const struct pair *pairs, int count, float *scores,
                       struct error *error)
{
    if (graph_answer(model, VIEW_ALL, pairs, count, NULL, scores, error) < 0)
        return -1;
    log_softmax_rows(scores, count, graph_labels(model)->relations.count);
    return 0;
}

int command_graph_predict(int argc, char **argv, struct error *error)
{
    struct dataset_options data = {.split_seed = -1};
    struct answer_options answer = ANSWER_DEFAULTS;
    struct compute_options compute = {0};
    const struct option_spec specs[] = {
        TRAINED_OPTIONS(&answer.model, &data),
        ANSWER_OPTIONS(&answer),
        COMPUTE_OPTIONS(&compute),
        OPTIONS_END,
    };
    if (options_parse(argc, argv, specs, NULL, error) < 0)
        return -1;
    if (!answer.queries)
        return fail_usage(error, "%s needs --queries FILE", argv[0]);
    AUTO_DEVICE struct device *device = compute_open(&compute, error);
    AUTO(graph_model_free) struct graph_model model = {0};
    if (!device || graph_model_load(&model, answer.model, data, FOR_ANSWERING, device, error) < 0)
        return -1;
    answer.data_digest = json_text(model.settings, "data");
    answer.facts = (struct stored_facts){{model.timeline.triples, model.timeline.ends[SPLIT_TEST]},
                                         model.timeline.recurred};
    return answers_by_one_branch(&answer, "graph", &model.labels, score_pairs, &model, error);
}
