/*
 * What the user asks of discovery, in the model's ids: the questions, the narrowing, and the graph
 * that they are asked of. That is the model's, with any new edges and entities after its own.
 */
#ifndef EROS_KG_DISCOVER_REQUEST_H
#define EROS_KG_DISCOVER_REQUEST_H

#include "kg/discover/findings.h"
#include "kg/discover/surroundings.h"
#include "kg/graph/model.h"
#include "kg/lookup.h"

enum {
    REQUEST_MOST_TOP = 100000,
    REQUEST_MOST_HYPOTHESES = 10000000
};

struct request_options {
    const char *entity, *entities, *pairs, *triples, *columns;
    const char *relations, *domains, *subject_domains, *edges;
    bool unlinked, without_test;
    int top;
    struct names_options names;
    struct dataset_options edge_reading; /* the columns of `edges` */
};

#define REQUEST_OPTIONS(options)                                                                   \
    OPTION_TEXT("entity", "NAME", &(options)->entity,                                              \
                "the subject; without one, the whole graph"),                                      \
        OPTION_TEXT("entities", "FILE", &(options)->entities, "a list of subjects"),               \
        OPTION_TEXT("pairs", "FILE", &(options)->pairs, "rows of subject and object"),             \
        OPTION_TEXT("triples", "FILE", &(options)->triples,                                        \
                    "rows of subject, relation and object to score"),                              \
        OPTION_TEXT("query-columns", "LIST", &(options)->columns,                                  \
                    "of those files: subject=A,object=B, by heading or number"),                   \
        OPTION_INTEGER("top", &(options)->top, 1, REQUEST_MOST_TOP,                                \
                       "hypotheses for the graph (100), an entity (10) or a pair (1)"),            \
        OPTION_TEXT("relation", "LIST", &(options)->relations, "only these relations"),            \
        OPTION_TEXT("domain", "LIST", &(options)->domains, "only objects of these domains"),       \
        OPTION_TEXT("subject-domain", "LIST", &(options)->subject_domains,                         \
                    "only subjects of these"),                                                     \
        OPTION_FLAG("unlinked", &(options)->unlinked, "only pairs that have no edge yet"),         \
        OPTION_TEXT("edges", "FILE", &(options)->edges,                                            \
                    "further triples, which may name new entities"),                               \
        OPTION_FLAG("without-test", &(options)->without_test,                                      \
                    "know no test triple, so as to check against them"),                           \
        NAMES_OPTIONS(&(options)->names)

/* Any part may be ANY. */
struct question {
    int32_t subject, relation, object;
};

/* Zeroed, it can be freed. It must not move once read. */
struct request {
    struct lookup entities, relations;
    struct question *questions;
    size_t count;
    int top;
    struct narrowing narrowing;
    const struct timeline *timeline;
    struct timeline grown; /* if there are new edges or entities */
    int32_t *domains;
    struct past past;
    enum graph_view view;
    char digest[DIGEST_TEXT_SIZE]; /* of all the above but `top` */
};

/* Refuses options that do not go together. */
int request_check(const struct request_options *options, struct error *error);

/* Adds the labels of new entities to the graph's. */
int request_read(struct request *request, const struct request_options *options,
                 struct graph_model *graph, struct error *error);
void request_free(struct request *request);

#endif
