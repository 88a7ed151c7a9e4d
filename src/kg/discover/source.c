#include "kg/discover/source.h"

#include <errno.h>
#include <string.h>

#include "kg/for_discovery.h"
#include "kg/graph/stored.h"
#include "kg/memory.h"
#include "lib/base/text.h"

enum {
    FORMAT_VERSION = 2, /* any change to the features or the terms makes another */
    MOST_BYTES = 256 << 20,
    PARTS = 4
};

#define DISCOVER_FILE "%s/discover.json"

struct part {
    const char *name;
    const void *floats;
    size_t bytes;
};

static struct part part_of(const struct forecaster *forecaster, int index)
{
    const struct perceptron *perceptron = &forecaster->perceptron;
    const struct part parts[PARTS] = {
        {"layers", &perceptron->layers, sizeof perceptron->layers},
        {"relations", perceptron->by_relation,
         perceptron->relations * sizeof *perceptron->by_relation},
        {"by_model", &forecaster->by_model, sizeof forecaster->by_model},
        {"by_counts", &forecaster->by_counts, sizeof forecaster->by_counts},
    };
    return parts[index];
}

static int save(const char *folder, json_object *settings, const struct vocabulary *domains,
                const struct forecaster *forecaster, struct error *error)
{
    AUTO_FREE char *path = text_format(DISCOVER_FILE, folder);
    AUTO_JSON json_object *file = json_object_new_object();
    json_set_integer(file, "version", FORMAT_VERSION);
    json_set(file, "settings", json_object_get(settings));
    json_object *names = json_add_array(file, "domains");
    for (int i = 0; i < domains->count; i++)
        json_append(names, json_object_new_string(domains->labels[i]));
    json_object *parts = forecaster ? json_add_object(file, "forecaster") : NULL;
    for (int i = 0; parts && i < PARTS; i++) {
        struct part part = part_of(forecaster, i);
        json_object *list = json_add_array(parts, part.name);
        for (size_t at = 0; at < part.bytes; at += sizeof(float)) {
            float number;
            memcpy(&number, (const char *)part.floats + at, sizeof number);
            json_append(list, json_object_new_double(number));
        }
    }
    return path ? json_save(path, file, 0666, error) : fail_memory(error);
}

static int read_forecaster(struct source *source, json_object *parts, const char *path,
                           struct error *error)
{
    if (perceptron_start(&source->forecaster.perceptron, source->graph.shape.relations, error) < 0)
        return -1;
    for (int i = 0; i < PARTS; i++) {
        struct part part = part_of(&source->forecaster, i);
        json_object *list = json_child(parts, part.name);
        for (size_t at = 0; at < part.bytes; at += sizeof(float)) {
            json_object *item = json_at(list, at / sizeof(float));
            float number = (float)json_object_get_double(item);
            if (!json_object_is_type(item, json_type_double) || !(fabsf(number) < 1e6f))
                return fail(error, "%s is damaged; remove it, and 'discover' does without", path);
            memcpy((char *)part.floats + at, &number, sizeof number);
        }
    }
    source->is_fitted = true;
    return 0;
}

/* An earlier release may have trained into the folder since, and left the file there. */
static bool belongs_to(json_object *recorded, json_object *settings)
{
    if (!json_object_is_type(recorded, json_type_object))
        return !settings;
    json_object_object_foreach (recorded, name, value) {
        if (!json_object_equal(value, json_child(settings, name)))
            return false;
    }
    return true;
}

/* Returns 1 if the folder has this training's file, 0 if it has not, or -1. */
static int load(struct source *source, const char *folder, struct error *error)
{
    AUTO_FREE char *path = text_format(DISCOVER_FILE, folder);
    if (!path)
        return fail_memory(error);
    AUTO_JSON json_object *file = json_load(path, MOST_BYTES, error);
    if (!file)
        return error->code == ENOENT ? 0 : -1;
    int64_t version = json_integer(file, "version");
    if (version < 1 || version > FORMAT_VERSION)
        return fail(error, "%s has format version %lld, and this eros-kg reads up to version %d",
                    path, (long long)version, FORMAT_VERSION);
    if (!belongs_to(json_child(file, "settings"), source->graph.settings))
        return 0;
    JSON_FOREACH (name, json_child(file, "domains"))
        if (vocabulary_add(&source->graph.domain_labels, json_object_get_string(name), error) < 0)
            return -1;
    /* An earlier version's forecaster had other features, so it is fitted anew. */
    json_object *parts = version == FORMAT_VERSION ? json_child(file, "forecaster") : NULL;
    return parts && read_forecaster(source, parts, path, error) < 0 ? -1 : 1;
}

static int score_by_graph(void *model, enum graph_view view, const struct pair *pairs, int count,
                          float *logits, struct error *error)
{
    return graph_score(model, view, pairs, count, NULL, logits, error);
}

static int score_by_complex(void *model, enum graph_view view, const struct pair *pairs, int count,
                            float *logits, struct error *error)
{
    (void)view;
    return complex_score_pairs(model, pairs, count, logits, error);
}

