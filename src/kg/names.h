/*
 * Text about labels, such as an entity's name or description. A table is read into an array by id,
 * and a label's first row with text wins.
 */
#ifndef EROS_KG_NAMES_H
#define EROS_KG_NAMES_H

#include "kg/table.h"
#include "kg/vocabulary.h"
#include "lib/base/options.h"

/* Zeroed, it knows no text. */
struct names {
    char **texts; /* by id; NULL where there is none */
    int count;
};

struct names_options {
    struct table_file entities, relations;
};

#define ENTITY_TEXT_OPTIONS(file)                                                                  \
    OPTION_TEXT("entity-text", "FILE", &(file)->path, "rows of label and text"),                   \
        OPTION_TEXT("entity-columns", "LIST", &(file)->columns,                                    \
                    "label=A,text=B, by heading or number")

#define NAMES_OPTIONS(options)                                                                     \
    ENTITY_TEXT_OPTIONS(&(options)->entities),                                                     \
        OPTION_TEXT("relation-text", "FILE", &(options)->relations.path,                           \
                    "the same for relations"),                                                     \
        OPTION_TEXT("relation-columns", "LIST", &(options)->relations.columns, "and its columns")

/*
 * Reads rows of label and text, or Hakken's nodes file, or the rows of name and label in a file
 * called *2id.*. It passes over labels that `labels` lacks. A NULL path loads nothing.
 * `kind` is "entity" or "relation".
 */
int names_load(struct names *names, struct table_file file, const char *kind,
               const struct vocabulary *labels, struct error *error);
/* The same for entities, but where a file has both, it takes descriptions and not names. */
int descriptions_load(struct names *names, struct table_file file, const struct vocabulary *labels,
                      struct error *error);
/* Adds to `others` the labels that have a description in the file, and are not among `entities`. */
int names_list_others(struct vocabulary *others, struct table_file file,
                      const struct vocabulary *entities, struct error *error);
void names_free(struct names *names);

/* NULL if there is none. */
const char *names_text(const struct names *names, int id);

#endif
