/* Text about labels, such as an entity's name or description. */
#ifndef EROS_KG_NAMES_H
#define EROS_KG_NAMES_H

#include "kg/options.h"
#include "kg/vocabulary.h"

/* Zeroed, it knows no text. */
struct names {
    char **texts; /* by id; NULL where there is none */
    int count;
};

struct names_options {
    const char *entities, *relations;
};

#define NAMES_OPTIONS(options)                                                                     \
    OPTION_TEXT("entity-text", "FILE", &(options)->entities, "rows of label and text"),            \
        OPTION_TEXT("relation-text", "FILE", &(options)->relations, "the same for relations")

/*
 * Reads rows of label and text, or Hakken's nodes file, or the rows of name and label in a file
 * called *2id.*. It passes over labels that `labels` lacks. A NULL path loads nothing.
 */
int names_load(struct names *names, const char *path, const struct vocabulary *labels,
               struct error *error);
/* The same, but of a file that has both names and descriptions, it takes the latter. */
int descriptions_load(struct names *names, const char *path, const struct vocabulary *labels,
                      struct error *error);
void names_free(struct names *names);

/* NULL if there is none. */
const char *names_text(const struct names *names, int id);

#endif
