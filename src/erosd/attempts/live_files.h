/*
 * What `#EROS live` has brought home bears a mark, as in lib/stage/conflict.h, of the attempt and
 * the node that wrote it. So it is told from the user's edits, and from an earlier attempt's lines.
 */
#ifndef EROS_EROSD_ATTEMPTS_LIVE_FILES_H
#define EROS_EROSD_ATTEMPTS_LIVE_FILES_H

#include "erosd/attempts/context.h"
#include "lib/stage/conflict.h"

/*
 * As conflict_find(), for an output of the attempt whose results are delivered. An earlier
 * attempt's live file stays if it begins with the output, and is set aside if the output would
 * erase any of it.
 */
enum conflict live_make_way(const struct attempt_context *context,
                            const struct destination *destination, const char *node,
                            const struct entry *entry);

#endif
