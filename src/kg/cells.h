/*
 * Cuts a file into rows of cells. It tries a tab, semicolon, comma, bar and spaces on the first
 * rows, and keeps the one that gives most of them the same width. A statement of N-Triples is a row
 * of three.
 */
#ifndef EROS_KG_CELLS_H
#define EROS_KG_CELLS_H

#include <csv.h>
#include <stdbool.h>

#include "kg/lines.h"

enum {
    CELLS_MAX_COLUMNS = 256
};

struct cells {
    const char *path;
    struct lines *lines;
    struct csv_parser csv;
    char separator;
    bool is_ntriples;

    /* The row last read, without quotes or outer spaces. */
    long line_number;
    bool row_ended, too_large;
    bool has_literal; /* a statement that lacks its object for that reason */
    int field_count;
    int written_count; /* with the empty cells at its end */
    char *fields[CELLS_MAX_COLUMNS];
    size_t text_size;
    char text[LINES_MAX_BYTES + CELLS_MAX_COLUMNS];
};

/* Finds a separator that gives rows of `least_width` or more. Close it even after a failure. */
int cells_open(struct cells *cells, const char *path, int least_width, struct error *error);
void cells_close(struct cells *cells);

/* 1 with the next row that has any text, less its empty last fields; 0 at the end; or -1. */
int cells_next(struct cells *cells, struct error *error);

/* Puts the file and line of the last row before an error that is set. Returns -1. */
int cells_blame(const struct cells *cells, struct error *error);

#endif
