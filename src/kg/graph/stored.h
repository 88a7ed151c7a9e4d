/* A graph model's folder. It holds the triples too, since they are the model's input. */
#ifndef EROS_KG_GRAPH_STORED_H
#define EROS_KG_GRAPH_STORED_H

#include "kg/graph/model.h"

int graph_model_save(const struct graph_model *model, const char *folder, struct error *error);

/*
 * If `data` has a path, those triples replace the stored ones, and the settings get their digest.
 * A negative split seed means the model's own.
 */
int graph_model_load(struct graph_model *model, const char *folder, struct dataset_options data,
                     enum data_use use, struct device *device, struct error *error);

/* The triples and domains alone, as the folders of ComplEx and the text branch hold them too. */
int graph_data_store(const struct dataset *dataset, const struct model_labels *labels,
                     const char *folder, struct error *error);
/* Of the rest of the model, these read only the labels and their numbers in `shape`. */
int graph_data_save(const struct graph_model *model, const char *folder, struct error *error);
int graph_data_load(struct graph_model *model, const char *folder, struct error *error);

#endif
