/*
 * What training leaves in a model's folder for 'discover'. It is declared here because discover/
 * builds on graph/ and complex/, which therefore cannot include it.
 */
#ifndef EROS_KG_FOR_DISCOVERY_H
#define EROS_KG_FOR_DISCOVERY_H

#include "kg/model_folder.h"

struct graph_model;

/* Learns whether pairs will be related, and the chances. SIGTERM makes it fail, ERROR_STOPPED. */
int discovery_store_graph(struct graph_model *model, const char *folder, struct error *error);

/* Stores only the triples and domains, so as not to slow a sweep. 'discover' learns the rest. */
int discovery_store_complex(const struct dataset *dataset, json_object *settings,
                            const struct model_labels *labels, const char *folder,
                            struct error *error);

#endif
