#ifndef EROS_EROSD_ATTEMPTS_PROGRESS_H
#define EROS_EROSD_ATTEMPTS_PROGRESS_H

#include "erosd/state/attempt.h"
#include "lib/net/server.h"

/*
 * The attempt that an agent's request is about, and that agent's part in it. Only an attempt that
 * is still open may be written to: any other is ESTALE. Call with the lock held.
 */
struct attempt *reported_attempt(const struct controller *controller, const struct request *request,
                                 struct member **member, struct error *error);

#endif
