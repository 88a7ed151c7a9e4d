#include "kg/graph/stored.h"

#include <string.h>

#include "kg/compute.h"
#include "kg/known.h"
#include "kg/memory.h"
#include "lib/base/text.h"

int graph_data_save(const struct graph_model *model, const char *folder, struct error *error)
{
    const struct timeline *timeline = &model->timeline;
    const int32_t recurred = timeline->recurred;
    const struct integer_table tables[] = {
        {"domains", model->domains, model->shape.entities, 1},
        {"recurred", &recurred, 1, 1},
        {"split_ends", timeline->ends, SPLIT_COUNT, 1},
        {"triples", timeline->triples, timeline->ends[SPLIT_TEST], TRIPLE_FIELDS},
    };
    AUTO_FREE char *path = text_format(GRAPH_FILE, folder);
    return path ? safetensors_save_integers(path, tables, COUNT_OF(tables), error)
                : fail_memory(error);
}

int graph_data_store(const struct dataset *dataset, const struct model_labels *labels,
                     const char *folder, struct error *error)
{
    struct graph_model graph = {.shape.entities = labels->entities.count,
                                .domains = dataset->entity_domains};
    int status = timeline_order(&graph.timeline, dataset, error);
    if (status == 0)
        status = graph_data_save(&graph, folder, error);
    timeline_free(&graph.timeline);
    return status;
}

int graph_model_save(const struct graph_model *model, const char *folder, struct error *error)
{
    const struct parameters *parameters = &model->bench.parameters;
    size_t count = parameters->count + 1;
    AUTO_FREE struct tensor *tensors = NEW(struct tensor, count, error);
    if (!tensors)
        return -1;
    tensors[0] = model->sage.embeddings;
    memcpy(tensors + 1, parameters->tensors, parameters->count * sizeof *tensors);
    AUTO_JSON json_object *settings = json_copy(model->settings);
    if (!settings)
        return fail_memory(error);
    ranking_record(&model->ranking, settings);
    struct model_contents contents = {"graph", &model->labels, settings,    model->bench.device,
                                      tensors, count,          .version = 1};
    return model_folder_save(folder, &contents, error) < 0 ? -1
                                                           : graph_data_save(model, folder, error);
}

static bool within(int64_t value, int64_t least, int64_t most)
{
    return value >= least && value <= most;
}

/* 0 if it is out of range. */
static int setting(const struct graph_model *model, const char *name, int most)
{
    int64_t value = json_integer(model->settings, name);
    return within(value, 1, most) ? (int)value : 0;
}

static int damaged(const char *folder, const char *part, struct error *error)
{
    return fail(error, "the graph model in %s has damaged %s", folder, part);
}

static int read_shape(struct graph_model *model, const char *folder, struct error *error)
{
    struct graph_shape shape = {.entities = model->labels.entities.count,
                                .relations = model->labels.relations.count,
                                .domains = setting(model, "domains", model->labels.entities.count),
                                .width = setting(model, "width", GRAPH_MAX_WIDTH),
                                .slices = setting(model, "slices", GRAPH_MAX_SLICES),
                                .fan_out = setting(model, "fan-out", GRAPH_MAX_FAN_OUT),
                                .batch = setting(model, "batch", GRAPH_MAX_BATCH)};
    if (!shape.domains || !shape.width || shape.width % GRAPH_HEAD_SIZE || !shape.slices ||
        !shape.fan_out || !shape.batch || !ranking_read(&model->ranking, model->settings))
        return damaged(folder, "settings", error);
    model->shape = shape;
    return 0;
}

static int read_domains(struct graph_model *model, const struct safetensors *file,
                        const char *folder, struct error *error)
{
    if (!(model->domains = safetensors_integers(file, "domains", model->shape.entities, error)))
        return -1;
    for (int i = 0; i < model->shape.entities; i++)
        if (!within(model->domains[i], 0, model->shape.domains - 1))
            return damaged(folder, "domains", error);
    return 0;
}

