/*
 * The lines of a UTF-8 text file, gzipped or not, with any line ending. One buffer of twice the
 * longest line slides over the file. Its first filling can be read again, which lets a caller
 * examine the start of a pipe before reading it.
 */
#ifndef EROS_KG_LINES_H
#define EROS_KG_LINES_H

#include <stddef.h>

#include "lib/base/error.h"

enum {
    LINES_MAX_BYTES = 1 << 20
};

struct line {
    const char *text; /* in NFC, without a NUL; good until the next call */
    size_t length;
    long number;
};

struct lines;

struct lines *lines_open(const char *path, struct error *error);
void lines_close(struct lines *lines);

/* 1 with a line, 0 at the end, or -1. */
int lines_next(struct lines *lines, struct line *line, struct error *error);

/* Lines come only from the start of the file until lines_restart(). It works on a pipe too. */
void lines_preview(struct lines *lines);
void lines_restart(struct lines *lines);

#endif
