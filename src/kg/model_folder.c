#include "kg/model_folder.h"

#include <errno.h>
#include <limits.h>
#include <string.h>

#include "kg/compute.h"
#include "lib/base/file.h"
#include "lib/base/log.h"
#include "lib/base/text.h"

enum {
    MAX_METRICS_BYTES = 4 << 20 /* the losses of 100,000 epochs take under 3 MiB */
};

struct path {
    char text[PATH_MAX + 32]; /* if it is cut short, it is still too long to open */
};

static struct path path_in(const char *folder, const char *name)
{
    struct path path;
    TEXT_PUT(path.text, "%s/%s", folder, name);
    return path;
}

struct model_labels model_labels_take(struct dataset *dataset)
{
    struct model_labels labels = {dataset->entities, dataset->relations};
    dataset->entities = dataset->relations = (struct vocabulary){0};
    return labels;
}

void model_labels_free(struct model_labels *labels)
{
    vocabulary_free(&labels->entities);
    vocabulary_free(&labels->relations);
}

int model_folder_claim(const char *folder, const char *kind, struct error *error)
{
    if (folder_create(folder, 0777, error) < 0)
        return -1;
    AUTO_SAFETENSORS struct safetensors *file =
        safetensors_open(path_in(folder, "model.safetensors").text, error);
    bool taken = file ? !text_equal(json_text(safetensors_metadata(file), "eros_model"), kind)
                      : error->code != ENOENT;
    if (taken || access(path_in(folder, "model.safetensors.index.json").text, F_OK) == 0)
        return fail(error, "%s holds weights that '%s train' did not write; pass another --out",
                    folder, kind);
    return 0;
}

int model_folder_save(const char *folder, const struct model_contents *model, struct error *error)
{
    AUTO_JSON json_object *metadata = json_object_new_object();
    json_set_text(metadata, "eros_model", model->kind);
    safetensors_set_version(metadata, "version", model->version ? model->version : 1);
    json_set_text(metadata, "settings", json_line(model->settings));
    if (unlink(path_in(folder, "metrics.json").text) < 0 && errno != ENOENT)
        return fail_errno(error, "cannot replace %s/metrics.json", folder);
    if (vocabulary_save(&model->labels->entities, folder, "entities.txt", error) < 0 ||
        vocabulary_save(&model->labels->relations, folder, "relations.txt", error) < 0)
        return -1;
    return safetensors_save(path_in(folder, "model.safetensors").text, model->device,
                            model->tensors, model->count, metadata, error);
}

int model_folder_version(const struct safetensors *file)
{
    bool is_ours = json_text(safetensors_metadata(file), "eros_model")[0];
    return is_ours ? safetensors_version(file, "version") : 1;
}

/* A file without our metadata, such as one saved from PyTorch, is judged by its tensors alone. */
static int check_kind(const char *folder, const struct safetensors *file, const char *kind,
                      struct error *error)
{
    json_object *metadata = safetensors_metadata(file);
    const char *found = json_text(metadata, "eros_model");
    int version = model_folder_version(file);
    int newest = text_equal(kind, "text") ? TEXT_MODEL_VERSION : 1;
    if (found[0] && !text_equal(found, kind))
        return fail(error, "%s holds a %s model, not a %s model", folder, found, kind);
    if (version < 1 || version > newest)
        return fail(error, "%s has format version '%s', and this eros-kg reads up to version %d",
                    folder, json_text(metadata, "version"), newest);
    return 0;
}

struct safetensors *model_folder_open(const char *folder, const char *kind,
                                      struct model_labels *labels, json_object **settings,
                                      struct error *error)
{
    struct safetensors *file = safetensors_open(path_in(folder, "model.safetensors").text, error);
    if (!file || check_kind(folder, file, kind, error) < 0 ||
        vocabulary_load(&labels->entities, folder, "entities.txt", error) < 0 ||
        vocabulary_load(&labels->relations, folder, "relations.txt", error) < 0) {
        safetensors_close(file);
        return NULL;
    }
    struct error ignored;
    const char *text = json_text(safetensors_metadata(file), "settings");
    *settings = json_parse(text, strlen(text), &ignored);
    return file;
}

int model_folder_digest(const char *folder, EVP_MD_CTX **digest, struct error *error)
{
    char block[1 << 16];
    AUTO_FCLOSE FILE *file = fopen(path_in(folder, "model.safetensors").text, "re");
    for (size_t got; file && (got = fread(block, 1, sizeof block, file)) > 0;)
        digest_add(digest, block, got);
    return file && !ferror(file) ? 0 : fail_errno(error, "cannot read the model in %s", folder);
}

int model_refuse_measuring(struct error *error)
{
    return fail(error,
                "with --train-on-all nothing is held out, so there is nothing to measure; train "
                "without it, or give --data with later triples and --valid-from");
}

/* A model that has not recorded its latest time had no say in its cut-offs either. */
static bool cuts_into_training(const struct dataset *dataset, const struct dataset_options *options,
                               const json_object *settings)
{
    const json_object *reading = json_child(settings, "reading");
    if (!json_child(reading, "latest-trained"))
        return options->valid_from || options->test_from;
    return dataset->splits[SPLIT_VALID].items[0].time <= json_integer(reading, "latest-trained");
}

static int check_held_out(const struct dataset *dataset, const struct dataset_options *options,
                          const json_object *settings, struct error *error)
{
    if (!options->trained_on[0] || text_equal(options->trained_on, dataset->digest))
        return 0;
    if (dataset->split_at_random)
        return fail(error,
                    "%s or its --split-seed has changed since training, so a random split would "
                    "test on triples that were trained on; give a folder of splits",
                    options->path);
    if (dataset->split_by_time && cuts_into_training(dataset, options, settings))
        return fail(error,
                    "validation from %s may test on triples that were trained on; give a later "
                    "--valid-from, or a folder of splits",
                    time_show(dataset->time_form, dataset->splits[SPLIT_VALID].items[0].time).text);
    return 0;
}

int model_load_data(struct dataset *dataset, struct dataset_options options, json_object *settings,
                    const struct model_labels *labels, enum data_use use, struct error *error)
{
    dataset_options_inherit(&options, settings);
    if (use == FOR_MEASURING && options.train_on_all)
        return model_refuse_measuring(error);
    if (dataset_load(dataset, &options, error) < 0 ||
        dataset_renumber(dataset, &labels->entities, &labels->relations, error) < 0)
        return -1;
    return use == FOR_MEASURING ? check_held_out(dataset, &options, settings, error) : 0;
}

json_object *metrics_start(const char *kind, const struct device *device, const char *data_digest)
{
    json_object *metrics = json_object_new_object();
    json_set_integer(metrics, "version", 1);
    json_set_text(metrics, "model", kind);
    json_set_text(metrics, "data", data_digest);
    json_set_text(metrics, "device", compute_kind_name(device));
    json_set_text(metrics, "device_name", device_name(device));
    return metrics;
}

bool metrics_check_measured(const json_object *metrics)
{
    bool is_measured = json_child(metrics, split_names[SPLIT_VALID]);
    if (!is_measured)
        log_line("all triples were trained on, so there is nothing to measure");
    return is_measured;
}

int metrics_save(const char *folder, json_object *metrics, struct error *error)
{
    return json_save(path_in(folder, "metrics.json").text, metrics, 0666, error);
}

json_object *metrics_load(const char *folder, struct error *error)
{
    return json_load(path_in(folder, "metrics.json").text, MAX_METRICS_BYTES, error);
}
