/*
 * Answers a file of pair queries with a ranked table of hypotheses. Every rung of the ladder uses
 * this, so any of them can take up the checkpoint of any other:
 *
 *     answers_open, then answers_add for answers_pending() in order, then answers_finish.
 */
#ifndef EROS_KG_PAIRS_ANSWERS_H
#define EROS_KG_PAIRS_ANSWERS_H

#include "kg/checkpoint.h"
#include "kg/known.h"
#include "kg/names.h"
#include "kg/pairs/pairs.h"

struct answer_options {
    /* The rung's folder, and any data that it reads. A checkpoint refuses a change of them. */
    const char *model, *data_digest;
    struct stored_facts facts; /* with the model's ids; left empty, they come from its folder */
    const char *queries, *query_columns, *out, *known;
    int top;
    bool json;
    struct names_options names;
    struct checkpoint checkpoint;
};

// clang-format off
#define ANSWER_DEFAULTS {.top = 10, .checkpoint = CHECKPOINT_DEFAULTS}
// clang-format on

#define ANSWER_OPTIONS(options)                                                                    \
    OPTION_TEXT("queries", "FILE", &(options)->queries, "rows of subject and object"),             \
        OPTION_TEXT("query-columns", "LIST", &(options)->query_columns,                            \
                    "subject=A,object=B, by heading or number"),                                   \
        OPTION_TEXT("out", "FILE", &(options)->out, "for the table, in place of standard output"), \
        OPTION_INTEGER("top", &(options)->top, 1, 1e6, "answers for each query"),                  \
        OPTION_FLAG("json", &(options)->json, "write JSON, a line for each query"),                \
        KNOWN_OPTION(&(options)->known), NAMES_OPTIONS(&(options)->names),                         \
        CHECKPOINT_OPTIONS(&(options)->checkpoint)

/* For a model that does not itself read triples. */
#define FACTS_OPTION(data)                                                                         \
    OPTION_TEXT("data", "PATH", &(data)->path, "the known facts, in place of those of training"),  \
        DATASET_COLUMN_OPTIONS(data)

/* Each is [queries, relations] on the host, or NULL if that branch took no part. */
struct pair_scores {
    const float *score; /* what the answers are ranked by; never NULL */
    const float *graph, *text, *complex;
};

/* If `data` has a path, reads it into `dataset` and makes those the options' facts. */
int answers_read_facts(struct answer_options *options, struct dataset *dataset,
                       struct dataset_options data, json_object *settings,
                       const struct model_labels *labels, struct error *error);

/* The facts that the options lead to. The log says so if there are none. */
int answers_find_known(struct known *known, const struct answer_options *options,
                       const struct model_labels *labels, struct error *error);

struct answers;

#define AUTO_ANSWERS AUTO(release_answers)
void release_answers(struct answers **answers);

/* Calls checkpoint_begin. `rung` is "split", "graph", "text" or "complex". Arguments are kept. */
struct answers *answers_open(struct answer_options *options, const char *rung,
                             const struct model_labels *labels, struct error *error);

/* The queries not yet answered. */
const struct pair *answers_pending(const struct answers *answers, size_t *count);

/* Answers the first `count` pending queries, shows progress and saves a checkpoint if one is due.
 */
int answers_add(struct answers *answers, size_t count, const struct pair_scores *scores,
                struct error *error);

/* Saves a checkpoint now, if there is a folder for one: for a rung that is about to fail. */
int answers_save(struct answers *answers, struct error *error);

int answers_finish(struct answers *answers, struct error *error);

/* All of the above, for a rung that is one model: "graph" or "complex". */
typedef int pair_scorer(void *model, const struct pair *pairs, int count, float *scores,
                        struct error *error);
int answers_by_one_branch(struct answer_options *options, const char *rung,
                          const struct model_labels *labels, pair_scorer *scorer, void *model,
                          struct error *error);

#endif
