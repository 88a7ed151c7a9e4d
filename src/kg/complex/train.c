/* eros-kg complex train, eval and best. */
#include <limits.h>

#include "kg/command.h"
#include "kg/complex/evaluate.h"
#include "kg/complex/trainer.h"
#include "kg/for_discovery.h"
#include "kg/train_command.h"
#include "lib/base/log.h"
#include "lib/base/text.h"

struct train_options {
    struct train_command common;
    const char *precision;
    struct complex_settings settings;
};

static int parse_train_options(int argc, char **argv, struct train_options *options,
                               struct error *error)
{
    *options = (struct train_options){
        .settings = {.rank = 100, .epochs = 50, .batch = 1000, .rate = 0.1, .penalty = 0.005},
        .common = {.eval_limit = COMPLEX_EVAL_LIMIT, .checkpoint = CHECKPOINT_DEFAULTS},
    };
    struct complex_settings *settings = &options->settings;
    const struct option_spec specs[] = {
        DATASET_OPTIONS(&options->common.data),
        OPTION_REQUIRED("out", "DIR", &options->common.out, "for the model and its metrics"),
        OPTION_INTEGER("rank", &settings->rank, 1, COMPLEX_MAX_RANK, "complex numbers in a vector"),
        OPTION_INTEGER("epochs", &settings->epochs, 1, 1e5, "passes over the training triples"),
        OPTION_INTEGER("steps", &settings->steps, 1, INT32_MAX, "at most, even within an epoch"),
        OPTION_INTEGER("batch", &settings->batch, 1, 1 << 20, "triples in a step"),
        OPTION_REAL("lr", "RATE", &settings->rate, 0, 1e30, "Adagrad's learning rate"),
        OPTION_REAL("reg", "WEIGHT", &settings->penalty, 0, 1e6, "of the N3 penalty"),
        OPTION_INTEGER("negatives", &settings->negatives, 0, 1 << 20,
                       "entities sampled for each batch; 0 scores them all"),
        OPTION_TEXT("precision", "bf16|fp32", &options->precision,
                    "of the products, without --negatives (bf16 on a card, else fp32)"),
        OPTION_INTEGER("seed", &settings->seed, 0, INT32_MAX,
                       "for first values, order and samples"),
        COMPLEX_EVAL_OPTION(&options->common.eval_limit),
        COMPUTE_OPTIONS(&options->common.compute),
        CHECKPOINT_OPTIONS(&options->common.checkpoint),
        OPTIONS_END,
    };
    if (options_parse(argc, argv, specs, NULL, error) < 0)
        return -1;
    return compute_parse_precision(options->precision, &settings->bf16, error);
}

/* The precision is not among them, since a checkpoint resumes on any device. */
static json_object *describe_settings(const struct train_options *options,
                                      const struct dataset *dataset)
{
    json_object *object = json_object_new_object();
    dataset_describe(dataset, &options->common.data, object);
    json_set_integer(object, "rank", options->settings.rank);
    json_set_integer(object, "epochs", options->settings.epochs);
    if (options->settings.steps)
        json_set_integer(object, "steps", options->settings.steps);
    json_set_integer(object, "batch", options->settings.batch);
    json_set_real(object, "lr", options->settings.rate);
    json_set_real(object, "reg", options->settings.penalty);
    json_set_integer(object, "negatives", options->settings.negatives);
    json_set_integer(object, "seed", options->settings.seed);
    return object;
}

static int train(struct train_options *options, const struct dataset *dataset,
                 struct complex_model *model, struct error *error)
{
    AUTO_JSON json_object *settings = describe_settings(options, dataset);
    AUTO_JSON json_object *metrics = metrics_start("complex", model->device, dataset->digest);
    AUTO(complex_trainer_free) struct complex_trainer trainer = {0};
    AUTO(training_free)
    struct training training = {.checkpoint = &options->common.checkpoint,
                                .contents.settings = settings};
    if (complex_trainer_start(&trainer, model, &options->settings, &dataset->splits[SPLIT_TRAIN],
                              &training, error) < 0)
        return -1;
    int resumed = training_resume(&training, error);
    if (resumed < 0 ||
        (!resumed && complex_model_randomise(model, options->settings.seed, error) < 0) ||
        training_run(&training, error) < 0 ||
        complex_fit_prior(model, dataset, options->common.eval_limit, error) < 0 ||
        complex_model_save(model, options->common.out, settings, error) < 0 ||
        discovery_store_complex(dataset, settings, &model->labels, options->common.out, error) < 0)
        return -1;
    if (complex_evaluate(model, dataset, options->common.eval_limit, metrics, error) < 0)
        return error->code == ERROR_STOPPED ? training_save(&training, error) : -1;
    json_set_integer(metrics, "train_triples", (int64_t)dataset->splits[SPLIT_TRAIN].count);
    json_set_text(metrics, "precision", options->settings.bf16 ? "bf16" : "fp32");
    training_record(&training, metrics);
    return train_command_report(&options->common, metrics, complex_print_metrics, error);
}

