/*
 * One label can be spelled in several ways that look the same. Text is therefore checked, put in a
 * normal form and trimmed as it is read, and compared by its bytes after that.
 */
#ifndef EROS_KG_UNICODE_H
#define EROS_KG_UNICODE_H

#include <stddef.h>
#include <utf8proc.h>

#include "lib/base/error.h"

enum {
    /* Normalising sorts a run of marks in quadratic time. No language needs more than 30. */
    UNICODE_MAX_MARKS = 256
};

/* Refuses what is not UTF-8, and a character under too many combining marks. */
int unicode_check(const char *text, size_t size, struct error *error);

/* The checked text in a normal form such as UTF8PROC_COMPOSE, for the caller to free. */
char *unicode_normalise(const char *text, size_t size, utf8proc_option_t form, struct error *error);

/* Moves `*text`, which is UTF-8, past any kind of space. Returns its size less those at its end. */
size_t unicode_trim(const char **text, size_t size);

/* Appends `text` to a buffer of `size` bytes. Past `most` bytes it is cut, and ends in "...". */
void unicode_append_short(char *buffer, size_t size, const char *text, int most);

#endif
