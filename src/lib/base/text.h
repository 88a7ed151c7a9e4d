/* Strings in fixed buffers. Nothing here overruns one, and what cuts a text says so. */
#ifndef EROS_BASE_TEXT_H
#define EROS_BASE_TEXT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "lib/base/error.h"

/* A new string for the caller to free, or NULL without memory. */
char *text_format(const char *format, ...) PRINTF_LIKE(1);

/* These write to a buffer of `size` bytes and return false if the text had to be cut. */
bool text_put(char *buffer, size_t size, const char *format, ...) PRINTF_LIKE(3);
bool text_append(char *buffer, size_t size, const char *format, ...) PRINTF_LIKE(3);
#define TEXT_PUT(array, ...) text_put(array, sizeof(array), __VA_ARGS__)
#define TEXT_APPEND(array, ...) text_append(array, sizeof(array), __VA_ARGS__)

/* NULL equals the empty string. */
bool text_equal(const char *left, const char *right);
/* What follows `prefix` in `text`, or NULL if `text` is NULL or starts otherwise. */
const char *text_after(const char *text, const char *prefix);
/* Whether a comma-separated list, which may be NULL, has this item. */
bool text_list_has(const char *list, const char *item);
int text_list_length(const char *list);
/* What follows a UTF-8 byte-order mark, or `text` if it has none or is NULL. */
const char *text_after_mark(const char *text);
/* The bytes of the control character that `text` begins with, or 0. U+0080 to U+009F count too. */
size_t text_control_size(const char *text);
/* Puts '?' for each byte of a control character, in place, and returns `text`. */
char *text_printable(char *text);

#define TEXT_HASH_START 0xcbf29ce484222325
/* FNV-1a, continued over the text and its NUL. For hints only: anyone can make texts collide. */
uint64_t text_hash(uint64_t hash, const char *text);

#endif
