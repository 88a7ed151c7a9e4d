/* Fits text to the terminal. Whatever cannot be printed, users' control codes too, becomes '?'. */
#ifndef EROS_CLI_WRAP_H
#define EROS_CLI_WRAP_H

#include <stdbool.h>

/* The size of the terminal on standard output; else $COLUMNS and $LINES; else 80 by 24. */
int screen_columns(void);
int screen_lines(void);
/* For a report that scripts read by the line: with no terminal or variable, there is no limit. */
void screen_unlimit_pipes(void);
bool screen_is_unlimited(void);

/* How many columns a text takes on one line. */
int text_columns(const char *text);

/*
 * The text broken between words into lines of at most `columns`, for the caller to free.
 * If it takes more than `lines`, the last ends in "...".
 */
char *text_wrap(const char *text, int columns, int lines);

/* Prints a paragraph with this many spaces before each line. */
void print_wrapped(int indent, const char *text);

#endif
