/* Splits a job script into lines, and a directive into words, as sbatch does. */
#ifndef EROS_BASE_WORDS_H
#define EROS_BASE_WORDS_H

#include <stdbool.h>
#include <stddef.h>

#include "lib/base/error.h"

#define DIRECTIVE_MAX 4096

struct script_line {
    const char *next; /* start with the script here and the rest zero */
    const char *text; /* without its indent, and not NUL-terminated */
    size_t length;
    int number;
    bool in_body; /* the leading comment block has ended */
};

bool script_next_line(struct script_line *line);

/* The bytes of a space that is not ASCII's, as web pages and Korean keyboards give; else 0. */
size_t odd_space_length(const char *text);

struct words {
    char *items[DIRECTIVE_MAX / 2 + 1];        /* ends with NULL */
    bool has_separator[DIRECTIVE_MAX / 2 + 1]; /* a comma or semicolon that is not quoted */
    int count;
    char storage[DIRECTIVE_MAX + 1];
};

/* Honours quotes and backslashes, and stops at a word that starts with '#'. */
int words_split(struct words *words, const char *text, size_t length, struct error *error);

struct option_word {
    char name[64]; /* "--nodes" or "-N" */
    const char *value;
};

/* Reads "--name=V", "--name V", "-xV" or "-x V" at `*at` and moves past it. */
void words_take_option(const struct words *words, int *at, struct option_word *option);

#endif
