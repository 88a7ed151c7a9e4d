/*
 * The facts that a model's data holds, in any split, so that a prediction can leave them out or
 * mark them. Where a fact is true once and for all, predicting it again tells nothing. Where facts
 * are events that recur, it is a forecast like any other. So the data chooses the default.
 */
#ifndef EROS_KG_KNOWN_H
#define EROS_KG_KNOWN_H

#include "kg/model_folder.h"

struct fact {
    int32_t subject, object, relation;
};

/* Zeroed, it is that of a model that does not know its facts. */
struct known {
    struct fact *facts; /* distinct, and sorted by the fields in their order */
    size_t count;
    bool recur; /* one in twenty of the triples repeats a fact of an earlier time */
};

#define KNOWN_OPTION(target)                                                                       \
    OPTION_TEXT("known", "skip|mark|auto", target,                                                 \
                "facts of the data; auto skips them unless facts recur")

/* Refuses any other value of --known. NULL is "auto". */
int known_check_option(const char *option, struct error *error);
/* The option in one spelling: "skip", "mark" or "auto". */
const char *known_choice(const char *option);
/* Whether known facts are to be left out. */
bool known_skips(const struct known *known, const char *option);

/* Whether that many repeats among the triples make a graph whose facts recur. */
bool known_repeats_recur(size_t repeats, size_t triples);

/* Subjects are below `entities`. */
int known_of_triples(struct known *known, const struct triple *triples, size_t count, int entities,
                     struct error *error);
void known_free(struct known *known);

/* Every kind of model keeps its triples in this file of its folder. graph/stored.h writes it. */
#define GRAPH_FILE "%s/graph.safetensors"

enum {
    TRIPLE_FIELDS = sizeof(struct triple) / sizeof(int32_t)
};

struct stored_facts {
    struct triples triples;
    bool recurred; /* by times that have since been set aside */
};

/* The caller frees the triples, even after a failure. */
int known_read_stored(const struct safetensors *file, const struct model_labels *labels,
                      const char *folder, struct stored_facts *facts, struct error *error);
int known_of_stored(struct known *known, const struct stored_facts *facts,
                    const struct model_labels *labels, struct error *error);
/* Leaves `known` zeroed if the folder has none. */
int known_load(struct known *known, const struct model_labels *labels, const char *folder,
               struct error *error);

bool known_has(const struct known *known, int32_t subject, int32_t relation, int32_t object);
/* The `*count` facts of one pair. */
const struct fact *known_of_pair(const struct known *known, int32_t subject, int32_t object,
                                 size_t *count);
/* Sets a pair's score for each relation that it has to -INFINITY, and returns their number. */
int known_sink_relations(const struct known *known, int32_t subject, int32_t object, float *scores);

#endif
