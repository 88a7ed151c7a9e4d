/* The terms on which a node is lent: when, and which of its owner's uses take it back. */
#ifndef EROS_CONFIG_TERMS_H
#define EROS_CONFIG_TERMS_H

#include "lib/config/hours.h"

enum yield {
    YIELD_GPU = 1 << 0,
    YIELD_MEMORY = 1 << 1,
    YIELD_CPU = 1 << 2,
    YIELD_KEYBOARD = 1 << 3,
};

struct terms {
    struct hours lend_hours;
    unsigned yield_to; /* a set of enum yield */
};

#endif
