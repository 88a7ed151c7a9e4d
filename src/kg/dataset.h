/*
 * A knowledge graph, read from users' files and divided for training, validation and test.
 *
 * Each file passes through lines.h, cells.h, table.h and triples_file.h. The labels are then
 * sorted, so that ids do not depend on the order of the rows. holdout.h makes the splits, unless
 * the files gave them. Last comes a digest, by which a model or a checkpoint knows its data again.
 */
#ifndef EROS_KG_DATASET_H
#define EROS_KG_DATASET_H

#include <stdbool.h>
#include <stddef.h>

#include "kg/digest.h"
#include "kg/times.h"
#include "kg/vocabulary.h"
#include "lib/base/json.h"
#include "lib/base/options.h"

enum {
    DATASET_MAX_TRIPLES = 1000000000
};

struct triple {
    int32_t subject, relation, object;
    int32_t time; /* as written, days since 1970 for a date, or 0 without times */
};

/* For qsort: by time, subject, relation and object. */
int triple_compare(const void *left, const void *right);

struct triples {
    struct triple *items;
    size_t count;
};

enum split {
    SPLIT_TRAIN,
    SPLIT_VALID,
    SPLIT_TEST,
    SPLIT_COUNT,
};

extern const char *const split_names[SPLIT_COUNT];

struct dataset {
    struct vocabulary entities, relations, domains; /* in natural order */
    int32_t *entity_domains;                        /* by entity; one domain if none is given */
    struct triples all;                             /* the splits, one after another */
    struct triples splits[SPLIT_COUNT]; /* with --train-on-all, only the first has any */
    enum time_form time_form;
    char digest[DIGEST_TEXT_SIZE];       /* of all the above, however the files spelled it */
    bool split_at_random, split_by_time; /* neither, if the files gave the splits */
    bool has_unnamed_columns;
};

struct dataset_options {
    const char *path, *columns, *valid_from, *test_from;
    int split_seed;
    bool skip_undated, train_on_all;
    const char *trained_on; /* the digest in a model or checkpoint whose split must be kept */
};

#define DATASET_COLUMN_OPTIONS(options)                                                            \
    OPTION_TEXT("columns", "LIST", &(options)->columns,                                            \
                "subject=A,relation=B,object=C[,time=D], by heading or number"),                   \
        OPTION_FLAG("skip-undated", &(options)->skip_undated,                                      \
                    "skip and count rows without a time")

#define DATASET_READING_OPTIONS(options)                                                           \
    DATASET_COLUMN_OPTIONS(options),                                                               \
        OPTION_TEXT("valid-from", "TIME", &(options)->valid_from,                                  \
                    "train on what came before this"),                                             \
        OPTION_TEXT("test-from", "TIME", &(options)->test_from, "test on what came from then on"), \
        OPTION_FLAG("train-on-all", &(options)->train_on_all,                                      \
                    "hold nothing out, and measure nothing"),                                      \
        OPTION_INTEGER("split-seed", &(options)->split_seed, 0, INT32_MAX,                         \
                       "for splitting one file that has no times")

#define DATASET_OPTIONS(options)                                                                   \
    OPTION_REQUIRED("data", "PATH", &(options)->path,                                              \
                    "a folder with train, valid and test files, or one file to split"),            \
        DATASET_READING_OPTIONS(options)

/* `dataset` starts zeroed, and needs freeing even after a failure. */
int dataset_load(struct dataset *dataset, const struct dataset_options *options,
                 struct error *error);
void dataset_free(struct dataset *dataset);

/* Given the splits' counts, points them at their triples and takes the digest. */
int dataset_finish(struct dataset *dataset, struct error *error);

/* Records in a model's settings what it is trained on and, under "reading", how that was read. */
void dataset_describe(const struct dataset *dataset, const struct dataset_options *options,
                      json_object *settings);
/* An option's text under "reading", or NULL. */
const char *dataset_recorded(const json_object *settings, const char *option);
bool dataset_was_all_trained_on(const json_object *settings);
/* Takes the options not given, and a negative seed, from settings that must outlive them. */
void dataset_options_inherit(struct dataset_options *options, const json_object *settings);

/* Rewrites the triples with a model's ids. The dataset's vocabularies then no longer apply. */
int dataset_renumber(struct dataset *dataset, const struct vocabulary *entities,
                     const struct vocabulary *relations, struct error *error);

#endif
