/* Each side proves to the other, with munge, that the same user runs it. */
#ifndef EROS_KG_TEAM_HANDSHAKE_H
#define EROS_KG_TEAM_HANDSHAKE_H

#include "lib/base/error.h"

enum side {
    SIDE_LISTENER,
    SIDE_CALLER,
};

int handshake(int fd, enum side side, double timeout, struct error *error);

#endif
