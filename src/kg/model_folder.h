/*
 * What the folders of all trained models have in common. model.safetensors holds the weights, and
 * in its metadata the kind, the format's version and the settings. Line N of entities.txt and
 * relations.txt is the label of id N - 1. metrics.json is written last.
 */
#ifndef EROS_KG_MODEL_FOLDER_H
#define EROS_KG_MODEL_FOLDER_H

#include "kg/dataset.h"
#include "kg/digest.h"
#include "kg/safetensors.h"

struct model_labels {
    struct vocabulary entities, relations;
};

/* Leaves the dataset without them. */
struct model_labels model_labels_take(struct dataset *dataset);
void model_labels_free(struct model_labels *labels);

/* The newest format of a text model. The other kinds have only version 1. */
enum {
    TEXT_MODEL_VERSION = 2
};

struct model_contents {
    const char *kind; /* "complex", "graph" or "text" */
    const struct model_labels *labels;
    json_object *settings;
    struct device *device;
    const struct tensor *tensors;
    size_t count;
    int version; /* of the format; 0 stands for 1 */
};

/* Creates the folder to train into. It refuses one that holds any other kind of model. */
int model_folder_claim(const char *folder, const char *kind, struct error *error);

/*
 * Writes model.safetensors and the two lists of labels. It first removes metrics.json, so a folder
 * that has one is whole.
 */
int model_folder_save(const char *folder, const struct model_contents *model, struct error *error);

/* Reads the labels, and gives the caller the open tensors and any settings. */
struct safetensors *model_folder_open(const char *folder, const char *kind,
                                      struct model_labels *labels, json_object **settings,
                                      struct error *error);

/* The format version of what model_folder_open gave. */
int model_folder_version(const struct safetensors *file);

/* Adds model.safetensors, which tells one training from another. */
int model_folder_digest(const char *folder, EVP_MD_CTX **digest, struct error *error);

enum data_use {
    FOR_ANSWERING,
    FOR_MEASURING, /* refuses a split that would test on what was trained on */
};

/* Loads triples with a trained model's ids. Options that are not given are those of training. */
int model_load_data(struct dataset *dataset, struct dataset_options options, json_object *settings,
                    const struct model_labels *labels, enum data_use use, struct error *error);

/* For a model that was trained on everything. Returns -1. */
int model_refuse_measuring(struct error *error);

/* A new report with the fields that every metrics.json has. */
json_object *metrics_start(const char *kind, const struct device *device, const char *data_digest);
/* Whether it has measures. If not, the log says why. */
bool metrics_check_measured(const json_object *metrics);
int metrics_save(const char *folder, json_object *metrics, struct error *error);
json_object *metrics_load(const char *folder, struct error *error);

#endif