/* Takes the domains with their names, and the triples unless the folder gave them. */
static int read_data(struct graph_model *graph, struct dataset_options options, struct error *error)
{
    AUTO(dataset_free) struct dataset dataset = {0};
    const char *trained_on = json_text(graph->settings, "data");
    if (model_load_data(&dataset, options, graph->settings, &graph->labels, FOR_ANSWERING, error) <
        0)
        return -1;
    if (trained_on[0] && !text_equal(trained_on, dataset.digest))
        return fail(error,
                    "the model was trained on other data than %s; --edges adds newer triples",
                    options.path);
    vocabulary_free(&graph->domain_labels);
    graph->domain_labels = dataset.domains;
    dataset.domains = (struct vocabulary){0};
    if (graph->timeline.triples)
        return 0;
    if (!(graph->domains = NEW(int32_t, graph->shape.entities, error)))
        return -1;
    for (int i = 0; i < dataset.entities.count; i++)
        graph->domains[vocabulary_find(&graph->labels.entities, dataset.entities.labels[i])] =
            dataset.entity_domains[i];
    return timeline_order(&graph->timeline, &dataset, error);
}

static int open_labels(struct graph_model *graph, const char *folder, struct error *error)
{
    AUTO_SAFETENSORS struct safetensors *file =
        model_folder_open(folder, "complex", &graph->labels, &graph->settings, error);
    graph->shape = (struct graph_shape){.entities = graph->labels.entities.count,
                                        .relations = graph->labels.relations.count,
                                        .domains = graph->labels.entities.count};
    return file ? 0 : -1;
}

static int open_model(struct source *source, const char *folder, struct device *device,
                      struct error *error)
{
    struct graph_model *graph = &source->graph;
    AUTO_FREE char *path = text_format("%s/model.safetensors", folder);
    if (!path)
        return fail_memory(error);
    AUTO_SAFETENSORS struct safetensors *file = safetensors_open(path, error);
    if (!file)
        return -1;
    const char *kind = json_text(safetensors_metadata(file), "eros_model");
    if (text_equal(kind, "text"))
        return fail_usage(
            error, "%s holds a text model: give it as --text, and its graph model as --model",
            folder);
    if (text_equal(kind, "graph")) {
        source->model = (struct relation_model){.score = score_by_graph, .model = graph};
        return graph_model_load(graph, folder, (struct dataset_options){0}, FOR_ANSWERING, device,
                                error);
    }
    source->model = (struct relation_model){score_by_complex, &source->complex, .is_complex = true};
    if (complex_model_load(&source->complex, device, folder, error) < 0)
        return -1;
    return open_labels(graph, folder, error);
}

int source_open(struct source *source, const char *folder, struct dataset_options data,
                struct device *device, struct error *error)
{
    struct graph_model *graph = &source->graph;
    int found = open_model(source, folder, device, error) < 0 ? -1 : load(source, folder, error);
    if (found < 0 ||
        (found && source->model.is_complex && graph_data_load(graph, folder, error) < 0))
        return -1;
    if (data.path && read_data(graph, data, error) < 0)
        return -1;
    if (!graph->timeline.triples)
        return fail(error,
                    "%s does not hold the triples that it was trained on; to add them, run "
                    "'eros-kg discover --model %s --data PATH --store'",
                    folder, folder);
    source->model.entities = graph->shape.entities;
    if (graph->timeline.starts)
        return 0;
    return timeline_index(&graph->timeline, graph->shape.entities, graph->shape.relations, error);
}

void source_free(struct source *source)
{
    forecaster_free(&source->forecaster);
    graph_model_free(&source->graph);
    complex_model_free(&source->complex);
}

int source_fit(struct source *source, int threads, struct error *error)
{
    source->is_fitted = true;
    return forecaster_fit(&source->forecaster, &source->graph.timeline, source->graph.domains,
                          &source->model, threads, error);
}

int source_store(const struct source *source, const char *folder, struct error *error)
{
    const struct graph_model *graph = &source->graph;
    if (source->model.is_complex && graph_data_save(graph, folder, error) < 0)
        return -1;
    return save(folder, graph->settings, &graph->domain_labels, &source->forecaster, error);
}

int discovery_store_graph(struct graph_model *model, const char *folder, struct error *error)
{
    AUTO(forecaster_free) struct forecaster forecaster = {0};
    struct relation_model relations = {score_by_graph, model, .entities = model->shape.entities};
    if (forecaster_fit(&forecaster, &model->timeline, model->domains, &relations,
                       device_threads(model->bench.device), error) < 0)
        return -1;
    return save(folder, model->settings, &model->domain_labels, &forecaster, error);
}

int discovery_store_complex(const struct dataset *dataset, json_object *settings,
                            const struct model_labels *labels, const char *folder,
                            struct error *error)
{
    if (graph_data_store(dataset, labels, folder, error) < 0)
        return -1;
    return save(folder, settings, &dataset->domains, NULL, error);
}
