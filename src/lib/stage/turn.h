/* Lets the threads that are about to do the same work do it one after another. */
#ifndef EROS_STAGE_TURN_H
#define EROS_STAGE_TURN_H

#include <stdbool.h>

#include "lib/base/cleanup.h"
#include "lib/net/digest.h"

/* A zeroed turn has not been taken, and may be ended. */
struct turn {
    char name[DIGEST_SIZE];
    struct turn *next;
};

#define AUTO_TURN AUTO(turn_end)

/* Waits until no other thread has a turn of this name. */
void turn_take(struct turn *turn, const char *name);
void turn_end(struct turn *turn);

#endif
