/* The terms on which a node is lent: when, and which of its owner's uses take it back. */
#ifndef EROS_CONFIG_TERMS_H
#define EROS_CONFIG_TERMS_H

#include "lib/config/hours.h"
#include "lib/config/setting.h"

enum yield {
    YIELD_GPU = 1 << 0,
    YIELD_MEMORY = 1 << 1,
    YIELD_CPU = 1 << 2,
    YIELD_KEYBOARD = 1 << 3,
};

#define YIELD_DEFAULT (YIELD_GPU | YIELD_MEMORY | YIELD_CPU)
#define YIELD_TEXT_SIZE 40
#define YIELD_FORM "none, or any of gpu, memory, cpu and keyboard"

struct lend_hours {
    char text[SETTING_MAX]; /* as it was typed; "" if the node is always lent */
    struct hours hours;
};

struct terms {
    struct lend_hours lend_hours;
    unsigned yield_to; /* a set of enum yield */
};

/* Hours, "always" or "never". */
int lend_hours_parse(const char *text, struct lend_hours *lend_hours, struct error *error);
/* What lend_hours_parse() would read as these. */
const char *lend_hours_text(const struct lend_hours *lend_hours);
bool lend_hours_are_within(const struct lend_hours *inner, const struct lend_hours *outer);
/* The hours that are in both, as far as one setting can name them. */
struct lend_hours lend_hours_shared(const struct lend_hours *one, const struct lend_hours *other);

int yield_parse(const char *text, unsigned *yield_to, struct error *error);
/* "gpu, cpu" or "none". Returns `text`. */
const char *yield_text(char text[YIELD_TEXT_SIZE], unsigned yield_to);

extern const struct setting_kind setting_lend_hours; /* struct lend_hours */
extern const struct setting_kind setting_yield;      /* unsigned */

#endif