static int read_triples(struct graph_model *model, const struct safetensors *file,
                        const char *folder, struct error *error)
{
    struct timeline *timeline = &model->timeline;
    AUTO_FREE int32_t *ends = safetensors_integers(file, "split_ends", SPLIT_COUNT, error);
    if (!ends)
        return -1;
    if (!within(ends[SPLIT_TRAIN], 1, ends[SPLIT_VALID]) ||
        !within(ends[SPLIT_TEST], ends[SPLIT_VALID], DATASET_MAX_TRIPLES))
        return damaged(folder, "splits", error);
    memcpy(timeline->ends, ends, sizeof timeline->ends);
    struct stored_facts facts = {0};
    int status = known_read_stored(file, &model->labels, folder, &facts, error);
    timeline->triples = facts.triples.items;
    timeline->recurred = facts.recurred;
    if (status == 0 && facts.triples.count != (size_t)ends[SPLIT_TEST])
        return damaged(folder, "splits", error);
    return status;
}

static int read_other_triples(struct graph_model *model, struct dataset_options data,
                              enum data_use use, struct error *error)
{
    AUTO(dataset_free) struct dataset dataset = {0};
    if (model_load_data(&dataset, data, model->settings, &model->labels, use, error) < 0)
        return -1;
    if (model->shape.slices > 1 && !dataset_is_in_time_order(&dataset))
        return fail(error, "the model reads slices of time, but %s is not split by time",
                    data.path);
    json_set_text(model->settings, "data", dataset.digest);
    return timeline_order(&model->timeline, &dataset, error);
}

static int read_graph(struct graph_model *model, const char *folder, struct dataset_options data,
                      enum data_use use, struct error *error)
{
    AUTO_FREE char *path = text_format(GRAPH_FILE, folder);
    if (!path)
        return fail_memory(error);
    AUTO_SAFETENSORS struct safetensors *file = safetensors_open(path, error);
    if (!file || read_domains(model, file, folder, error) < 0)
        return -1;
    if (data.path)
        return read_other_triples(model, data, use, error);
    if (data.columns || data.valid_from || data.test_from || data.train_on_all)
        return fail_usage(error, "columns and cut-offs are those of --data, which is not given");
    if (use == FOR_MEASURING && dataset_was_all_trained_on(model->settings))
        return model_refuse_measuring(error);
    return read_triples(model, file, folder, error);
}

int graph_data_load(struct graph_model *model, const char *folder, struct error *error)
{
    return read_graph(model, folder, (struct dataset_options){0}, FOR_ANSWERING, error);
}

int graph_model_load(struct graph_model *model, const char *folder, struct dataset_options data,
                     enum data_use use, struct device *device, struct error *error)
{
    const struct parameters *parameters = &model->bench.parameters;
    AUTO_SAFETENSORS struct safetensors *file =
        model_folder_open(folder, "graph", &model->labels, &model->settings, error);
    if (!file || read_shape(model, folder, error) < 0 ||
        read_graph(model, folder, data, use, error) < 0 ||
        graph_model_start(model, device, false, error) < 0 ||
        safetensors_load(file, device, parameters->tensors, parameters->count, error) < 0)
        return -1;
    return safetensors_load(file, device, &model->sage.embeddings, 1, error);
}

struct graph_model *graph_open(const char *folder, struct device *device, struct error *error)
{
    struct graph_model *model = NEW(struct graph_model, 1, error);
    if (model && graph_model_load(model, folder, (struct dataset_options){0}, FOR_ANSWERING, device,
                                  error) == 0)
        return model;
    graph_close(model);
    return NULL;
}

void graph_close(struct graph_model *model)
{
    if (model)
        graph_model_free(model);
    free(model);
}

const struct model_labels *graph_labels(const struct graph_model *model)
{
    return &model->labels;
}

/* The network's weights tell one training from another, so the embeddings need not be read. */
int graph_identify(const struct graph_model *model, struct graph_identity *identity,
                   struct error *error)
{
    const struct parameters *parameters = &model->bench.parameters;
    *identity = (struct graph_identity){.width = model->shape.width,
                                        .entities = model->shape.entities,
                                        .relations = model->shape.relations};
    TEXT_PUT(identity->data, "%s", json_text(model->settings, "data"));
    TEXT_PUT(identity->settings, "%s", json_line(model->settings));
    AUTO_FREE float *values = NEW(float, parameters->floats, error);
    if (!values)
        return -1;
    device_download(model->bench.device, values, parameters->values,
                    parameters->floats * sizeof *values);
    if (compute_check(model->bench.device, error) < 0)
        return -1;
    EVP_MD_CTX *digest = digest_start();
    digest_add(&digest, values, parameters->floats * sizeof *values);
    return digest_finish(digest, identity->model, error);
}
