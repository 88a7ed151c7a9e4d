/* What the folders of all trained models have in common. */
#ifndef EROS_KG_MODEL_FOLDER_H
#define EROS_KG_MODEL_FOLDER_H

#include "kg/dataset.h"
#include "kg/safetensors.h"

struct model_labels {
    struct vocabulary entities, relations;
};

/* Leaves the dataset without them. */
struct model_labels model_labels_take(struct dataset *dataset);
void model_labels_free(struct model_labels *labels);

struct model_contents {
    const char *kind; /* "complex" or "graph" */
    const struct model_labels *labels;
    json_object *settings;
    struct device *device;
    const struct tensor *tensors;
    size_t count;
};

/*
 * Writes model.safetensors and the two lists of labels. It first removes metrics.json, so a folder
 * that has one is whole.
 */
int model_folder_save(const char *folder, const struct model_contents *model, struct error *error);

/* Reads the labels, and gives the caller the open tensors and any settings. */
struct safetensors *model_folder_open(const char *folder, const char *kind,
                                      struct model_labels *labels, json_object **settings,
                                      struct error *error);

/* A new report with the fields that every metrics.json has. */
json_object *metrics_start(const char *kind, const struct device *device, const char *data_digest);
int metrics_save(const char *folder, json_object *metrics, struct error *error);
json_object *metrics_load(const char *folder, struct error *error);

#endif