int command_complex_train(int argc, char **argv, struct error *error)
{
    struct train_options options;
    if (parse_train_options(argc, argv, &options, error) < 0)
        return -1;
    AUTO_DEVICE struct device *device = train_command_begin(&options.common, "complex", error);
    AUTO(dataset_free) struct dataset dataset = {0};
    if (!device || dataset_load(&dataset, &options.common.data, error) < 0 ||
        model_folder_claim(options.common.out, "complex", error) < 0)
        return -1;
    if (!options.precision)
        options.settings.bf16 = device_kind(device) == DEVICE_CUDA;
    options.settings.bf16 &= device_has_bf16(device) && !options.settings.negatives;
    log_line("ComplEx on %s: %d entities, %d relations, %zu training triples", device_name(device),
             dataset.entities.count, dataset.relations.count, dataset.splits[SPLIT_TRAIN].count);
    AUTO(complex_model_free) struct complex_model model = {.labels = model_labels_take(&dataset)};
    complex_model_allocate(&model, device, options.settings.rank);
    return train(&options, &dataset, &model, error);
}

int command_complex_eval(int argc, char **argv, struct error *error)
{
    struct dataset_options data = {.split_seed = -1};
    struct compute_options compute = {0};
    const char *folder = NULL;
    int limit = COMPLEX_EVAL_LIMIT;
    bool json = false;
    const struct option_spec specs[] = {
        OPTION_REQUIRED("model", "DIR", &folder, "what 'complex train' wrote"),
        DATASET_OPTIONS(&data),
        COMPLEX_EVAL_OPTION(&limit),
        OPTION_FLAG("json", &json, "report as JSON"),
        COMPUTE_OPTIONS(&compute),
        OPTIONS_END,
    };
    if (options_parse(argc, argv, specs, NULL, error) < 0)
        return -1;
    AUTO_DEVICE struct device *device = compute_open(&compute, error);
    AUTO(complex_model_free) struct complex_model model = {0};
    AUTO(dataset_free) struct dataset dataset = {0};
    if (!device || complex_model_load(&model, device, folder, error) < 0 ||
        model_load_data(&dataset, data, model.settings, &model.labels, FOR_MEASURING, error) < 0)
        return -1;
    AUTO_JSON json_object *metrics = metrics_start("complex", device, dataset.digest);
    if (complex_evaluate(&model, &dataset, limit, metrics, error) < 0)
        return -1;
    if (json)
        puts(json_pretty(metrics));
    else
        complex_print_metrics(metrics);
    return 0;
}

int command_complex_best(int argc, char **argv, struct error *error)
{
    static const struct usage usage = {.operands = "DIR...", .least = 1, .most = INT_MAX};
    int first = options_parse(argc, argv, NULL, &usage, error);
    if (first < 0)
        return -1;
    char data[128] = "";
    int best = first;
    double best_mrr = 0;
    for (int i = first; i < argc; i++) {
        AUTO_JSON json_object *metrics = metrics_load(argv[i], error);
        if (!metrics)
            return -1;
        if (dataset_was_all_trained_on(json_child(metrics, "settings")))
            return fail(
                error,
                "%s was trained with --train-on-all, so it has no validation MRR to be chosen by",
                argv[i]);
        double mrr = json_real(json_child(metrics, "valid"), "mrr");
        if (!(mrr > 0))
            return fail(error, "%s/metrics.json has no validation MRR", argv[i]);
        if (i > first && !text_equal(data, json_text(metrics, "data")))
            return fail(error, "%s and %s were measured on different data", argv[first], argv[i]);
        TEXT_PUT(data, "%s", json_text(metrics, "data"));
        if (mrr > best_mrr) {
            best = i;
            best_mrr = mrr;
        }
    }
    puts(argv[best]);
    return 0;
}
