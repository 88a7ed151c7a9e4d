/* A table that fits the terminal. Control characters in a cell are shown as '?'. */
#ifndef EROS_CLI_TABLE_H
#define EROS_CLI_TABLE_H

#include <stdint.h>

#include "cli/wrap.h"

struct libscols_table;

/* Both lists end with NULL. The last column wraps; a very wide cell of another is cut. */
struct libscols_table *table_create(const char *const *headings);
void table_add(struct libscols_table *table, const char *const *cells);
/* Prints the table and releases it. */
void table_print(struct libscols_table *table);
/* The same, but cuts the last column short to stay within these lines. Returns those printed. */
int table_print_within(struct libscols_table *table, int lines);

#define AGE_SIZE 24
/* How long ago a time was: "45s", "12m", "3h", "2d"; or "-" for 0. Returns `text`. */
const char *age_of(char text[AGE_SIZE], int64_t when);

#endif
